package install

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// leastStartup allows for the pull and the start that no manifest tells of. A pod that was ready at once would hide an outage.
const leastStartup = 15 * time.Second

// readApplications takes every workload but the handler's and Karpenter's. One that cannot be read is refused if the user named
// its file, and else left out by name, so that it does not hold up the answer for all the rest.
func (r *reading) readApplications() {
	docs := r.sideBySide(slices.DeleteFunc(slices.Clone(r.docs), func(doc *node) bool { return handlerContainer(doc) != nil || karpenterContainer(doc) != nil }))
	shipped, problems := scenario.ReadManifests(docs)
	for _, p := range problems {
		if f := r.repo.get(p.File); f.named {
			r.problems = append(r.problems, p)
		} else {
			r.assume("The applications in %s are left out, for line %d: %s.", p.File, p.Line, p.Message)
			f.PassedOver = "its applications cannot be read"
			shipped.Applications = slices.DeleteFunc(shipped.Applications, func(a scenario.Application) bool { return a.File == p.File })
		}
	}
	r.Shipped = shipped
	for _, doc := range docs {
		switch kind := text(doc, "kind"); {
		case slices.Contains(applicationKinds, kind) && r.repo.get(doc.File.Name).PassedOver == "":
			r.readAs(doc, "applications")
		case get(doc, "spec", "template", "spec", "containers") != nil && get(doc, "metadata", "ownerReferences") == nil && !slices.Contains(applicationKinds, kind):
			r.assume("%s %s is left out: drainlab does not run that kind's controller.", kind, text(doc, "metadata", "name"))
		case flux{}.recognises(doc), argo{}.recognises(doc), k3s{}.recognises(doc):
			f := r.repo.get(doc.File.Name)
			f.PassedOver = cmp.Or(f.PassedOver, "it installs another program, whose manifests are not here")
		}
	}
	for i := range r.Applications {
		r.repo.known = append(r.repo.known, r.Applications[i].Name)
		if a := &r.Applications[i]; a.Startup < leastStartup {
			a.Startup = leastStartup
			a.Assumed = append(a.Assumed, fmt.Sprintf("a new pod takes %s to be ready (NAME.startup)", leastStartup))
		}
	}
	for _, statement := range r.repo.Assume {
		r.state(statement)
	}
}

var applicationKinds = strings.Fields(`Deployment StatefulSet DaemonSet Job CronJob Pod PodDisruptionBudget PriorityClass Service Ingress
	PersistentVolumeClaim HorizontalPodAutoscaler ScaledObject TargetGroupBinding`)

// sideBySide lets variants of an application be tried together: a folder whose objects clash with an earlier one's gets namespaces of its own.
func (r *reading) sideBySide(docs []*node) []*node {
	folderOf := func(doc *node) string { return filepath.Dir(r.unitOf[doc].path) }
	type key struct {
		kind, namespace, name string
		variant               int
	}
	byFolder, first, variants := map[string][]*node{}, map[key]*node{}, map[string]int{}
	for _, doc := range docs {
		if slices.Contains(applicationKinds, text(doc, "kind")) {
			byFolder[folderOf(doc)] = append(byFolder[folderOf(doc)], doc)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		keyOf := func(doc *node) key {
			return key{text(doc, "kind"), text(doc, "metadata", "namespace"), text(doc, "metadata", "name"), variants[folder]}
		}
		for slices.ContainsFunc(byFolder[folder], func(doc *node) bool { return first[keyOf(doc)] != nil }) {
			variants[folder]++
		}
		for _, doc := range byFolder[folder] {
			first[keyOf(doc)] = doc
		}
	}
	for i, doc := range docs {
		if variant := variants[folderOf(doc)]; variant > 0 && get(doc, "metadata") != nil {
			docs[i] = doc.Copy(func(*node) {})
			metadata := get(docs[i], "metadata")
			namespace := metadata.Make(scenario.Object{"namespace": fmt.Sprintf("%s-variant-%d", cmp.Or(text(metadata, "namespace"), "default"), variant+1)})
			metadata.Fields = slices.Concat(namespace.Fields, slices.DeleteFunc(metadata.Fields, func(f yamlfile.Field) bool { return f.Key.Text == "namespace" }))
		}
	}
	return docs
}

// checkStated refuses an --assume that names no application of any install.
func (repo *repository) checkStated() {
	for _, statement := range repo.Assume {
		if name, _, _ := strings.Cut(statement, "."); !slices.Contains(repo.known, name) {
			repo.problem(Place{File: "--assume"}, "the files hold no application %q%s", name, suggest.Hint(name, repo.known))
		}
	}
}

// state applies one --assume.
func (r *reading) state(statement string) {
	at := Place{File: "--assume"}
	path, value, _ := strings.Cut(statement, "=")
	name, key, _ := strings.Cut(path, ".")
	i := slices.IndexFunc(r.Applications, func(a scenario.Application) bool { return a.Name == name })
	if i < 0 {
		return
	}
	a := &r.Applications[i]
	times := map[string]*time.Duration{"startup": &a.Startup, "preStop": &a.PreStop, "shutdown": (*time.Duration)(&a.Shutdown)}
	if a.Service != nil {
		times["lag"] = &a.Service.Lag
	}
	length, err := time.ParseDuration(value)
	switch {
	case times[key] == nil:
		r.problem(at, "write %s.KEY=DURATION, where KEY is one of %s", name, words.List(slices.Sorted(maps.Keys(times))))
	case key == "shutdown" && value == "never":
		a.Shutdown = scenario.Never
	case err != nil || length < 0 || length > time.Hour || key == "lag" && length == 0:
		r.problem(at, "%s takes a duration of up to an hour, such as 20s", path)
	default:
		*times[key] = length
	}
	if key != "lag" {
		a.Assumed = slices.DeleteFunc(a.Assumed, func(text string) bool { return strings.Contains(text, key) })
	}
}
