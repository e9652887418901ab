package controlplane

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
)

var namespaces = []string{metav1.NamespaceDefault, metav1.NamespaceSystem, corev1.NamespaceNodeLease}

// bootstrap creates what every new cluster has. Of the built-in roles it takes only those that every
// account holds: the controllers act as the administrator, and the handler's chart brings its own role.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/registry/rbac/rest/storage_rbac.go#L162
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/registry/scheduling/rest/storage_scheduling.go#L106
func bootstrap(ctx context.Context, config *rest.Config) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	var errs []error
	note := func(_ metav1.Object, err error) { errs = append(errs, err) }
	var create metav1.CreateOptions
	for _, name := range namespaces {
		note(client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, create))
	}
	for _, class := range schedulingv1.SystemPriorityClasses() {
		note(client.SchedulingV1().PriorityClasses().Create(ctx, class, create))
	}
	held := map[string]bool{}
	for _, binding := range bootstrappolicy.ClusterRoleBindings() {
		if slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return s.Name == user.AllAuthenticated }) {
			held[binding.RoleRef.Name] = true
			note(client.RbacV1().ClusterRoleBindings().Create(ctx, &binding, create))
		}
	}
	for _, role := range bootstrappolicy.ClusterRoles() {
		if held[role.Name] {
			note(client.RbacV1().ClusterRoles().Create(ctx, &role, create))
		}
	}
	return errors.Join(errs...)
}
