package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

func (a *Application) assume(format string, args ...any) {
	a.Assumed = append(a.Assumed, fmt.Sprintf(format, args...))
}

// application reads one object that has pods.
func (m *manifestReader) application(doc *yamlfile.Node) Application {
	a := Application{Workload: Default[Workload](), File: doc.File.Name, Line: doc.Line}
	a.Name, a.Namespace, a.Kind = m.uniqueName(doc), namespaceOf(doc), textAt(doc, "kind")
	spec := nodeAt(doc, "spec")
	if a.Kind == "CronJob" {
		a.Kind, spec = "Job", nodeAt(spec, "jobTemplate", "spec")
		a.assume("one run is under way")
	}
	template := nodeAt(spec, "template")
	if a.Kind == "Pod" {
		template = doc
	}
	pod := nodeAt(template, "spec")
	if len(itemsAt(pod, "containers")) == 0 {
		m.fail(doc, "%s %s has no containers; if it is a patch, render it first", textAt(doc, "kind"), nameOf(doc))
		return a
	}
	a.Replicas, a.GracePeriod = m.replicas(doc, spec, a.Kind), m.seconds(pod, "terminationGracePeriodSeconds", 30)
	for _, container := range slices.Concat(itemsAt(pod, "initContainers"), itemsAt(pod, "containers")) {
		a.Startup, a.PreStop = max(a.Startup, m.startup(container)), max(a.PreStop, m.preStop(&a, container))
		for _, port := range itemsAt(container, "ports") {
			onHost := m.count(port, "hostPort", 0) > 0 || textAt(pod, "hostNetwork") == "true"
			a.OnePerNode = a.OnePerNode || onHost && a.Kind != "DaemonSet"
		}
	}
	a.Service = m.service(&a, doc, nodeAt(template, "metadata", "labels"))

	a.Manifest = m.kept(template, podShape)
	if keptPod, ok := a.Manifest["spec"].(Object); ok {
		m.volumes(&a, doc, pod, keptPod)
		m.priority(&a, textAt(pod, "priorityClassName"), keptPod)
	}
	if a.Kind != "Pod" {
		keptSpec := m.kept(spec, controllerShapes[a.Kind])
		keptSpec["template"] = a.Manifest
		claimTemplates(spec, keptSpec)
		a.Manifest = Object{"spec": keptSpec}
	}
	metadata, _ := a.Manifest["metadata"].(Object)
	named := Object{"name": a.Name, "namespace": a.Namespace}
	maps.Copy(named, metadata)
	a.Manifest["apiVersion"] = cmp.Or(map[string]string{"Pod": "v1", "Job": "batch/v1"}[a.Kind], "apps/v1")
	a.Manifest["kind"], a.Manifest["metadata"] = a.Kind, named
	return a
}

// uniqueName is the object's own, unless a scenario cannot take that or another has it.
func (m *manifestReader) uniqueName(doc *yamlfile.Node) string {
	fit := func(name, suffix string) string {
		name = cmp.Or(words.Slug(name), "app")
		return strings.Trim(name[:min(len(name), longestStem-len(suffix))], "-") + suffix
	}
	name, longer := fit(nameOf(doc), ""), nameOf(doc)+"-"+namespaceOf(doc)
	if m.taken[name] {
		name = fit(longer, "")
	}
	for n := 2; m.taken[name]; n++ {
		name = fit(longer, "-"+strconv.Itoa(n))
	}
	m.taken[name] = true
	return name
}

func (m *manifestReader) replicas(doc, spec *yamlfile.Node, kind string) int {
	switch kind {
	case "Pod", "DaemonSet":
		return 1
	case "Job":
		parallelism := m.count(spec, "parallelism", 1)
		return min(parallelism, m.count(spec, "completions", parallelism))
	}
	least := 1
	for _, scaler := range slices.Concat(m.beside(doc, "HorizontalPodAutoscaler"), m.beside(doc, "ScaledObject")) {
		target := nodeAt(scaler, "spec", "scaleTargetRef")
		if textAt(target, "name") == nameOf(doc) && cmp.Or(textAt(target, "kind"), "Deployment") == kind {
			least = max(m.count(nodeAt(scaler, "spec"), "minReplicas", 1), m.count(nodeAt(scaler, "spec"), "minReplicaCount", 1))
		}
	}
	return m.count(spec, "replicas", least)
}

// startup is the soonest that the container's probes can pass.
func (m *manifestReader) startup(container *yamlfile.Node) time.Duration {
	passes := func(probe *yamlfile.Node) time.Duration {
		more := max(m.count(probe, "successThreshold", 1)-1, 0)
		return m.seconds(probe, "initialDelaySeconds", 0) + time.Duration(min(more, 100))*m.seconds(probe, "periodSeconds", 10)
	}
	return max(passes(nodeAt(container, "startupProbe")), passes(nodeAt(container, "readinessProbe")))
}

// sleepCommand matches a command that does nothing but sleep.
var sleepCommand = regexp.MustCompile(`^(?:\S*/)?sleep\s+["']?(\d{1,6}(?:\.\d+)?)([smh]?)["']?$`)

var (
	shellPrefix = regexp.MustCompile(`^(\S*/)?(ba|a|da)?sh\s+(-\w+\s+)*-\w*c\s+`)
	shellBreak  = regexp.MustCompile(`;|&&|\n`)
)

// preStop adds up the sleeps that the hook is sure to make.
func (m *manifestReader) preStop(a *Application, container *yamlfile.Node) time.Duration {
	hook := nodeAt(container, "lifecycle", "preStop")
	if hook == nil || nodeAt(hook, "sleep") != nil {
		return m.seconds(nodeAt(hook, "sleep"), "seconds", 0)
	}
	var argv []string
	for _, word := range itemsAt(hook, "exec", "command") {
		argv = append(argv, word.Text)
	}
	var total time.Duration
	unknown := false
	for _, command := range shellBreak.Split(strings.TrimSpace(shellPrefix.ReplaceAllString(strings.Join(argv, " "), "")), -1) {
		sleep := sleepCommand.FindStringSubmatch(strings.TrimSpace(command))
		if sleep == nil {
			unknown = true
			continue
		}
		length, _ := time.ParseDuration(sleep[1] + cmp.Or(sleep[2], "s")) // The pattern allows nothing else.
		total = min(total+length, MaxDuration)
	}
	if unknown {
		a.assume("the preStop hook, which does more than sleep, takes %s", total)
	}
	return total
}

// volumes keeps the claims that EBS could serve, and notes local data.
func (m *manifestReader) volumes(a *Application, doc, pod *yamlfile.Node, kept Object) {
	var claims []any
	for _, volume := range itemsAt(pod, "volumes") {
		a.EmptyDir = a.EmptyDir || volume.Get("emptyDir") != nil
		name := textAt(volume, "persistentVolumeClaim", "claimName")
		shared := slices.ContainsFunc(m.beside(doc, "PersistentVolumeClaim"), func(claim *yamlfile.Node) bool {
			return nameOf(claim) == name && attachesToMany(claim)
		})
		if name != "" && !shared {
			claims = append(claims, Object{"name": textAt(volume, "name"), "persistentVolumeClaim": Object{"claimName": name}})
		}
	}
	if claims != nil {
		kept["volumes"] = claims
	}
}

func claimTemplates(spec *yamlfile.Node, kept Object) {
	var claims []any
	for _, claim := range itemsAt(spec, "volumeClaimTemplates") {
		if !attachesToMany(claim) {
			claims = append(claims, Object{"metadata": Object{"name": nameOf(claim)}})
		}
	}
	if claims != nil {
		kept["volumeClaimTemplates"] = claims
	}
}

func attachesToMany(claim *yamlfile.Node) bool {
	return slices.ContainsFunc(itemsAt(claim, "spec", "accessModes"), func(mode *yamlfile.Node) bool { return strings.HasSuffix(mode.Text, "Many") })
}

// priority drops a class that the files lack, since the API server would refuse every pod.
func (m *manifestReader) priority(a *Application, class string, kept Object) {
	known := slices.ContainsFunc(m.byKind["PriorityClass"], func(doc *yamlfile.Node) bool { return nameOf(doc) == class })
	if class != "" && !known && !slices.Contains(enumOf[Workload]("priorityClass"), class) {
		delete(kept, "priorityClassName")
		a.assume("the priority class %s, which the files lack, changes nothing", class)
	}
}
