package scenario

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// Manifests are applications as people ship them.
type Manifests struct {
	Resources []Object `yaml:"resources" doc:"Deployments, StatefulSets, DaemonSets, Jobs, CronJobs and Pods, with their budgets, priority classes, autoscalers, Services, Ingresses and claims. Other kinds are passed over."`
	Files     []string `yaml:"files" doc:"Files with more of the same, relative to the scenario."`
}

// Application is a workload that was read from a manifest.
type Application struct {
	Workload
	// File and Line are where its object begins.
	File string
	Line int
	// Assumed says what stood in for whatever the manifest leaves open.
	Assumed []string
}

// Shipped is all that some manifests say.
type Shipped struct {
	Applications []Application
	// Shared holds the budgets and priority classes.
	Shared []Shared
}

// Shared is an object that several workloads may depend on.
type Shared struct {
	Object Object
	File   string
	Line   int
}

var workloadKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "Pod"}

// ReadManifests keeps only what decides placement and eviction, so no secret and nothing that reaches the host gets through.
// What a Workload has a field for is moved there. Reading the rest again therefore changes nothing.
func ReadManifests(docs []*yamlfile.Node) (Shipped, Problems) {
	m := &manifestReader{byKind: map[string][]*yamlfile.Node{}, taken: map[string]bool{history.HandlerWorkload: true}}
	docs = m.index(docs)
	var shipped Shipped
	for _, doc := range docs {
		share := func(apiVersion string, shape shape) {
			object := m.kept(doc, shape)
			object["apiVersion"], object["kind"] = apiVersion, textAt(doc, "kind")
			shipped.Shared = append(shipped.Shared, Shared{object, doc.File.Name, doc.Line})
		}
		switch kind := textAt(doc, "kind"); {
		case kind == "PodDisruptionBudget":
			share("policy/v1", budgetShape)
		case kind == "PriorityClass" && !strings.HasPrefix(textAt(doc, "metadata", "name"), "system-"):
			share("scheduling.k8s.io/v1", priorityShape)
		case slices.Contains(workloadKinds, kind):
			shipped.Applications = append(shipped.Applications, m.application(doc))
		}
	}
	return shipped, m.problems
}

type manifestReader struct {
	byKind   map[string][]*yamlfile.Node
	taken    map[string]bool
	problems Problems
}

func (m *manifestReader) fail(at *yamlfile.Node, format string, args ...any) {
	m.problems = append(m.problems, at.Problem(format, args...).Unquoted())
}

var builtInGroups = []string{"apps", "batch", "policy", "autoscaling", "extensions", "scheduling.k8s.io", "networking.k8s.io", "keda.sh", "elbv2.k8s.aws"}

// index drops other programs' kinds of the same name, and objects that a controller made from another.
func (m *manifestReader) index(docs []*yamlfile.Node) (kept []*yamlfile.Node) {
	first := map[[3]string]*yamlfile.Node{}
	for _, doc := range docs {
		group, _, hasGroup := strings.Cut(textAt(doc, "apiVersion"), "/")
		kind, name := textAt(doc, "kind"), nameOf(doc)
		owned := slices.ContainsFunc(itemsAt(doc, "metadata", "ownerReferences"), func(owner *yamlfile.Node) bool {
			return slices.Contains(workloadKinds, textAt(owner, "kind")) || textAt(owner, "kind") == "ReplicaSet"
		})
		if hasGroup && !slices.Contains(builtInGroups, group) || owned {
			continue
		}
		if key := [3]string{kind, namespaceOf(doc), name}; slices.Contains(workloadKinds, kind) || kind == "PodDisruptionBudget" || kind == "PriorityClass" {
			switch earlier := first[key]; {
			case name == "":
				m.fail(doc, "this %s has no metadata.name", kind)
				continue
			case earlier != nil && reflect.DeepEqual(earlier.Value(), doc.Value()):
				continue
			case earlier != nil:
				m.fail(doc, "%s %s is also at %s:%d, and differs; pass only one, or render the patch first", kind, name, earlier.File.Name, earlier.Line)
				continue
			}
			first[key] = doc
		}
		m.byKind[kind], kept = append(m.byKind[kind], doc), append(kept, doc)
	}
	return kept
}

// beside lists the objects of a kind in the document's namespace.
func (m *manifestReader) beside(doc *yamlfile.Node, kind string) []*yamlfile.Node {
	return slices.DeleteFunc(slices.Clone(m.byKind[kind]), func(other *yamlfile.Node) bool { return namespaceOf(other) != namespaceOf(doc) })
}

func nameOf(doc *yamlfile.Node) string {
	return cmp.Or(textAt(doc, "metadata", "name"), textAt(doc, "metadata", "generateName"))
}

func namespaceOf(doc *yamlfile.Node) string {
	return cmp.Or(textAt(doc, "metadata", "namespace"), "default")
}

var (
	nodeAt   = (*yamlfile.Node).At
	textAt   = (*yamlfile.Node).TextAt
	itemsAt  = (*yamlfile.Node).ItemsAt
	fieldsAt = (*yamlfile.Node).FieldsAt
)

// count reads a whole number, or gives the default if there is none.
func (m *manifestReader) count(n *yamlfile.Node, key string, absent int) int {
	if n = nodeAt(n, key); n == nil {
		return absent
	}
	number, err := strconv.Atoi(n.Text)
	if err != nil || number < 0 || number > int(MaxDuration/time.Second) {
		m.fail(n, "%s takes a whole number from 0 to %d", key, MaxDuration/time.Second)
		return absent
	}
	return number
}

func (m *manifestReader) seconds(n *yamlfile.Node, key string, absent int) time.Duration {
	return time.Duration(m.count(n, key, absent)) * time.Second
}

// includeManifests makes a workload of each application, and leaves in Resources only what ReadManifests keeps.
func (r *reader) includeManifests(s *Scenario) {
	if s.Manifests == nil {
		return
	}
	docs := unlisted(itemsAt(s.Source.root, "manifests", "resources"))
	r.eachFile(s, "manifests", s.Manifests.Files, func(objects []*yamlfile.Node) error {
		docs = append(docs, objects...)
		return nil
	})
	shipped, problems := ReadManifests(docs)
	r.problems = append(r.problems, problems...)
	if len(shipped.Applications)+len(shipped.Shared) == 0 && r.isReadable("manifests") && problems == nil {
		r.report(s.Source.root.Get("manifests"), "manifests", "manifests holds no workload, budget or priority class")
	}
	*s.Manifests = Manifests{}
	var places []*yamlfile.Node
	keep := func(object Object, file string, line int) {
		s.Manifests.Resources = append(s.Manifests.Resources, object)
		places = append(places, docs[slices.IndexFunc(docs, func(doc *yamlfile.Node) bool { return doc.File.Name == file && doc.Line == line })])
	}
	for _, app := range shipped.Applications {
		keep(app.Manifest, app.File, app.Line)
		if i := slices.IndexFunc(s.Workloads, func(w Workload) bool { return w.Name == app.Name }); i >= 0 {
			r.overlay(s, i, app.Workload)
		} else {
			s.Workloads = append(s.Workloads, app.Workload)
		}
	}
	for _, shared := range shipped.Shared {
		keep(shared.Object, shared.File, shared.Line)
	}
	replaceResources(s.Source.root.Get("manifests"), places)
}

// overlay fills in what an entry of workloads leaves to its manifest.
func (r *reader) overlay(s *Scenario, index int, shipped Workload) {
	path, w := item("workloads", index), &s.Workloads[index]
	entry, _ := s.Source.root.Locate(path)
	for _, f := range fieldsOf(reflect.TypeFor[Workload]()) {
		own, given := reflect.ValueOf(w).Elem().FieldByIndex(f.index), reflect.ValueOf(shipped).FieldByIndex(f.index)
		if written := entry.Get(f.key); written == nil {
			own.Set(given)
		} else if (f.key == "kind" || f.key == "namespace") && !own.Equal(given) {
			r.report(written, child(path, f.key), "the manifest of %s has the %s %s", w.Name, f.key, given)
		}
	}
	w.Manifest = shipped.Manifest
}
