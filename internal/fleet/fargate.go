package fleet

import (
	"fmt"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/fleet/catalogue"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// The label and the taint of every Fargate node.
const (
	computeType    = eksPrefix + "compute-type"
	fargateCompute = "fargate"
)

// profileFor finds the Fargate profile that takes a namespace's pods. It returns nil if none does.
func profileFor(s *scenario.Scenario, namespace string) *scenario.NodeGroup {
	for i, g := range s.NodeGroups {
		if g.IsFargate() && slices.Contains(g.Namespaces, namespace) {
			return &s.NodeGroups[i]
		}
	}
	return nil
}

func onFargate(s *scenario.Scenario, w scenario.Workload) bool {
	return w.Kind != "DaemonSet" && profileFor(s, w.Namespace) != nil
}

// handlerOnFargate reports that Fargate takes the handler's namespace, and is the only kind of group.
func handlerOnFargate(s *scenario.Scenario) bool {
	return profileFor(s, s.Handler.Namespace) != nil && !slices.ContainsFunc(s.NodeGroups, func(g scenario.NodeGroup) bool { return !g.IsFargate() })
}

// Admit does to objects that are about to be created what EKS's admission webhook would do to their pods:
// a workload in a profile's namespace runs only on Fargate, and a DaemonSet never does.
func (f *Fleet) Admit(objects []runtime.Object) {
	if !slices.ContainsFunc(f.config.Scenario.NodeGroups, scenario.NodeGroup.IsFargate) {
		return
	}
	claim := func(namespace string, pod metav1.ObjectMeta, spec *corev1.PodSpec) {
		if profileFor(f.config.Scenario, namespace) != nil && pod.Labels[cluster.WorkloadLabel] != history.HandlerWorkload {
			spec.NodeSelector = labels.Merge(spec.NodeSelector, labels.Set{computeType: fargateCompute})
		}
	}
	for _, object := range objects {
		switch o := object.(type) {
		case *corev1.Pod:
			claim(o.Namespace, o.ObjectMeta, &o.Spec)
		case *appsv1.Deployment:
			claim(o.Namespace, o.Spec.Template.ObjectMeta, &o.Spec.Template.Spec)
		case *appsv1.StatefulSet:
			claim(o.Namespace, o.Spec.Template.ObjectMeta, &o.Spec.Template.Spec)
		case *batchv1.Job:
			claim(o.Namespace, o.Spec.Template.ObjectMeta, &o.Spec.Template.Spec)
		case *appsv1.DaemonSet:
			keepOffFargate(&o.Spec.Template.Spec)
		}
	}
}

func keepOffFargate(spec *corev1.PodSpec) {
	required := ensure(&ensure(&ensure(&spec.Affinity).NodeAffinity).RequiredDuringSchedulingIgnoredDuringExecution)
	if len(required.NodeSelectorTerms) == 0 {
		required.NodeSelectorTerms = []corev1.NodeSelectorTerm{{}}
	}
	for i := range required.NodeSelectorTerms {
		term := &required.NodeSelectorTerms[i]
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{
			Key: computeType, Operator: corev1.NodeSelectorOpNotIn, Values: []string{fargateCompute},
		})
	}
}

func ensure[T any](pointer **T) *T {
	if *pointer == nil {
		*pointer = new(T)
	}
	return *pointer
}

// runFargate gives each pod of a profile that fits no node one of its own, for as long as the pod exists.
func (f *Fleet) runFargate() error {
	// The informer can still call back while the fleet closes, so the pods' tasks are started from here.
	type sighting struct {
		pod  *corev1.Pod
		gone bool
	}
	sightings := make(chan sighting)
	cluster.Follow(f.ctx, f.asEKS, "pods", func(pod *corev1.Pod, gone bool) {
		select {
		case sightings <- sighting{pod, gone}:
		case <-f.ctx.Done():
		}
	})
	release := map[types.UID]func(){}
	for {
		select {
		case <-f.ctx.Done():
			return nil
		case seen := <-sightings:
			pod, hosted := seen.pod, release[seen.pod.UID] != nil
			// A pod that is being deleted needs its kubelet to finish that.
			finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
			if hosted && (seen.gone || finished && pod.DeletionTimestamp == nil) {
				release[pod.UID]()
			}
			if seen.gone {
				delete(release, pod.UID)
			}
			if profile := profileFor(f.config.Scenario, pod.Namespace); !hosted && !seen.gone && profile != nil && f.suitsFargate(*profile, pod) {
				over := make(chan struct{})
				release[pod.UID] = sync.OnceFunc(func() { close(over) })
				node := f.addFargateNode(*profile, pod)
				f.serve("Fargate node for "+pod.Name, func() error { return f.hostOnFargate(*profile, node, pod, over) })
			}
		}
	}
}

func (f *Fleet) suitsFargate(profile scenario.NodeGroup, pod *corev1.Pod) bool {
	if pod.Spec.NodeName != "" || ofDaemonSet(pod) || cluster.Condition(pod, corev1.PodScheduled).Reason != corev1.PodReasonUnschedulable {
		return false
	}
	fits, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: f.fargateLabels(profile, pod)}})
	return fits
}

func (f *Fleet) fargateLabels(profile scenario.NodeGroup, pod *corev1.Pod) map[string]string {
	group := profile.Name
	if f.config.HandlerNode && handlerOnFargate(f.config.Scenario) && pod.Labels[cluster.WorkloadLabel] == history.HandlerWorkload {
		group = scenario.HandlerGroup // which the handler's pod selects
	}
	return labels.Merge(catalogue.ZoneLabels(f.config.Cloud.Zones()[0]), labels.Set{
		computeType: fargateCompute, cluster.GroupLabel: group, corev1.LabelOSStable: "linux", corev1.LabelArchStable: catalogue.X86,
	})
}

// addFargateNode names and records the pod's node. No EC2 instance is behind it.
func (f *Fleet) addFargateNode(profile scenario.NodeGroup, pod *corev1.Pod) cluster.Node {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fargateNodes++
	short, name := f.nextName(profile.Name), fmt.Sprintf("fargate-ip-10-16-%d-%d%s", f.fargateNodes/250, 4+f.fargateNodes%250, f.config.Cloud.Domain())
	f.config.Recorder.Record(history.Event{
		Kind: history.InstanceLaunched, By: history.EKS, Node: short, Name: profile.Name,
		Attrs: map[string]string{"instanceType": fargateCompute, "zone": f.config.Cloud.Zones()[0], "capacityType": cloud.OnDemand},
	})
	capacity := corev1.ResourceList{
		corev1.ResourcePods: resource.MustParse("1"), corev1.ResourceCPU: resource.MustParse("2"),
		corev1.ResourceMemory: resource.MustParse("4Gi"), corev1.ResourceEphemeralStorage: resource.MustParse("20Gi"),
	}
	for kind, wanted := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if offered, has := capacity[kind]; has && wanted.Cmp(offered) > 0 {
			capacity[kind] = wanted
		}
	}
	return cluster.Node{
		Name: name, ProviderID: fmt.Sprintf("aws:///%s/%s/%s", f.config.Cloud.Zones()[0], pod.UID, name), Capacity: capacity,
		Labels: labels.Merge(f.fargateLabels(profile, pod), labels.Set{cluster.NodeLabel: short, corev1.LabelHostname: name}),
		Taints: []corev1.Taint{{Key: computeType, Value: fargateCompute, Effect: corev1.TaintEffectNoSchedule}},
	}
}

// hostOnFargate boots the node, binds the pod to it as Fargate's scheduler does, and removes it when over closes.
func (f *Fleet) hostOnFargate(profile scenario.NodeGroup, node cluster.Node, pod *corev1.Pod, over <-chan struct{}) error {
	short := node.Labels[cluster.NodeLabel]
	booted := f.booting(short)
	if f.begun.Load() && clock.Sleep(f.ctx, profile.JoinDelay) != nil {
		return nil
	}
	if err := f.startNode(node); err != nil {
		return err
	}
	if _, err := f.awaitReady(f.ctx, short); err != nil {
		return err
	}
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: node.Name}}
	err := f.asEKS.CoreV1().Pods(pod.Namespace).Bind(f.ctx, binding, metav1.CreateOptions{})
	booted()
	if err == nil {
		err = f.wait(over)
	}
	if cluster.IgnoreGone(err) != nil {
		return err
	}
	f.config.Recorder.Record(history.Event{Kind: history.PoweredOff, By: history.Cloud, Node: short})
	if err := f.config.Cluster.StopNode(f.ctx, node.Name, false); err != nil {
		return err
	}
	return cluster.IgnoreGone(f.asEKS.CoreV1().Nodes().Delete(f.ctx, node.Name, metav1.DeleteOptions{}))
}
