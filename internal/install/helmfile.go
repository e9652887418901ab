package install

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// helmfile reads a helmfile that is plain YAML.
type helmfile struct{}

func (helmfile) recognises(doc *node) bool {
	return get(doc, "kind") == nil && slices.ContainsFunc(items(doc, "releases"), func(entry *node) bool { return get(entry, "chart") != nil })
}

func (helmfile) read(r *reading, doc *node) {
	folder := filepath.Dir(doc.File.Name)
	for _, entry := range items(doc, "releases") {
		name := text(entry, "chart")
		read := func(own *yamlfile.File) *release {
			found := &release{format: "helmfile", at: placeOf(entry), namespace: text(entry, "namespace"), repository: r.helmfileRepository(name)}
			if found.pinAt(get(entry, "version")); own != nil {
				r.mergeAll(found, own.Docs)
			}
			r.readHelmfileRelease(found, entry, folder)
			return found
		}
		if local := r.chartAt(filepath.Join(folder, name, chartFile)); local != nil {
			r.offerChart(local, func() *release { return read(r.claimValues(ownValues(local))) })
		} else {
			r.offer(name, func() *release { return read(nil) })
		}
	}
}

// helmfileRepository finds the address behind the first part of a chart's name.
func (r *reading) helmfileRepository(chart string) (url string) {
	alias, _, _ := strings.Cut(chart, "/")
	for _, doc := range r.docs {
		for _, repository := range items(doc, "repositories") {
			if text(repository, "name") == alias && (url == "" || r.unitOf[doc] == r.unit) {
				url = text(repository, "url")
			}
		}
	}
	return url
}

const passHelmfile = "pass what helmfile template writes"

func (r *reading) readHelmfileRelease(found *release, entry *node, folder string) {
	for _, key := range strings.Fields("condition inherit installedTemplate valuesTemplate setTemplate strategicMergePatches jsonPatches transformers postRenderer") {
		if at := get(entry, key); at != nil {
			r.problem(placeOf(at), "only helmfile can work out %s; %s", key, passHelmfile)
		}
	}
	if installed := get(entry, "installed"); isUnresolved(text(installed)) {
		r.problem(placeOf(installed), "only helmfile can tell whether this is installed; %s", passHelmfile)
	} else if valueOf(installed) == false {
		found.absent = &Absence{placeOf(installed), "installed is false, so helmfile installs no handler", "Set installed to true."}
	}
	for _, values := range items(entry, "values") {
		path := filepath.Join(folder, values.Text)
		switch {
		case values.Kind != yamlfile.Scalar:
			r.merge(found, values)
		case strings.HasSuffix(path, ".gotmpl") || isUnresolved(path):
			found.miss(values, "these values are a template; %s, or a file of the values too", passHelmfile)
		case isFile(path):
			r.mergeAll(found, r.claimValues(path).Docs)
		default:
			found.miss(values, "the values are in %s; pass that file too", values.Text)
		}
	}
	for _, secret := range items(entry, "secrets") {
		found.miss(secret, "these values are encrypted; %s, or a file of the values too", passHelmfile)
	}
	for _, key := range []string{"set", "setString"} {
		for _, set := range items(entry, key) {
			value := escapeCommas(text(set, "value"))
			if list := items(set, "values"); list != nil {
				value = "{" + strings.Join(texts(list), ",") + "}"
			} else if get(set, "file") != nil {
				value = unknown
			}
			r.set(found, placeOf(set), text(set, "name")+"="+placeholder.ReplaceAllString(value, unknown), key == "setString")
		}
	}
}
