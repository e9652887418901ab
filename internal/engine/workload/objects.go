// Package workload turns a scenario's workloads into Kubernetes objects, and starts their pods where
// the scenario says.
package workload

import (
	"fmt"
	"math"
	"strings"
	"time"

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
	template, err := podTemplate(w)
	if err != nil {
		return nil, fmt.Errorf("workload %s: %w", w.Name, err)
	}
	meta := metav1.ObjectMeta{Name: w.Name, Namespace: w.Namespace}
	selector := &metav1.LabelSelector{MatchLabels: template.Labels}
	replicas := ptr.To(int32(w.Replicas))

	objects := []runtime.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: account, Namespace: w.Namespace}},
	}
	switch w.Kind {
	case "Deployment":
		objects = append(objects, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: template}})
	case "StatefulSet":
		objects = append(objects, &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: replicas, Selector: selector, Template: template, PodManagementPolicy: appsv1.ParallelPodManagement,
		}})
	case "DaemonSet":
		objects = append(objects, &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}})
	case "Job":
		// The Job's work never ends: a pod that exits on SIGTERM counts as one of its many completions.
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		objects = append(objects, &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{
			Parallelism: replicas, Completions: ptr.To[int32](math.MaxInt32), BackoffLimit: ptr.To[int32](math.MaxInt32), Template: template,
		}})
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
	return objects, nil
}

func amount(a scenario.Amount) *intstr.IntOrString {
	if a == "" {
		return nil
	}
	return ptr.To(intstr.Parse(string(a)))
}

func podTemplate(w scenario.Workload) (corev1.PodTemplateSpec, error) {
	labels := map[string]string{cluster.WorkloadLabel: w.Name}
	container, err := container(w)
	spec := corev1.PodSpec{
		Containers:                    []corev1.Container{container},
		NodeSelector:                  w.NodeSelector,
		PriorityClassName:             w.PriorityClass,
		ServiceAccountName:            account,
		AutomountServiceAccountToken:  ptr.To(false),
		EnableServiceLinks:            ptr.To(false),
		DNSPolicy:                     corev1.DNSDefault,
		TerminationGracePeriodSeconds: ptr.To(int64(w.GracePeriod / time.Second)),
	}
	for _, t := range w.Tolerations {
		operator := corev1.TolerationOperator(t.Operator)
		if operator == "" && t.Value == "" {
			operator = corev1.TolerationOpExists
		}
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: t.Key, Operator: operator, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	if w.OnePerNode {
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{LabelSelector: &metav1.LabelSelector{MatchLabels: labels}, TopologyKey: corev1.LabelHostname},
			},
		}}
	}
	if w.EmptyDir {
		spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
		spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	}
	if len(w.StartOn) > 0 {
		Gate(&spec)
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: w.Annotations}, Spec: spec}, err
}

func container(w scenario.Workload) (corev1.Container, error) {
	shutdown := time.Duration(w.Shutdown).String()
	if w.Shutdown == scenario.Never {
		shutdown = "never"
	}
	c := corev1.Container{
		Name: "workload", Image: cluster.WorkloadImage, ImagePullPolicy: corev1.PullNever,
		Env: []corev1.EnvVar{
			{Name: cluster.StartupEnv, Value: w.Startup.String()},
			{Name: cluster.ShutdownEnv, Value: shutdown},
			{Name: cluster.PodUIDEnv, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}}},
		},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}},
	}
	if w.Startup > 0 {
		c.ReadinessProbe = &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{cluster.WorkloadProgram, "ready"}}},
			PeriodSeconds: 1, TimeoutSeconds: 10,
		}
	}
	if w.PreStop > 0 {
		c.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{
			Exec: &corev1.ExecAction{Command: []string{cluster.WorkloadProgram, "sleep", w.PreStop.String()}},
		}}
	}
	for name, text := range w.Requests {
		quantity, err := resource.ParseQuantity(text)
		if err != nil {
			return c, err
		}
		c.Resources.Requests[corev1.ResourceName(name)] = quantity
		// Kubernetes refuses a request for an extended resource that has no limit.
		if strings.Contains(name, "/") {
			c.Resources.Limits[corev1.ResourceName(name)] = quantity
		}
	}
	return c, nil
}
