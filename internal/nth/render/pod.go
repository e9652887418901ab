package render

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
)

var (
	// runtimeAnnotation matches the annotations that the kubelet or the container runtime acts on.
	runtimeAnnotation = regexp.MustCompile(`(^|\.)(kubernetes\.io|k8s\.io|cri-o\.io|containerd\.io)/`)
	plainURLPath      = regexp.MustCompile(`^/?([\w.-]+/?)*$`)
)

// pod copies the fields that decide where the pod runs and how it stops. Objects adds the environment
// and the volumes.
func (r *renderer) pod(given givenWorkload) corev1.PodTemplateSpec {
	template := given.Spec.Template
	spec := template.Spec
	kept := corev1.PodSpec{
		Containers:                    []corev1.Container{r.container(given.container)},
		ServiceAccountName:            cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, "default"),
		AutomountServiceAccountToken:  new(false),
		NodeSelector:                  spec.NodeSelector,
		Affinity:                      spec.Affinity,
		Tolerations:                   spec.Tolerations,
		TopologySpreadConstraints:     spec.TopologySpreadConstraints,
		PriorityClassName:             spec.PriorityClassName,
		TerminationGracePeriodSeconds: spec.TerminationGracePeriodSeconds,
		HostNetwork:                   spec.HostNetwork,
		// Our clusters have no DNS of their own.
		DNSPolicy: corev1.DNSDefault,
	}
	if c := spec.SecurityContext; c != nil {
		kept.SecurityContext = &corev1.PodSecurityContext{RunAsUser: c.RunAsUser, RunAsGroup: c.RunAsGroup, RunAsNonRoot: c.RunAsNonRoot, FSGroup: c.FSGroup}
		r.dropFields("pod securityContext", *c, *kept.SecurityContext)
	}
	r.dropFields("pod", spec, kept, "volumes", "serviceAccount")

	meta := metav1.ObjectMeta{Labels: map[string]string{}, Annotations: map[string]string{}}
	maps.Copy(meta.Labels, template.Labels)
	meta.Labels[cluster.WorkloadLabel] = history.HandlerWorkload
	for _, key := range slices.Sorted(maps.Keys(template.Annotations)) {
		if runtimeAnnotation.MatchString(key) {
			r.drop("pod annotation %s", key)
		} else {
			meta.Annotations[key] = template.Annotations[key]
		}
	}
	return corev1.PodTemplateSpec{ObjectMeta: meta, Spec: kept}
}

func (r *renderer) container(given corev1.Container) corev1.Container {
	security := corev1.SecurityContext{AllowPrivilegeEscalation: new(false)}
	if c := given.SecurityContext; c != nil {
		security.RunAsUser, security.RunAsGroup, security.RunAsNonRoot = c.RunAsUser, c.RunAsGroup, c.RunAsNonRoot
		security.ReadOnlyRootFilesystem = c.ReadOnlyRootFilesystem
		r.dropFields("container securityContext", *c, security)
	}
	kept := corev1.Container{
		Name:            given.Name,
		Image:           cluster.HandlerImage,
		ImagePullPolicy: corev1.PullNever,
		Resources:       corev1.ResourceRequirements{Requests: given.Resources.Requests, Limits: given.Resources.Limits},
		SecurityContext: &security,
		LivenessProbe:   plainProbe(given.LivenessProbe),
		ReadinessProbe:  plainProbe(given.ReadinessProbe),
		StartupProbe:    plainProbe(given.StartupProbe),
	}
	for _, port := range given.Ports {
		kept.Ports = append(kept.Ports, corev1.ContainerPort{Name: port.Name, ContainerPort: port.ContainerPort, Protocol: port.Protocol})
	}
	r.dropFields("container", given, kept, "env", "envFrom", "command", "args", "volumeMounts")
	return kept
}

// plainProbe keeps only a GET of the pod's own address. Other probes run a program or name a host.
func plainProbe(given *corev1.Probe) *corev1.Probe {
	if given == nil || given.HTTPGet == nil || given.HTTPGet.Host != "" || !plainURLPath.MatchString(given.HTTPGet.Path) {
		return nil
	}
	get, kept := given.HTTPGet, *given
	kept.ProbeHandler = corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: get.Path, Port: get.Port, Scheme: get.Scheme}}
	return &kept
}

// dropFields lists the fields that are set in given and not in kept, which are structs of one API type.
// The fields in elsewhere are accounted for by other code.
func (r *renderer) dropFields(owner string, given, kept any, elsewhere ...string) {
	for f, value := range reflect.ValueOf(given).Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !value.IsZero() && reflect.ValueOf(kept).FieldByIndex(f.Index).IsZero() && !slices.Contains(elsewhere, name) {
			r.drop("%s %s", owner, name)
		}
	}
}

// mountOf finds the volume that puts a file in the container, and the file's name in that volume.
func mountOf(container corev1.Container, file string) (volume, name string, ok bool) {
	longest := 0
	for _, mount := range container.VolumeMounts {
		dir := path.Join("/", mount.MountPath)
		if rest, inside := strings.CutPrefix(path.Join("/", file)+"/", dir+"/"); inside && len(dir) > longest {
			volume, name, ok, longest = mount.Name, path.Join(mount.SubPath, rest), true, len(dir)
		}
	}
	return volume, name, ok
}

// dropVolumes lists the volumes other than those that hold the files, for which we make our own.
func (r *renderer) dropVolumes(given givenWorkload, files ...string) {
	replaced := map[string]bool{}
	for _, file := range files {
		volume, _, _ := mountOf(given.container, file)
		replaced[volume] = true
	}
	for _, volume := range given.Spec.Template.Spec.Volumes {
		if !replaced[volume.Name] {
			r.drop("volume %s", volume.Name)
		}
	}
}
