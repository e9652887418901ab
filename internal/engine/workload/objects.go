// Package workload turns a scenario's workloads into Kubernetes objects, and starts their pods where
// the scenario says.
package workload

import (
	"fmt"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
)

// account is the workloads' service account. The namespace's default one appears only after a while.
const account = "drainlab-workload"

// Objects lists what a workload needs, in the order in which to create it.
func Objects(w scenario.Workload) ([]runtime.Object, error) {
	given, err := manifestOf(w)
	if err != nil {
		return nil, err
	}
	template, err := podTemplate(w, given.Template)
	if err != nil {
		return nil, err
	}
	meta := metav1.ObjectMeta{Name: w.Name, Namespace: w.Namespace}
	selector := &metav1.LabelSelector{MatchLabels: ownLabel(w)}
	replicas := ptr.To(int32(w.Replicas))

	objects := []runtime.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: account, Namespace: w.Namespace}},
	}
	if w.Volume && w.Kind == "StatefulSet" {
		given.VolumeClaimTemplates = append(given.VolumeClaimTemplates, *claim(w, "ebs"))
	}
	for _, volume := range template.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			objects = append(objects, claim(w, source.ClaimName))
		}
	}
	switch w.Kind {
	case "Deployment":
		objects = append(objects, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Replicas: replicas, Selector: selector, Template: template, Strategy: given.Strategy, MinReadySeconds: given.MinReadySeconds,
		}})
	case "StatefulSet":
		spec := appsv1.StatefulSetSpec{Replicas: replicas, Selector: selector, Template: template, MinReadySeconds: given.MinReadySeconds}
		if spec.PodManagementPolicy = given.PodManagementPolicy; w.Manifest == nil {
			spec.PodManagementPolicy = appsv1.ParallelPodManagement
		}
		for _, named := range given.VolumeClaimTemplates {
			spec.VolumeClaimTemplates = append(spec.VolumeClaimTemplates, *claim(w, named.Name))
		}
		err = decode(given.UpdateStrategy, &spec.UpdateStrategy)
		objects = append(objects, &appsv1.StatefulSet{ObjectMeta: meta, Spec: spec})
	case "DaemonSet":
		spec := appsv1.DaemonSetSpec{Selector: selector, Template: template, MinReadySeconds: given.MinReadySeconds}
		err = decode(given.UpdateStrategy, &spec.UpdateStrategy)
		objects = append(objects, &appsv1.DaemonSet{ObjectMeta: meta, Spec: spec})
	case "Job":
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		spec := batchv1.JobSpec{Parallelism: replicas, Completions: replicas, BackoffLimit: ptr.To[int32](math.MaxInt32), Template: template}
		if w.RunTime == 0 {
			// The work never ends: a pod that exits on SIGTERM counts as one of many completions.
			spec.Completions = ptr.To[int32](math.MaxInt32)
		}
		objects = append(objects, &batchv1.Job{ObjectMeta: meta, Spec: spec})
	case "Pod":
		for i := range w.Replicas {
			pod := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: *template.Spec.DeepCopy()}
			pod.Name, pod.Namespace = fmt.Sprintf("%s-%d", w.Name, i), w.Namespace
			objects = append(objects, pod)
		}
	}
	if w.PDB != nil {
		objects = append(objects, &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: selector, MinAvailable: amount(w.PDB.MinAvailable), MaxUnavailable: amount(w.PDB.MaxUnavailable),
		}})
	}
	if w.Service != nil {
		// Only its endpoints matter, so it needs no address and no port. Its name must begin with a letter.
		objects = append(objects, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: "to-" + w.Name, Namespace: w.Namespace, Labels: ownLabel(w)},
			Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: ownLabel(w)},
		})
	}
	return objects, err
}

func ownLabel(w scenario.Workload) map[string]string {
	return map[string]string{cluster.WorkloadLabel: w.Name}
}

func claim(w scenario.Workload, name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: w.Namespace, Labels: ownLabel(w)},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, StorageClassName: new(cluster.VolumeDriver),
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}
}

func amount(a scenario.Amount) *intstr.IntOrString {
	if a == "" {
		return nil
	}
	return ptr.To(intstr.Parse(string(a)))
}
