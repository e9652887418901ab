package install

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// chartName is also the name of the handler's image.
const chartName = "aws-node-termination-handler"

// Input is what a user gives.
type Input struct {
	// Paths are files, or folders such as cdk.out.
	Paths []string
	// Set and SetString are as Helm's flags.
	Set, SetString []string
	// Applications asks for those too. Assume states what their manifests cannot, as in shop.shutdown=20s.
	Applications bool
	Assume       []string
	// Overrides are values that win over the files'.
	Overrides scenario.Object
}

// format reads the documents of one tool.
type format interface {
	recognises(doc *node) bool
	read(r *reading, doc *node)
}

// formats is in reading order: the first two can hold documents of the later ones.
var formats = []format{terraform{}, cloudFormation{}, argo{}, flux{}, karpenter{}, manifests{}}

// reading gathers what the formats find.
type reading struct {
	Install
	// docs holds every document, for one format to look up what another's refers to.
	docs []*node
	// named holds the Kubernetes objects among them, and exports what the templates export.
	named   map[objectName][]*node
	exports map[string]export
	assumed map[string]bool
	// valuesFiles holds the files of Helm values that no release has claimed yet.
	valuesFiles []*yamlfile.File
	releases    []*release
	// karpenterQueue and queues are as queueNames gives them.
	karpenterQueue []string
	queues         []queue
	rules          []rule
	// nothingFound is what a format has to say if it turns out that there is no install.
	nothingFound scenario.Problems
	problems     scenario.Problems
}

type objectName struct{ kind, name string }

// Read makes one install of the files. Its error is scenario.Problems.
func Read(input Input) (*Install, error) {
	found, problems := read(input)
	return found, problems.Err()
}

func read(input Input) (*Install, scenario.Problems) {
	r := &reading{named: map[objectName][]*node{}, exports: map[string]export{}, assumed: map[string]bool{}}
	for _, path := range input.Paths {
		r.open(path)
	}
	if r.problems != nil {
		return nil, r.problems
	}
	for _, f := range formats {
		for i := 0; i < len(r.docs); i++ {
			if f.recognises(r.docs[i]) {
				f.read(r, r.docs[i])
			}
		}
	}
	if chosen := r.choose(input); chosen != nil && r.problems == nil {
		r.finish(chosen, input)
	}
	if r.problems != nil {
		return nil, r.problems
	}
	return &r.Install, nil
}

// add takes documents in, with the items of a List in its place.
func (r *reading) add(docs ...*node) {
	for _, doc := range docs {
		switch {
		case doc == nil:
		case doc.Kind == yamlfile.List:
			r.add(doc.Items...)
		case strings.HasSuffix(text(doc, "kind"), "List") && get(doc, "items") != nil:
			r.add(items(doc, "items")...)
		default:
			r.docs = append(r.docs, doc)
			if name := (objectName{text(doc, "kind"), text(doc, "metadata", "name")}); name.kind != "" {
				r.named[name] = append(r.named[name], doc)
			}
			r.noteExports(doc)
		}
	}
}

// addEmbedded takes in the documents that a resource applies. Most have nothing to do with the handler, so
// one that cannot be read is passed over.
func (r *reading) addEmbedded(holder *node, content string) {
	before := r.problems
	r.add(r.embedded(holder, content)...)
	r.problems = before
}

// find looks a Kubernetes object up. The last of a name wins, as when they are applied in turn.
func (r *reading) find(kind, name string) *node {
	if docs := r.named[objectName{kind, name}]; docs != nil {
		return docs[len(docs)-1]
	}
	return nil
}

// choose finds the one install.
func (r *reading) choose(input Input) *release {
	r.claimKarpenterValues()
	r.dropUnrelatedValues()
	switch {
	case len(r.releases) > 1:
		r.problem(r.releases[1].at, "this is a second install of the handler, after the one at %s; check one at a time", r.releases[0].at)
	case len(r.releases) == 1:
		return r.releases[0]
	case r.nothingFound != nil && len(r.valuesFiles) == 0:
		r.problems = append(r.problems, r.nothingFound...)
	case len(r.valuesFiles) > 0:
		return r.plainValues()
	case len(input.Set)+len(input.SetString) > 0:
		return &release{format: helmFormat, at: Place{File: "--set"}}
	case r.problems == nil:
		r.problem(Place{File: input.Paths[0], Line: 1}, "the files hold no install of the handler; "+passInstead)
	}
	return nil
}

const passInstead = "pass its Helm values or manifests, an Argo CD Application, a Flux HelmRelease, " +
	"the output of terraform show -json, or cdk.out"

func (r *reading) finish(chosen *release, input Input) {
	r.Format, r.At, r.Pin.Chart, r.Pin.At = chosen.format, chosen.at, chosen.version, chosen.at
	if chosen.versionAt != (Place{}) {
		r.Pin.At = chosen.versionAt
	}
	if r.Namespace = chosen.namespace; isUnresolved(r.Namespace) {
		r.Namespace = ""
		r.assume("The namespace is a placeholder, so the handler goes into kube-system.")
	}
	if chosen.workload != nil {
		r.finishManifests(chosen, input)
	} else {
		r.finishValues(chosen, input)
	}
	r.connectFeed(chosen)
	if input.Applications {
		r.readApplications(input.Assume)
	}
}

func (r *reading) problem(at Place, format string, args ...any) {
	r.problems = append(r.problems, at.Problem(format, args...))
}

// unquoted gives the parser's problems, less all that they took from the file.
func unquoted(err error) (safe scenario.Problems) {
	problems, _ := errors.AsType[yamlfile.Problems](err)
	for _, p := range problems {
		p = p.Unquoted()
		p.Message = withoutAddresses(p.Message)
		safe = append(safe, p)
	}
	return safe
}

func (r *reading) assume(format string, args ...any) {
	if assumption := withoutAddresses(fmt.Sprintf(format, args...)); !r.assumed[assumption] {
		r.Assumptions, r.assumed[assumption] = append(r.Assumptions, assumption), true
	}
}
