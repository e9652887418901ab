package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// chartName is also the name of the handler's image.
const chartName = "aws-node-termination-handler"

// format reads the documents of one tool.
type format interface {
	recognises(doc *node) bool
	read(r *reading, doc *node)
}

// formats is in reading order: the first two can hold documents of the later ones, and a release may claim a chart.
var formats = []format{terraform{}, cloudFormation{}, argo{}, flux{}, k3s{}, helmfile{}, chart{}, kops{}, eksctl{}, karpenter{}, manifests{}}

// reading gathers what the formats find in the units of one cluster.
type reading struct {
	Install
	repo *repository
	// docs holds every document, for one format to look up what another's refers to.
	docs   []*node
	unitOf map[*node]*unit
	// unit holds the document that is being read.
	unit *unit
	// named holds the Kubernetes objects among them, and exports what the templates export.
	named   map[objectName][]*node
	exports map[string]export
	assumed map[string]bool
	// valuesFiles holds the files of Helm values that the user named, and that no release has claimed yet.
	valuesFiles []*yamlfile.File
	// claimed holds the charts that a release installs.
	claimed    map[*node]bool
	releases   []*release
	karpenters []karpenterInstall
	withNodes  map[*unit]bool
	groupsAt   map[Place][]*Group
	// karpenterQueue and queues are as queueNames gives them.
	karpenterQueue []string
	queues         []queue
	rules          []rule
	// nothingFound is what a format has to say if it turns out that there is no install.
	nothingFound scenario.Problems
	problems     scenario.Problems
}

type objectName struct{ kind, name string }

func (repo *repository) newReading() *reading {
	return &reading{
		repo: repo, valuesFiles: slices.Clone(repo.named.values), unitOf: map[*node]*unit{}, named: map[objectName][]*node{},
		exports: map[string]export{}, assumed: map[string]bool{}, claimed: map[*node]bool{}, withNodes: map[*unit]bool{},
		groupsAt: map[Place][]*Group{},
	}
}

func (repo *repository) read(units []*unit) *reading {
	r := repo.newReading()
	for _, r.unit = range units {
		r.add(r.unit.docs...)
	}
	for _, f := range formats {
		for i := 0; i < len(r.docs); i++ {
			if r.unit = r.unitOf[r.docs[i]]; f.recognises(r.docs[i]) {
				f.read(r, r.docs[i])
			}
		}
	}
	for _, r.unit = range units {
		r.readInflated()
		r.readLooseValues()
	}
	r.unit = repo.named
	r.readNamedValues()
	return r
}

// add takes documents into the unit that is being read.
func (r *reading) add(docs ...*node) {
	for _, doc := range objects(docs) {
		if holder := r.unitOf[doc]; holder == r.unit {
			continue
		} else if holder != nil { // Two overlays list the same file.
			doc = new(*doc)
		}
		r.docs, r.unitOf[doc] = append(r.docs, doc), r.unit
		if name := (objectName{text(doc, "kind"), text(doc, "metadata", "name")}); name.kind != "" {
			r.named[name] = append(r.named[name], doc)
		}
		r.noteExports(doc)
	}
}

// addEmbedded takes in the documents that a resource applies. One that cannot be read matters only if it bears on the answer.
func (r *reading) addEmbedded(holder *node, content string) {
	before := r.problems
	if r.add(r.embedded(holder, content)...); !describes.MatchString(content) && !installed.MatchString(content) {
		r.problems = before
	}
}

// find looks a Kubernetes object up, as near as there is one. Of several the last wins, as when they are applied in turn.
func (r *reading) find(kind, name string) *node {
	docs := nearest(r.named[objectName{kind, name}], r.unit, func(doc *node) *unit { return r.unitOf[doc] })
	if docs == nil {
		return nil
	}
	return docs[len(docs)-1]
}

// use is find for an object that goes into the answer.
func (r *reading) use(kind, name string) *node {
	doc := r.find(kind, name)
	if doc != nil {
		r.readAs(doc, kind)
	}
	return doc
}

// readAs notes the use of each file that has a part in a tree.
func (r *reading) readAs(tree *node, as string) {
	var last *yamlfile.File
	walk(tree, func(n *node) {
		if n.File != last {
			r.repo.readAs(n.File.Name, as)
		}
		last = n.File
	})
}

func (r *reading) whyNothing() scenario.Problems {
	if r.problems != nil {
		return r.problems
	}
	if r.nothingFound != nil {
		return r.nothingFound
	}
	for _, f := range r.repo.walked {
		if f.taken && f.PassedOver != "" && f.bearsOnAnswer() {
			return scenario.Problems{Place{File: f.Name, Line: f.bearingLine()}.Problem("nothing installs this, since %s; name the file itself to check it", f.PassedOver)}
		}
	}
	return scenario.Problems{Place{File: r.repo.Paths[0], Line: 1}.Problem("the files hold no install of the handler, and describe no nodes; " + passInstead)}
}

// finish makes an install of one of the releases, or of none.
func (r *reading) finish(c *cluster) {
	r.unit, r.From = c.home, c.home.path
	own := slices.DeleteFunc(slices.Clone(r.releases), func(found *release) bool { return found.unit != c.home })
	var chosen *release
	if c.release >= 0 && c.release < len(own) {
		chosen = own[c.release]
		r.Findings, r.Groups = append(r.Findings, chosen.findings...), append(r.Groups, chosen.groups...)
		r.Assumptions = append(r.Assumptions, chosen.assumptions...)
	}
	r.settleKarpenter(chosen == nil)
	switch {
	case r.problems != nil:
		return
	case chosen == nil:
		r.finishWithout()
	default:
		r.finishRelease(chosen)
	}
	for _, g := range r.Groups {
		r.repo.readAs(g.At.File, "nodes")
	}
	if r.repo.Applications {
		r.readApplications()
	}
}

func (r *reading) finishWithout() {
	r.Format, r.Absent = "no handler", &Absence{Why: "the files hold no install of the handler"}
	if r.At = r.Karpenter.At; r.Groups == nil {
		r.problem(r.At, "the files install Karpenter and no handler, and describe no nodes; pass its NodePools too%s", orExclude)
	} else {
		r.At = cmp.Or(r.At, r.Groups[0].At)
	}
}

func (r *reading) finishRelease(chosen *release) {
	r.Format, r.At, r.Absent, r.Prefix = chosen.format, chosen.at, chosen.absent, chosen.prefix
	r.repo.readAs(chosen.at.File, chosen.format+" install")
	if r.Namespace = chosen.namespace; isUnresolved(r.Namespace) {
		r.Namespace = ""
		r.assume("The namespace is a placeholder, so the handler goes into kube-system.")
	}
	switch {
	case r.Absent != nil:
	case chosen.workload != nil:
		r.finishManifests(chosen)
	default:
		r.finishValues(chosen)
	}
	r.connectFeed(chosen)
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
