package controlplane

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
)

// forgetOwners clears the managed fields of the objects that change most, after which the API server stops
// tracking who set each of their fields. That tracking is half the cost of a write, and only server-side
// apply reads it, which nothing in a run uses on these.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/staging/src/k8s.io/apimachinery/pkg/util/managedfields/internal/skipnonapplied.go#L53
type forgetOwners struct{}

func (forgetOwners) Handles(operation admission.Operation) bool { return operation == admission.Create }

func (forgetOwners) Admit(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	switch request.GetResource().Group {
	case "", "apps", "batch", "policy", "coordination.k8s.io":
		if object, ok := request.GetObject().(metav1.Object); ok {
			object.SetManagedFields(nil)
		}
	}
	return nil
}
