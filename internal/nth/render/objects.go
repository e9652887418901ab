package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/build"
)

// Endpoints is where one run's handler finds its world.
type Endpoints struct {
	// IMDS may hold NodeName, and AWS PodName.
	IMDS, AWS             string
	QueueURL              string
	Webhook, WebhookProxy string
	KubeHost, KubePort    string
	// KubeCA signs the certificate at KubeHost.
	KubeCA []byte
	// Isolated says that pods have a network of their own, so the handler's servers and probes may stay.
	Isolated bool
	// Metrics keeps the metrics server, if the install has it on, even where pods are not isolated.
	Metrics bool
}

// The kubelet puts each pod's true names in place of these, whatever the install does with its own variables.
const (
	NodeName = "$(" + trueNodeEnv + ")"
	PodName  = "$(" + truePodEnv + ")"
)

// What we add to the install.
const (
	// ownObject names our ConfigMap and our Secret.
	ownObject    = "drainlab-handler"
	caKey        = "ca.crt"
	webhookKey   = "webhookurl"
	templateFile = "/config/webhook-template"
	trueNodeEnv  = "DRAINLAB_NODE"
	truePodEnv   = "DRAINLAB_POD"
	// nowhere stands in for an endpoint that was left empty, for which the handler would use the real AWS.
	nowhere = "http://127.0.0.1:0"
)

// Objects returns fresh copies of what to create, in order; the last is the DaemonSet or Deployment.
// A namespace or a service account among them may exist already.
func (i *Install) Objects(e Endpoints) []runtime.Object {
	own := metav1.ObjectMeta{Name: ownObject, Namespace: i.Workload.Meta.Namespace}
	files := &corev1.ConfigMap{ObjectMeta: own, Data: map[string]string{caKey: string(e.KubeCA)}}
	if content := i.Env.Webhook.TemplateFile; content != nil {
		files.Data[path.Base(templateFile)] = *content
	}
	objects := append(slices.Clone(i.Support), files)
	if i.Env.Webhook.URLInSecret {
		objects = append(objects, &corev1.Secret{ObjectMeta: own, Data: map[string][]byte{webhookKey: []byte(e.Webhook)}})
	}
	objects = append(objects, i.Workload.object(i.pod(e)))
	return withKinds(objects)
}

// withKinds returns copies that name their kind.
func withKinds(objects []runtime.Object) (copies []runtime.Object) {
	for _, object := range objects {
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		utilruntime.Must(err) // Every type here is built into Kubernetes.
		object = object.DeepCopyObject()
		object.GetObjectKind().SetGroupVersionKind(kinds[0])
		copies = append(copies, object)
	}
	return copies
}

// objects are built-in objects that name their kind, and so can be read back from JSON.
type objects []runtime.Object

func (o *objects) UnmarshalJSON(text []byte) error {
	var list []json.RawMessage
	err := json.Unmarshal(text, &list)
	for _, raw := range list {
		object, decodeErr := runtime.Decode(scheme.Codecs.UniversalDeserializer(), raw)
		*o, err = append(*o, object), errors.Join(err, decodeErr)
	}
	return err
}

func (i *Install) pod(e Endpoints) corev1.PodTemplateSpec {
	pod := *i.Workload.Pod.DeepCopy()
	spec, container := &pod.Spec, &pod.Spec.Containers[0]
	container.Env = i.Env.variables(e)
	if !e.Isolated {
		container.Ports, container.LivenessProbe, container.ReadinessProbe, container.StartupProbe = nil, nil, nil, nil
	}
	if i.OwnNode {
		spec.NodeSelector = labels.Merge(spec.NodeSelector, labels.Set{cluster.GroupLabel: scenario.HandlerGroup})
		spec.Tolerations = append(spec.Tolerations,
			corev1.Toleration{Key: cluster.GroupLabel, Operator: corev1.TolerationOpEqual, Value: scenario.HandlerGroup})
	}
	mount := func(name, at string, source corev1.VolumeSource) {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: true})
	}
	mount("uptime", cluster.UptimeFile, corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: cluster.UptimeFile}})
	files := corev1.LocalObjectReference{Name: ownObject}
	if i.Workload.HasToken {
		// The usual volume holds the API server's authority, but the handler talks to the recording proxy.
		mount("service-account", build.ServiceAccountDir, corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
			Sources: []corev1.VolumeProjection{
				{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: new(tokenSeconds)}},
				{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: files, Items: onlyKey(caKey)}},
			},
		}})
	}
	if i.Env.Webhook.TemplateFile != nil {
		mount("webhook-template", path.Dir(templateFile), corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: files, Items: onlyKey(path.Base(templateFile))},
		})
	}
	return pod
}

// tokenSeconds outlasts any run, even one that skips time, so that no kubelet has to renew the token.
const tokenSeconds int64 = 20 * 365 * 24 * 60 * 60

func onlyKey(key string) []corev1.KeyToPath { return []corev1.KeyToPath{{Key: key, Path: key}} }

// variables is the container's whole environment. No name appears twice.
func (env environment) variables(e Endpoints) []corev1.EnvVar {
	values := map[string]string{}
	for name, value := range env.Values {
		values[name] = strings.ReplaceAll(value, "$", "$$")
	}
	maps.Copy(values, env.servers(e))
	maps.Copy(values, env.endpoints(e))
	fields := labels.Merge(env.Fields, labels.Set{trueNodeEnv: nodeNameField, truePodEnv: podNameField})

	// The fields come first, since a reference sees only the variables before it.
	var list []corev1.EnvVar
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		list = append(list, corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: fields[name]}}})
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, corev1.EnvVar{Name: name, Value: values[name]})
	}
	if env.Webhook.URLInSecret {
		key := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: ownObject}, Key: webhookKey}
		list = append(list, corev1.EnvVar{Name: nth.WebhookURLEnv, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: key}})
	}
	return list
}

// servers shuts the handler's servers, which listen on every interface, where that would be this machine's.
// A malformed setting stays, so that the handler dies of it as it would anywhere.
func (env environment) servers(e Endpoints) map[string]string {
	overrides := map[string]string{}
	if e.Isolated {
		return overrides
	}
	if env.isOn(nth.ProbesEnv) {
		overrides[nth.ProbesEnv] = "false"
	}
	// Left as it is even when off, so that a check can catch a server that should not be there.
	if e.Metrics {
		return overrides
	}
	if env.isOn(nth.MetricsEnv) {
		overrides[nth.MetricsEnv] = "false"
	}
	// From v1.20.0 to v1.22.1 the metrics server starts even when it is off. It only logs a failure to listen.
	if _, err := strconv.Atoi(cmp.Or(env.Values[nth.MetricsPortEnv], "0")); err == nil {
		overrides[nth.MetricsPortEnv] = "-1"
	}
	return overrides
}

// endpoints is set in both modes: up to v1.18.1, queue mode reads instance metadata too.
func (env environment) endpoints(e Endpoints) map[string]string {
	values := map[string]string{
		nth.MetadataURLEnv:          cmp.Or(e.IMDS, nowhere),
		nth.EndpointEnv:             cmp.Or(e.AWS, nowhere),
		nth.QueueURLEnv:             e.QueueURL,
		nth.RegionEnv:               "us-east-1",
		nth.KeyIDEnv:                "drainlab",
		nth.SecretKeyEnv:            "drainlab",
		"AWS_EC2_METADATA_DISABLED": "true",
		// Without these the SDK reads the files in the user's home, which it finds even with HOME unset.
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		nth.KubeHostEnv:               e.KubeHost,
		nth.KubePortEnv:               e.KubePort,
		nth.UptimeEnv:                 cluster.UptimeFile,
	}
	if env.Webhook.URL && !env.Webhook.URLInSecret {
		values[nth.WebhookURLEnv] = e.Webhook
	}
	if env.Webhook.Proxy {
		values[nth.WebhookProxyEnv] = e.WebhookProxy
	}
	if env.Webhook.TemplateFile != nil {
		values[nth.TemplateFileEnv] = templateFile
	}
	return values
}

// ClusterEnv tells a cluster which of the handler's variables it must check or adjust.
var ClusterEnv = cluster.HandlerEnv{
	URLs: []string{nth.MetadataURLEnv, nth.EndpointEnv}, APIServerHost: nth.KubeHostEnv, Paths: []string{nth.UptimeEnv, nth.TemplateFileEnv},
	MetricsPort: nth.MetricsPortEnv, DefaultMetricsPort: nth.DefaultMetricsPort,
}
