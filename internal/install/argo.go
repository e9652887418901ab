package install

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// argo reads Argo CD's Applications and ApplicationSets.
type argo struct{}

func (argo) recognises(doc *node) bool {
	return isObject(doc, "argoproj.io", "Application", "ApplicationSet")
}

func (argo) read(r *reading, doc *node) {
	app := doc
	if text(doc, "kind") == "ApplicationSet" {
		app = get(doc, "spec", "template")
		fillTemplate(app, items(doc, "spec", "generators"))
	}
	sources := items(app, "spec", "sources")
	if len(sources) == 0 {
		sources = []*node{get(app, "spec", "source")}
	}
	for _, source := range sources {
		if source == nil {
			continue
		}
		found := &release{format: "Argo CD", at: placeOf(source), namespace: text(app, "spec", "destination", "namespace")}
		chart := text(source, "chart")
		if chart == "" && strings.HasPrefix(text(source, "repoURL"), "oci://") {
			chart = text(source, "repoURL")
		}
		if revision := get(source, "targetRevision"); chart != "" && revision != nil {
			found.version, found.versionAt = revision.Text, placeOf(revision)
		}
		if folder := text(source, "path"); chart == "" && folder != "" {
			if mentionsHandler(app) {
				r.readChartInGit(found, source, folder)
			}
			continue
		}
		r.offer(chart, func() *release { return r.readHelmSource(found, source) })
	}
}

func mentionsHandler(app *node) (mentions bool) {
	walk(app, func(n *node) {
		words := strings.FieldsFunc(n.Text, func(r rune) bool { return strings.ContainsRune(" \n:/.", r) })
		mentions = mentions || strings.Contains(n.Text, "termination-handler") || slices.Contains(words, "nth") || slices.ContainsFunc(words, isDistinctive)
	})
	return mentions
}

// readChartInGit reads a source that is a folder: an umbrella chart, or a copy of the handler's own.
func (r *reading) readChartInGit(found *release, source *node, folder string) {
	chartFile := findInCheckout(source, path.Join(folder, "Chart.yaml"))
	umbrella := r.useUmbrella(found, chartFile)
	if !umbrella && chartFile == "" && get(source, "helm") == nil && len(r.valuesFiles) == 0 {
		r.nothingFound = append(r.nothingFound, found.at.Problem("this source is the folder %s of a repository; pass the files in that folder", folder))
		return
	}
	if !umbrella && chartFile == "" && get(source, "helm") == nil || !umbrella && r.hasManifests() {
		return
	}
	own := path.Join(folder, "values.yaml")
	if file := r.valuesFile(source, own); file != nil {
		r.mergeFirst(found, file.Docs)
	} else if !strings.HasSuffix(folder, "/helm/"+chartName) && !strings.HasSuffix(folder, "stable/"+chartName) {
		r.assume("%s is not among the files, so it is taken to change none of the chart's defaults.", own)
	}
	r.readHelmSource(found, source)
	if !umbrella {
		values := r.combine(found.layers)
		if _, nested := values[chartName]; nested {
			found.under = chartName
			r.assume("%s is an umbrella chart that depends on %s under that name.", folder, chartName)
		}
		for key, inner := range values {
			if found.under == "" && wrapsChartValues(key, inner) {
				r.problem(found.at, "the handler's values are under %s, which is right only if the umbrella chart calls it that; pass %s/Chart.yaml too", key, folder)
			}
		}
	}
	r.releases = append(r.releases, found)
}

func (r *reading) hasManifests() bool { return slices.ContainsFunc(r.docs, manifests{}.recognises) }

// readHelmSource follows Argo CD's order: valueFiles, then valuesObject or else values, then parameters.
func (r *reading) readHelmSource(found *release, source *node) *release {
	helm := get(source, "helm")
	for _, entry := range items(helm, "valueFiles") {
		name := path.Join(text(source, "path"), entry.Text)
		if reference, inOther, _ := strings.Cut(entry.Text, "/"); strings.HasPrefix(reference, "$") || reference == "" {
			name = inOther
		}
		file := r.valuesFile(entry, name)
		switch {
		case file != nil:
			r.mergeFirst(found, file.Docs)
		case entry.Text == "values.yaml": // The chart's own.
		case isTrue(text(helm, "ignoreMissingValueFiles")):
			r.assume("%s is not among the files, so it is taken to be missing, which the Application allows.", name)
		default:
			found.missing = append(found.missing, placeOf(entry).Problem("the values are in %s; pass that file too", entry.Text))
		}
	}
	if object := get(helm, "valuesObject"); object != nil {
		r.merge(found, object)
		if values := get(helm, "values"); text(values) != "" {
			r.Findings = append(r.Findings, Finding{Error, "dead-key", placeOf(values),
				"Argo CD ignores helm.values when helm.valuesObject is there too.", "Move these values into valuesObject."})
		}
	} else if values := get(helm, "values"); values != nil && values.Fields != nil {
		r.problem(placeOf(values), "helm.values must be text; write values: | or use valuesObject")
	} else if values != nil {
		r.mergeText(found, values, values.Text)
	}
	// Helm applies every --set before any --set-string.
	for _, asString := range []bool{false, true} {
		for _, parameter := range items(helm, "parameters") {
			if isTrue(text(parameter, "forceString")) == asString {
				r.set(found, placeOf(parameter), text(parameter, "name")+"="+escapeCommas(text(parameter, "value")), asString)
			}
		}
	}
	for _, parameter := range items(helm, "fileParameters") {
		r.set(found, placeOf(parameter), text(parameter, "name")+"="+unknown, true)
	}
	return found
}

// escapeCommas keeps a parameter one value, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}

// parameter matches an ApplicationSet's placeholder, and one that only quotes text for Helm.
var parameter = regexp.MustCompile("\\{\\{\\s*`([^`]*)`\\s*\\}\\}|\\{\\{\\s*\\.?(.*?)\\s*\\}\\}")

// fillTemplate fills the placeholders on which every element of the list generators agrees. It marks the
// others in a way that YAML can read.
func fillTemplate(template *node, generators []*node) {
	var elements []*node
	for _, generator := range generators {
		if get(generator, "list") == nil {
			elements = append(elements, nil)
		}
		elements = append(elements, items(generator, "list", "elements")...)
	}
	filled := map[*node]bool{} // Aliases share their anchor's nodes.
	walk(template, func(n *node) {
		if filled[n] {
			return
		}
		filled[n] = true
		n.Text = parameter.ReplaceAllStringFunc(n.Text, func(match string) string {
			parts := parameter.FindStringSubmatch(match)
			var values []string
			for _, element := range elements {
				values = append(values, text(element, strings.Split(parts[2], ".")...))
			}
			if values = slices.Compact(values); len(values) == 1 {
				return cmp.Or(parts[1], values[0], unknown)
			}
			return cmp.Or(parts[1], unknown)
		})
	})
}
