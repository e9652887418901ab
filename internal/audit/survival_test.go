package audit_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/install"
)

// app is an application with something wrong, and the edits that its printed fix asks for.
type app struct {
	name, spec, pod, container, beside string
	rule, fix                          string
	edits                              []string
}

// others holds the applications that are no Deployment. Their fix may replace the whole manifest.
var others = map[string]string{
	"bare":  "---\n{apiVersion: v1, kind: Pod, metadata: {name: bare, labels: {app: bare}}, spec: {containers: [{name: main}]}}\n",
	"batch": "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: batch}, spec: {template: {metadata: {labels: {app: batch}}, spec: {restartPolicy: Never, containers: [{name: main}]}}}}\n",
	"agent": "---\n{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}}, template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main}]}}}}\n",
}

func (a app) manifest() string {
	if other := others[a.name]; other != "" && a.spec == "" {
		return other + strings.ReplaceAll(a.beside, "NAME", a.name)
	}
	return strings.ReplaceAll(fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  %s
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}, annotations: {}}
    spec:
      %s
      containers: [{name: main, %s}]
%s
`, a.spec, a.pod, a.container, a.beside), "NAME", a.name)
}

func budget(name, rule string) string {
	return fmt.Sprintf("---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {%s, selector: {matchLabels: {app: NAME}}}}\n", name, rule)
}

func balancer(annotations string) string {
	return "---\n{apiVersion: v1, kind: Service, metadata: {name: NAME, annotations: {" + annotations + "}}, spec: {type: LoadBalancer, selector: {app: NAME}}}\n"
}

const (
	ingress = `---
{apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {selector: {app: NAME}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: NAME, annotations: {alb.ingress.kubernetes.io/target-type: ip}}, spec: {defaultBackend: {service: {name: NAME}}}}
`
	ipTargets = "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip"
	apart     = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: slow}}}]}}"
)

func sleeps(seconds int) string {
	return fmt.Sprintf("lifecycle: {preStop: {sleep: {seconds: %d}}}", seconds)
}

func TestEachFixForAnApplicationWorks(t *testing.T) {
	if testing.Short() {
		t.Skip("starts clusters")
	}
	one, two, sound := "replicas: 1", "replicas: 2", budget("NAME", "maxUnavailable: 1")
	named := func(name string) string { return strings.ReplaceAll(sound, "NAME", name) }
	for name, c := range map[string]struct {
		beside, values, fixedValues string
		apps                        []app
	}{
		"the handler": {"", "deleteLocalData: false", "{deleteLocalData: true, excludeFromLoadBalancers: true}", []app{
			{"lone", one, "", "", budget("NAME", "minAvailable: 1"), "never-evicted", "Set replicas: 2, and give the budget maxUnavailable: 1", []string{one, two, "minAvailable", "maxUnavailable"}},
			{"all", two, "", "", budget("NAME", "minAvailable: 2"), "never-evicted", "Give the budget maxUnavailable: 1", []string{"minAvailable: 2", "maxUnavailable: 1"}},
			{"twice", two, "", "", sound + budget("more", "minAvailable: 1"), "never-evicted", "Keep only one", []string{named("twice"), ""}},
			{"cache", two, "volumes: [{name: a, emptyDir: {}}]", "", sound, "never-evicted", "Set deleteLocalData to true", nil},
			{"long", two, "terminationGracePeriodSeconds: 300", sleeps(150), sound, "killed-at-deadline", "under 80s", []string{"150", "79"}},
			{"slow", "replicas: 3", "hostPID: false", "readinessProbe: {initialDelaySeconds: 70}", sound, "killed-at-deadline", "podAntiAffinity", []string{"hostPID: false", apart}},
			{"single", one, "", "", "#", "downtime", "Set replicas: 2. Add a PodDisruptionBudget with maxUnavailable: 1", []string{one, two, "#", named("single")}},
			{"pair", two, "", "", "#", "downtime", "Add a PodDisruptionBudget with maxUnavailable: 1", []string{"#", named("pair")}},
			{"loose", two, "", "", budget("NAME", "maxUnavailable: 2"), "downtime", "Give the budget maxUnavailable: 1", []string{"Unavailable: 2", "Unavailable: 1"}},
			{"hasty", two, "", "image: a", sound + ingress, "requests-lost", sleeps(15) + ", with terminationGracePeriodSeconds: 30", []string{"image: a", sleeps(15)}},
			{"lagging", two, "", sleeps(30), sound + balancer(ipTargets), "requests-lost", "Use instance targets. Set excludeFromLoadBalancers to true", []string{ipTargets, ""}},
			{"kept", one, "", "", budget("NAME", "maxUnavailable: 1"), "downtime", "Set replicas: 2.", []string{one, two}},
			{"direct", two, "", sleeps(15), sound + strings.Replace(ingress, "type: ip", "type: instance", 1), "dead-target", "use IP targets", []string{"type: instance", "type: ip"}},
			{"bare", "", "", "", "", "downtime", "Make it a Deployment with replicas: 2. Add a PodDisruptionBudget", []string{others["bare"], app{name: "bare", spec: two, beside: sound}.manifest()}},
			{"batch", "", "", "", budget("NAME", "minAvailable: 1"), "never-evicted", "Remove the budget", []string{strings.ReplaceAll(budget("NAME", "minAvailable: 1"), "NAME", "batch"), ""}},
			{"agent", "", "", "", ingress, "requests-lost", "Make it a Deployment with replicas: 2, a PodDisruptionBudget with maxUnavailable: 1, and " + sleeps(15), []string{others["agent"], app{name: "agent", spec: two, container: sleeps(15), beside: sound}.manifest()}},
			{"classic", two, "", sleeps(6), sound + balancer(""), "dead-target", "Set excludeFromLoadBalancers to true", nil},
		}},
		"Karpenter": {"fleet/nodepools.yaml fleet/karpenter-values.yaml", "cordonOnly: true", "cordonOnly: true", []app{
			{"pinned", two, "", "", sound, "never-evicted", "Remove that annotation", []string{`karpenter.sh/do-not-disrupt: "true"`, ""}},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			findings := func(values string, fixed bool) (all []install.Finding) {
				var manifests strings.Builder
				for _, a := range c.apps {
					text := a.manifest()
					if a.name == "pinned" {
						text = strings.Replace(text, "annotations: {}", "annotations: {"+a.edits[0]+"}", 1)
					}
					if fixed {
						text = strings.NewReplacer(a.edits...).Replace(text)
					}
					manifests.WriteString(text)
				}
				dir := t.TempDir()
				if err := errors.Join(os.WriteFile(dir+"/values.yaml", []byte(values), 0o600), os.WriteFile(dir+"/apps.yaml", []byte(manifests.String()), 0o600)); err != nil {
					t.Fatal(err)
				}
				answer, stdout := runCheck(t, dir+" "+c.beside)
				if t.Log(stdout); answer.Undecided != nil || len(answer.Applications) != len(c.apps) {
					t.Fatal("some application has no answer")
				}
				return slices.DeleteFunc(answer.Findings, func(f install.Finding) bool { return filepath.Base(f.File) != "apps.yaml" })
			}
			before := findings(c.values, false)
			for _, a := range c.apps {
				if !slices.ContainsFunc(before, func(f install.Finding) bool {
					return f.Rule == a.rule && regexp.MustCompile(` `+a.name+`\b`).MatchString(f.Cause) && strings.Contains(f.Fix, a.fix) && f.Line > 0
				}) {
					t.Errorf("%s has no finding %s with the fix %q", a.name, a.rule, a.fix)
				}
			}
			for _, f := range findings(c.fixedValues, true) {
				t.Errorf("after the fixes: %s", f.Cause)
			}
		})
	}
}
