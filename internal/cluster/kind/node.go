package kind

import (
	"encoding/json"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/internal/cluster"
)

// kubeletUser, followed by its node's name, is who a kubelet is to the API server.
const kubeletUser = "system:node:"

// nodeObject is the Node that a kubelet on the real instance would register.
func nodeObject(node cluster.Node, podCIDR string) *corev1.Node {
	object := node.Object()
	object.Spec.PodCIDR = podCIDR
	return object
}

// pinWebhook sends kubelets' status reports through pinNode.
func pinWebhook(url string, ca []byte) *registrationv1.MutatingWebhookConfiguration {
	return &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "drainlab-instance-types"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:         "instance-types.drainlab.io",
			ClientConfig: registrationv1.WebhookClientConfig{URL: &url, CABundle: ca},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"nodes/status"}},
			}},
			MatchConditions: []registrationv1.MatchCondition{{
				Name: "from-a-kubelet", Expression: "request.userInfo.username.startsWith('" + kubeletUser + "')",
			}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
}

// pinNode is an admission webhook. A kubelet reports the size and architecture of the machine that it really
// runs on; this keeps those of the instance type, which the scheduler and the kubelet's own admission then use.
func pinNode(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var before, after corev1.Node
	if json.NewDecoder(r.Body).Decode(&review) != nil || review.Request == nil ||
		json.Unmarshal(review.Request.OldObject.Raw, &before) != nil || json.Unmarshal(review.Request.Object.Raw, &after) != nil {
		http.Error(w, "not a review of a Node", http.StatusBadRequest)
		return
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	operations := []operation{
		{"add", "/metadata/labels", before.Labels},
		{"add", "/status/capacity", before.Status.Capacity},
		{"add", "/status/allocatable", before.Status.Allocatable},
	}
	// The kubelet tries again every 10 s. Those reports must write nothing, or they would conflict with the
	// handler's updates far more often than a real node's do.
	if slices.EqualFunc(before.Status.Conditions, after.Status.Conditions, sameButForHeartbeat) {
		operations = append(operations, operation{"add", "/status/conditions", before.Status.Conditions})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	// If this fails the API server has gone, or refuses the report, which the kubelet repeats.
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{
		TypeMeta: review.TypeMeta,
		Response: &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, Patch: patch, PatchType: new(admissionv1.PatchTypeJSONPatch),
		},
	})
}

func sameButForHeartbeat(a, b corev1.NodeCondition) bool {
	a.LastHeartbeatTime = b.LastHeartbeatTime
	return equality.Semantic.DeepEqual(a, b)
}
