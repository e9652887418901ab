package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// release is a Helm release as a format found it, or a workload that needs no chart.
type release struct {
	format             string
	at, versionAt      Place
	version, namespace string
	unit               *unit
	// name is the release's own, and repository where its chart comes from.
	name, repository string
	// folder is set if the chart is a copy among the files.
	folder string
	// dependency is the entry of the umbrella chart that installs it, if any.
	dependency *node
	// absent and prefix are as in an Install.
	absent *Absence
	prefix string
	patch  patcher
	// groups, findings and assumptions hold for this release alone.
	groups      []Group
	findings    Findings
	assumptions []string
	// layers are in the order in which the tool applies them.
	layers []layer
	// under is the key that holds the handler's values, if the release is of an umbrella chart.
	under string
	// missing holds problems that go away if the user gives values in place of those that cannot be read.
	missing scenario.Problems
	// queue names the handler's queue. queueUnknown says that its URL is a placeholder.
	queue        []string
	queueUnknown bool

	workload *node
}

// readsQueue takes the queue's URL. What the format has made of a placeholder counts only while it is one.
func (r *release) readsQueue(url string) {
	if r.queueUnknown = isUnresolved(url); !r.queueUnknown {
		r.queue = nil
	}
	r.queue = append(r.queue, queueNames(url)...)
}

// layer is one source of values.
type layer struct {
	at Place
	// node holds the values with their lines, if they came from YAML.
	node *node
	// values is what the layer says by itself.
	values scenario.Object
	// assign, if set, applies the layer, which is otherwise merged.
	assign func(scenario.Object) error
}

var chartReference = regexp.MustCompile(`^(.*?)(?:-(v?\d[\w.+-]*)\.tgz|:([^@]+))?(?:@(sha256:.*))?$`)

// chartOf reads a chart's name, path, archive or address. The version is what that pins, if anything.
func chartOf(reference string) (name, version string) {
	if parts := chartReference.FindStringSubmatch(path.Base(reference)); parts != nil {
		return parts[1], cmp.Or(parts[4], parts[2], parts[3])
	}
	return "", ""
}

func isHandlerChart(reference string) bool {
	name, _ := chartOf(reference)
	return name == chartName
}

// offer takes a release of any chart, and reads on only if the chart matters.
func (r *reading) offer(reference string, read func() *release) {
	name, version := chartOf(reference)
	if name != chartName && name != karpenterChart {
		return
	}
	// What is found on the way belongs to this release, and not to another in the same files.
	aside := *r
	r.problems, r.Findings, r.Assumptions, r.assumed = nil, nil, nil, map[string]bool{}
	found := read()
	found.unit, found.version, found.repository = r.unit, cmp.Or(version, found.version), cmp.Or(found.repository, reference)
	found.findings, found.assumptions = r.Findings, r.Assumptions
	if name == chartName {
		r.releases, aside.problems = append(r.releases, found), append(aside.problems, r.problems...)
	} else {
		r.noteKarpenterRelease(found)
	}
	r.problems, r.Findings, r.Assumptions, r.assumed = aside.problems, aside.Findings, aside.Assumptions, aside.assumed
}

// miss notes values that cannot be read.
func (r *release) miss(at *node, format string, args ...any) {
	r.missing = append(r.missing, placeOf(at).Problem(format, args...))
}

// pinAt takes the version from a node, which may be nil.
func (r *release) pinAt(version *node) {
	if version != nil {
		r.version, r.versionAt = version.Text, placeOf(version)
	}
}

// merge adds a document of values.
func (r *reading) merge(to *release, doc *node) {
	if doc == nil {
		return
	}
	at := placeOf(doc)
	if at.File == to.at.File {
		at.Resource = to.at.Resource
	}
	if doc.Kind != yamlfile.Mapping {
		r.problem(at, "Helm values must be a mapping, not %s", doc.Kind)
		return
	}
	to.layers = append(to.layers, layer{at: at, node: doc, values: doc.Value().(scenario.Object)})
}

// mergeText adds the values that a scalar holds as text.
func (r *reading) mergeText(to *release, holder *node, content string) {
	r.mergeFirst(to, r.embedded(holder, content))
}

// mergeFirst adds the first document, which is all that Flux and Terraform read.
func (r *reading) mergeFirst(to *release, docs []*node) {
	for i, doc := range docs {
		if i == 0 {
			r.merge(to, doc)
		} else if mayBeChartValues(doc.Value()) {
			r.Findings.Add(Error, "second-document", placeOf(doc), to.format+" reads only the first document of some values, so these do nothing.", joinDocuments)
		}
	}
}

const joinDocuments = "Remove the --- before them."

// mergeAll adds every document, as Helm 4 does.
func (r *reading) mergeAll(to *release, docs []*node) {
	for i, doc := range docs {
		if r.merge(to, doc); i > 0 && mayBeChartValues(doc.Value()) {
			r.Findings.Add(Warning, "second-document", placeOf(doc), "These values were tested, as Helm 4 reads them. Helm 3 may read only the first document of a file.", joinDocuments)
		}
	}
}

// set adds an assignment in the syntax of Helm's --set.
func (r *reading) set(to *release, at Place, assignment string, asString bool) {
	parse := strvals.ParseInto
	if asString {
		parse = strvals.ParseIntoString
	}
	added := layer{at: at, values: scenario.Object{}, assign: func(values scenario.Object) error {
		if parse(assignment, values) == nil {
			return nil
		}
		// Helm's own message quotes the value.
		name, _, named := strings.Cut(assignment, "=")
		if !named {
			return errors.New("write each value as key=value")
		}
		return fmt.Errorf(`%s cannot be set to this value; in Helm's --set a comma needs a backslash before it`, name)
	}}
	_ = added.assign(added.values) // combine reports it.
	to.layers = append(to.layers, added)
}

// combine applies the layers in turn, as Helm does.
func (r *reading) combine(layers []layer) scenario.Object {
	values := scenario.Object{}
	for _, l := range layers {
		if l.assign == nil {
			values = mergeValues(values, l.values)
		} else if err := l.assign(values); err != nil {
			r.problem(l.at, "%v", err)
		}
	}
	return values
}

// mergeValues merges mappings and replaces all else. It shares nothing with over, which a later --set could change.
func mergeValues(base, over scenario.Object) scenario.Object {
	merged := scenario.Object{}
	maps.Copy(merged, base)
	for key, value := range over {
		if inner, ok := value.(scenario.Object); ok {
			below, _ := merged[key].(scenario.Object)
			merged[key] = mergeValues(below, inner)
		} else {
			merged[key] = mapTexts(value, func(text string) string { return text })
		}
	}
	return merged
}

// mapTexts copies a value, and changes each text in it, keys included.
func mapTexts(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = mapTexts(item, change)
		}
		return list
	case scenario.Object:
		object := scenario.Object{}
		for key, item := range value {
			object[change(key)] = mapTexts(item, change)
		}
		return object
	}
	return value
}

// dig follows keys through mappings.
func dig(value any, path ...string) (found any, ok bool) {
	for _, key := range path {
		object, _ := value.(scenario.Object)
		if value, ok = object[key]; !ok {
			return nil, false
		}
	}
	return value, true
}

func digText(value any, path ...string) string {
	if found, _ := dig(value, path...); found != nil {
		return fmt.Sprint(found)
	}
	return ""
}

func (l layer) locate(path []string) (at Place, found bool) {
	if _, found = dig(l.values, path...); !found {
		return at, false
	}
	at, n := l.at, l.node
	for _, key := range path {
		for _, field := range fields(n) {
			if field.Key.Text == key {
				at.File, at.Line = field.Key.File.Name, field.Key.Line
			}
		}
		n = n.Get(key)
	}
	return at, true
}

// within narrows the layer to what is under a key.
func (l layer) within(key string) layer {
	inner, _ := l.values[key].(scenario.Object)
	return layer{at: l.at, node: l.node.Get(key), values: inner}
}
