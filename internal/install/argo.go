package install

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// argo reads Argo CD's Applications and ApplicationSets.
type argo struct{}

func (argo) recognises(doc *node) bool {
	return isObject(doc, "argoproj.io", "Application", "ApplicationSet")
}

func (argo) read(r *reading, doc *node) {
	seen := map[string]bool{}
	for _, app := range r.repo.applicationsOf(doc) {
		for _, source := range sourcesOf(app) {
			if key := fmt.Sprint(source.Value()); !seen[key] {
				seen[key] = true
				r.readSource(doc, app, source)
			}
		}
	}
}

func sourcesOf(app *node) []*node {
	sources := items(app, "spec", "sources")
	if source := cmp.Or(get(app, "spec", "sourceHydrator", "drySource"), get(app, "spec", "source")); source != nil && len(sources) == 0 {
		return []*node{source}
	}
	return sources
}

func (r *reading) readSource(doc, app, source *node) {
	url, folder := text(source, "repoURL"), text(source, "path")
	read := func(own ...*yamlfile.File) *release {
		found := &release{format: "Argo CD", at: placeOf(source), repository: url}
		found.namespace = cmp.Or(text(source, "helm", "namespace"), text(app, "spec", "destination", "namespace"))
		found.pinAt(get(source, "targetRevision"))
		if patch := get(doc, "spec", "templatePatch"); strings.Contains(text(patch), "source") {
			r.problem(placeOf(patch), "this templatePatch may change the source; pass what argocd appset generate -o yaml writes")
		}
		for _, file := range own {
			if file != nil {
				r.mergeAll(found, file.Docs)
			}
		}
		return r.readHelmSource(found, source)
	}
	switch chart := text(source, "chart"); {
	case isUnresolved(chart+folder) && mentionsHandler(app):
		r.problem(placeOf(source), "the chart is a placeholder, and may be the handler's; pass what argocd appset generate -o yaml writes%s", orExclude)
	case chart != "":
		r.offer(chart, func() *release { return read() })
	case strings.HasPrefix(url, "oci://"):
		r.offer(url, func() *release { return read() })
	case isUpstream(url):
		r.offer(folder, func() *release {
			found := read()
			found.pinGit(url, get(source, "targetRevision"))
			return found
		})
	case folder != "":
		r.readChartInGit(app, source, read)
	}
}

func mentionsHandler(app *node) (mentions bool) {
	walk(app, func(n *node) {
		words := strings.FieldsFunc(n.Text, func(r rune) bool { return strings.ContainsRune(" \n:/.", r) })
		mentions = mentions || strings.Contains(strings.ReplaceAll(n.Text, nth.ManagedTag, ""), "termination-handler") ||
			slices.Contains(words, "nth") || slices.ContainsFunc(words, isDistinctive)
	})
	return mentions
}

// readChartInGit reads a source that is a folder. One that holds no chart has been followed already.
func (r *reading) readChartInGit(app, source *node, read func(...*yamlfile.File) *release) {
	folder := text(source, "path")
	own := func() *yamlfile.File { return r.valuesFile(source, path.Join(folder, valuesName)) }
	chartDoc := r.chartAt(r.repo.locate(source, path.Join(folder, chartFile)))
	if i := slices.IndexFunc(r.repo.named.docs, chart{}.recognises); chartDoc == nil && i >= 0 && mentionsHandler(app) {
		chartDoc = r.repo.named.docs[i]
	}
	switch {
	case chartDoc != nil:
		r.offerChart(chartDoc, func() *release { return read(own()) })
	case !mentionsHandler(app), r.hasManifests():
	case get(source, "helm") == nil && r.repo.locate(source, folder) != "":
	case get(source, "helm") == nil && len(r.valuesFiles) == 0:
		r.problem(placeOf(source), "this source is the folder %s of a repository that is not here; pass the files in that folder%s", folder, orExclude)
	case get(source, "helm") != nil:
		r.offer(chartName, func() *release {
			defaults := own()
			found := read(defaults)
			found.version, found.versionAt, found.repository = "", Place{}, ""
			if _, nested := r.combine(found.layers)[chartName]; nested {
				found.under = chartName
				r.assume("%s is an umbrella chart that depends on %s under that name.", folder, chartName)
			}
			if defaults == nil {
				found.miss(source, "the chart is in a repository that is not here; pass %s/Chart.yaml and its values.yaml too", folder)
			}
			return found
		})
	}
}

func (r *reading) hasManifests() bool {
	return slices.ContainsFunc(r.repo.named.docs, manifests{}.recognises)
}

// followArgo adds what a source applies, if that is a folder of manifests or an overlay in this checkout.
func (repo *repository) followArgo(u *unit, source *node) {
	within := path.Clean(text(source, "path"))
	folder := repo.locate(source, within)
	// The root of a repository could be that of any other.
	if within == "." || get(source, "chart") != nil || !isFolder(folder) || isFile(filepath.Join(folder, chartFile)) {
		return
	}
	spec := cmp.Or(get(source, "kustomize"), source.Make(scenario.Object{}))
	overlay := overlayOf(spec, folder, repo.resourcesIn(u, folder, ".", isTrue(text(source, "directory", "recurse"))), map[string]string{
		"patches": "patches", "components": "components", "namespace": "namespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix",
	})
	var images, replicas []any
	for _, image := range items(spec, "images") {
		if parts := imageOverride.FindStringSubmatch(image.Text); parts != nil {
			images = append(images, scenario.Object{"name": cmp.Or(parts[1], parts[2]), "newName": parts[2], "newTag": parts[3], "digest": parts[4]})
		}
	}
	for _, entry := range items(spec, "replicas") {
		count, _ := strconv.Atoi(text(entry, "count"))
		replicas = append(replicas, scenario.Object{"name": text(entry, "name"), "count": count})
	}
	if images != nil || replicas != nil {
		overlay.Spec.Fields = append(overlay.Spec.Fields, spec.Make(scenario.Object{"images": images, "replicas": replicas}).Fields...)
	}
	repo.readAs(source.File.Name, "Argo CD Application")
	repo.render(u, overlay, nil)
}

// imageOverride matches [OLD=]NEW[:TAG][@DIGEST].
var imageOverride = regexp.MustCompile(`^(?:([^=]+)=)?(.+?)(?::([\w.-]+))?(?:@(.+))?$`)

// readHelmSource follows Argo CD's order: valueFiles, then valuesObject or else values, then parameters.
func (r *reading) readHelmSource(found *release, source *node) *release {
	helm := get(source, "helm")
	for _, entry := range items(helm, "valueFiles") {
		r.readValueFile(found, source, entry)
	}
	if object := get(helm, "valuesObject"); object != nil {
		r.merge(found, object)
		if values := get(helm, "values"); text(values) != "" {
			r.Findings.Add(Error, "dead-key", placeOf(values), "Argo CD ignores helm.values when helm.valuesObject is there too.", "Move these values into valuesObject.")
		}
	} else if values := get(helm, "values"); values != nil && values.Fields != nil {
		r.problem(placeOf(values), "helm.values must be text; write values: | or use valuesObject")
	} else if values != nil {
		r.mergeAll(found, r.embedded(values, values.Text))
	}
	// Helm applies every --set before any --set-string.
	for _, asString := range []bool{false, true} {
		for _, parameter := range items(helm, "parameters") {
			if isTrue(text(parameter, "forceString")) == asString {
				r.set(found, placeOf(parameter), text(parameter, "name")+"="+escapeCommas(withBuildVariables(text(parameter, "value"))), asString)
			}
		}
	}
	for _, parameter := range items(helm, "fileParameters") {
		r.set(found, placeOf(parameter), text(parameter, "name")+"="+unknown, true)
	}
	return found
}

var buildVariable = regexp.MustCompile(`\$\$|\$\{?[A-Z_]+\}?`)

// withBuildVariables marks the variables that Argo CD fills as it renders.
func withBuildVariables(value string) string {
	return buildVariable.ReplaceAllStringFunc(value, func(match string) string {
		if match == "$$" {
			return "$"
		}
		return unknown
	})
}

func (r *reading) readValueFile(found *release, source, entry *node) {
	written := withBuildVariables(entry.Text)
	name := path.Join(text(source, "path"), written)
	if reference, inOther, _ := strings.Cut(written, "/"); strings.HasPrefix(reference, "$") || reference == "" {
		name = inOther
	}
	if isUnresolved(name) {
		if matches := r.filesLike(entry, name); len(matches) > 0 {
			found.miss(entry, "this path holds a placeholder, and could name %s; pass the file of values that it names too", matches[0])
			return
		}
	} else if strings.ContainsAny(name, "*?[") {
		if _, matches := r.repo.glob(entry, name); matches != nil {
			for _, match := range matches {
				r.mergeAll(found, cmp.Or(r.claimValues(match), &yamlfile.File{}).Docs)
			}
			return
		}
	}
	switch file := r.valuesFile(entry, name); {
	case file != nil:
		r.mergeAll(found, file.Docs)
	case entry.Text == valuesName: // The chart's own.
	case isTrue(text(source, "helm", "ignoreMissingValueFiles")):
		r.assume("%s is not among the files, so it is taken to be missing, which the Application allows.", Fill(name))
	default:
		found.miss(entry, "the values are in %s; pass that file too", entry.Text)
	}
}

// filesLike lists the files that a path with placeholders could name, and that hold any value.
func (r *reading) filesLike(from *node, name string) []string {
	parts := placeholder.Split(name, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	like, err := regexp.Compile("(^|/)" + strings.Join(parts, ".*") + "$")
	_, all := r.repo.glob(from, "**/"+placeholder.ReplaceAllString(path.Base(name), "*"))
	return slices.DeleteFunc(all, func(other string) bool {
		if err == nil && !like.MatchString(other) {
			return true
		}
		file, unreadable := r.repo.get(other).parse()
		return unreadable == nil && !slices.ContainsFunc(file.Docs, func(doc *node) bool { return len(doc.Fields) > 0 })
	})
}

// escapeCommas keeps a parameter one value, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}
