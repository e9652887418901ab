package install

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// The code here decides which chart a bare file of values is for.

const helmFormat = "Helm values"

// isHandlerValues reports that the file, by its keys or its name, can only be for the handler's chart.
func isHandlerValues(file *yamlfile.File) bool {
	return slices.ContainsFunc(file.Docs, func(doc *node) bool {
		named := namesHandler.MatchString(file.Name) && 2*foreignKeys(doc) < max(len(doc.Fields), 1)
		return isValues(doc) && (named || isHandlerChart(text(doc, "image", "repository")) || slices.ContainsFunc(doc.Fields, func(f yamlfile.Field) bool {
			return isDistinctive(f.Key.Text) && !strings.HasPrefix(f.Key.Text, "daemonset") || wrapsChartValues(f.Key.Text, f.Value.Value())
		}))
	})
}

func foreignKeys(doc *node) (count int) {
	for _, field := range doc.Fields {
		if !isChartKey(field.Key.Text) {
			count++
		}
	}
	return count
}

// otherCharts matches the names of charts that are often installed beside the handler.
var otherCharts = regexp.MustCompile(`(?i)metrics-server|autoscaler|external-(dns|secrets)|cert-manager|nginx|load-?balancer|csi|fluent|prometheus|grafana|` +
	`coredns|cilium|calico|istio|datadog|velero|traefik|keda|loki`)

func isAnotherCharts(file *yamlfile.File) bool {
	return !isHandlerValues(file) && slices.ContainsFunc(file.Docs, func(doc *node) bool {
		return otherCharts.MatchString(filepath.Base(file.Name)) || text(doc, "image", "repository") != "" && foreignKeys(doc) > 0
	})
}

func isKarpenterValues(file *yamlfile.File) bool {
	return slices.ContainsFunc(file.Docs, func(doc *node) bool {
		own := cmp.Or(get(doc, karpenterChart), doc)
		return isValues(doc) && (get(own, "settings", "clusterName") != nil || interruptionQueue(own.Value()) != "")
	})
}

// readNamedValues sorts the files that the user named and no release claimed. Those for the handler make an install if there is no other.
func (r *reading) readNamedValues() {
	if len(r.releases) == 0 && len(r.valuesFiles) > 0 {
		if beside := filepath.Join(filepath.Dir(r.valuesFiles[0].Name), chartFile); isFile(beside) {
			r.readChart(r.chartAt(beside))
		}
	}
	var karpenters []*yamlfile.File
	plain := len(r.releases) > 0 || slices.ContainsFunc(r.valuesFiles, isHandlerValues)
	r.valuesFiles = slices.DeleteFunc(r.valuesFiles, func(file *yamlfile.File) bool {
		why, start := "no key here is one of the handler's chart", Place{File: file.Name, Line: 1}
		switch {
		case isKarpenterValues(file):
			if karpenters = append(karpenters, file); isHandlerValues(file) {
				return false // An umbrella chart's.
			}
			return true
		case isBlank(file):
			why = "the file is empty; if you mean the chart's defaults, write {} in it"
		case isAnotherCharts(file):
			why = "these are the values of another chart"
		case isHandlerValues(file), len(file.Docs) == 0, len(file.Docs[0].Fields) == 0:
			return false
		case mayBeChartValues(file.Docs[0].Value()) || slices.ContainsFunc(r.releases, func(found *release) bool { return get(file.Docs[0], found.under) != nil }):
			if plain && foreignKeys(file.Docs[0]) > 0 && !slices.ContainsFunc(r.releases, func(found *release) bool { return found.under != "" }) {
				r.problem(start, "these values may be another chart's, since the handler's lacks some of their keys; leave the file out, or put nth in its name")
			}
			return false
		}
		r.repo.get(file.Name).PassedOver = why
		r.nothingFound = append(r.nothingFound, start.Problem("%s; %s", why, passInstead))
		return true
	})
	r.offerValues(karpenterChart, karpenters)
	if flags := len(r.repo.Set)+len(r.repo.SetString) > 0; len(r.releases) == 0 && (flags || len(r.valuesFiles) > 0) {
		found := &release{format: helmFormat, at: Place{File: "--set"}, unit: r.unit}
		if len(r.valuesFiles) > 0 {
			found.at = Place{File: r.valuesFiles[0].Name, Line: 1}
		}
		r.releases = append(r.releases, found)
	}
}

func (r *reading) readLooseValues() {
	if r.unit != r.repo.named && r.unit.docs == nil {
		r.offerValues(chartName, r.unit.values)
		r.offerValues(karpenterChart, r.unit.karpenter)
	}
}

func (r *reading) offerValues(chart string, files []*yamlfile.File) {
	if files == nil {
		return
	}
	r.offer(chart, func() *release { return r.releaseOf(Place{File: files[len(files)-1].Name, Line: 1}, files) })
}

func (r *reading) releaseOf(at Place, files []*yamlfile.File) *release {
	found := &release{format: helmFormat, at: at}
	for _, file := range files {
		r.mergeAll(found, file.Docs)
	}
	if len(files) > 1 && r.unit != r.repo.named {
		r.assume("%s is applied over %s.", files[1].Name, files[0].Name)
	}
	return found
}

// looseValues makes units of the charts and the values that were found in folders, and that no release has claimed.
// Each variant, such as values-prod.yaml, is an install of its own over the values.yaml beside it or above it.
func (repo *repository) looseValues() (units []*unit) {
	var candidates []*yamlfile.File
	charts := map[string]*file{}
	for _, f := range repo.walked {
		if filepath.Base(f.Name) == chartFile {
			charts[filepath.Dir(f.Name)] = f
		} else if !f.taken && f.mayHoldObjects() && f.docs() != nil && isValues(f.docs()[0]) && !isTemplate(f) {
			parsed, _ := f.parse()
			candidates = append(candidates, parsed)
		}
	}
	inChart := map[string][]*yamlfile.File{}
	var handlers, karpenters, weak []*yamlfile.File
	for _, file := range candidates {
		home := filepath.Dir(file.Name)
		for charts[home] == nil && home != filepath.Dir(home) && filepath.Base(home) != ".." {
			home = filepath.Dir(home)
		}
		switch chart := charts[home]; {
		case chart != nil && chart.docs() != nil && len(repo.partsOf(chart.docs()[0])) > 0:
			inChart[home] = append(inChart[home], file)
		case chart != nil && home == filepath.Dir(file.Name):
			repo.get(file.Name).PassedOver = "it holds the values of another chart"
		case isKarpenterValues(file):
			karpenters = append(karpenters, file)
			if isHandlerValues(file) {
				handlers = append(handlers, file)
			}
		case isHandlerValues(file):
			handlers = append(handlers, file)
		case mayBeChartValues(file.Docs[0].Value()) || len(file.Docs[0].Fields) == 0:
			weak = append(weak, file)
			repo.get(file.Name).PassedOver = "it holds the values of another chart, or of none that it names"
		}
	}
	for _, home := range slices.Sorted(maps.Keys(charts)) {
		units = append(units, repo.chartUnits(charts[home], inChart[home])...)
	}
	// A folder that was given for its values.yaml needs no mark on it.
	for _, file := range weak {
		alone := handlers == nil && units == nil && filepath.Base(file.Name) == valuesName && slices.Contains(repo.folders, filepath.Dir(file.Name)) && !repo.hasRelease
		if charts[filepath.Dir(file.Name)] == nil && foreignKeys(file.Docs[0]) == 0 && !isAnotherCharts(file) &&
			(alone || slices.ContainsFunc(handlers, func(other *yamlfile.File) bool { return isVariant(file, other) || isVariant(other, file) })) {
			handlers = append(handlers, file)
		}
	}
	for _, layers := range variants(handlers) {
		units = append(units, &unit{path: layers[len(layers)-1].Name, values: layers})
	}
	for _, layers := range variants(karpenters) {
		units = append(units, &unit{path: layers[len(layers)-1].Name, karpenter: layers})
	}
	return units
}

// isVariant reports that a file's name is a base's with something added, in the same folder or the same name one or two below.
func isVariant(file, base *yamlfile.File) bool {
	stem := func(f *yamlfile.File) string { return strings.TrimSuffix(filepath.Base(f.Name), filepath.Ext(f.Name)) }
	folder, home := filepath.Dir(file.Name), filepath.Dir(base.Name)
	if folder == home {
		return file != base && strings.HasPrefix(stem(file), stem(base)) || stem(base) == "values" && stages(stem(file)) != nil
	}
	below := filepath.Dir(folder) == home || filepath.Dir(filepath.Dir(folder)) == home
	return below && stem(base) == "values" && (namesHandler.MatchString(home) || bearing.MatchString(home))
}

// variants pairs each file with its base, if it has one. A base that has variants is not installed by itself.
func variants(files []*yamlfile.File) (all [][]*yamlfile.File) {
	for _, file := range files {
		if slices.ContainsFunc(files, func(other *yamlfile.File) bool { return isVariant(other, file) }) {
			continue
		}
		layers := []*yamlfile.File{file}
		if i := slices.IndexFunc(files, func(base *yamlfile.File) bool { return isVariant(file, base) }); i >= 0 {
			layers = []*yamlfile.File{files[i], file}
		}
		all = append(all, layers)
	}
	return all
}

// valuesFile finds a file that a release names by its path in a repository: among those that the user
// gave, by as much of its path as matches, and else in the checkout that the release is in.
func (r *reading) valuesFile(from *node, path string) *yamlfile.File {
	best, longest := -1, 0
	for i, file := range r.valuesFiles {
		if shared := sharedEnding(file.Name, path); shared > longest {
			best, longest = i, shared
		}
	}
	inCheckout := r.repo.locate(from, path)
	if best >= 0 && (inCheckout == "" || absolute(r.valuesFiles[best].Name) == absolute(inCheckout)) {
		file := r.valuesFiles[best]
		r.valuesFiles = slices.Delete(r.valuesFiles, best, best+1)
		return file
	}
	return r.claimValues(inCheckout)
}

// claimValues reads a file of values by its path on this machine. It gives nil if there is none.
func (r *reading) claimValues(path string) *yamlfile.File {
	if !isFile(path) {
		return nil
	}
	f := r.repo.get(path)
	r.valuesFiles = slices.DeleteFunc(r.valuesFiles, func(file *yamlfile.File) bool { return file.Name == f.Name })
	file, err := f.parse()
	if f.taken = true; err != nil {
		r.problems = append(r.problems, unquoted(err)...)
		return &yamlfile.File{}
	}
	return file
}

// sharedEnding counts the last parts that two paths have in common.
func sharedEnding(a, b string) (parts int) {
	for ; filepath.Base(a) == filepath.Base(b) && a != filepath.Dir(a); a, b = filepath.Dir(a), filepath.Dir(b) {
		parts++
	}
	return parts
}
