package workload

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
)

// podTemplate takes from the given one only what decides placement, and lays the workload's fields over it.
func podTemplate(w scenario.Workload, given corev1.PodTemplateSpec) (corev1.PodTemplateSpec, error) {
	container, err := container(w, requestsOf(given.Spec))
	spec := corev1.PodSpec{
		Containers:                    []corev1.Container{container},
		NodeSelector:                  labels.Merge(given.Spec.NodeSelector, w.NodeSelector),
		Affinity:                      given.Spec.Affinity,
		TopologySpreadConstraints:     given.Spec.TopologySpreadConstraints,
		Tolerations:                   given.Spec.Tolerations,
		PriorityClassName:             cmp.Or(w.PriorityClass, given.Spec.PriorityClassName),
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
		spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
		spec.Affinity.PodAntiAffinity = cmp.Or(spec.Affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
		required := &spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*required = append(*required, corev1.PodAffinityTerm{LabelSelector: &metav1.LabelSelector{MatchLabels: ownLabel(w)}, TopologyKey: corev1.LabelHostname})
	}
	if w.EmptyDir {
		spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
		spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	}
	mount := func(claim string) {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: fmt.Sprint("claim-", len(spec.Volumes)), VolumeSource: source})
	}
	for _, volume := range given.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			mount(volume.PersistentVolumeClaim.ClaimName)
		}
	}
	if w.Volume && w.Kind != "StatefulSet" {
		mount(w.Name)
	}
	if len(w.StartOn) > 0 {
		Gate(&spec)
	}
	meta := metav1.ObjectMeta{Labels: labels.Merge(given.Labels, ownLabel(w)), Annotations: labels.Merge(given.Annotations, w.Annotations)}
	return corev1.PodTemplateSpec{ObjectMeta: meta, Spec: spec}, err
}

func container(w scenario.Workload, requests corev1.ResourceList) (corev1.Container, error) {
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
		Resources: corev1.ResourceRequirements{Requests: requests, Limits: corev1.ResourceList{}},
	}
	if w.RunTime > 0 {
		c.Env = append(c.Env, corev1.EnvVar{Name: cluster.RunTimeEnv, Value: w.RunTime.String()})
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
		requests[corev1.ResourceName(name)] = quantity
	}
	for name, quantity := range requests {
		// Kubernetes refuses a request for these that has no limit.
		if strings.Contains(string(name), "/") || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			c.Resources.Limits[name] = quantity
		}
	}
	return c, nil
}
