package render

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/api/validation/path"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/drainlab/drainlab/internal/nth/build"
)

const rbacGroup = "." + rbacv1.GroupName

// nameRule is what Kubernetes asks of a kind's names.
func nameRule(kind string) validation.ValidateNameFunc {
	if strings.Contains(kind, "Role") {
		return path.ValidatePathSegmentName
	}
	return validation.NameIsDNSSubdomain
}

// access returns the handler's service account as it was given, and the accounts, roles and bindings to
// create. The account is among them even if the install takes it for granted.
func (r *renderer) access(documents []document, w workload) (corev1.ServiceAccount, []runtime.Object) {
	handler := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: w.Pod.Spec.ServiceAccountName, Namespace: w.Meta.Namespace}
	var own corev1.ServiceAccount
	accounts := []runtime.Object{&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: handler.Name, Namespace: handler.Namespace}}}
	var roles, bindings []runtime.Object
	for _, d := range documents {
		if d.Kind != rbacv1.ServiceAccountKind && isBuiltIn(d.Metadata.Name) {
			r.problem(r.locate(d, "fullnameOverride"), "%s has a name that belongs to the cluster's own access rules", d)
		}
		var account corev1.ServiceAccount
		// These two have every field of their namespaced twins.
		var role rbacv1.ClusterRole
		var binding rbacv1.ClusterRoleBinding
		switch d.Kind {
		case rbacv1.ServiceAccountKind:
			r.decode(d, &account)
			if meta := r.namespaced(d, account.Namespace); meta.Name == handler.Name && meta.Namespace == handler.Namespace {
				own = account
			} else {
				accounts = append(accounts, &corev1.ServiceAccount{ObjectMeta: meta})
			}
		case "Role":
			r.decode(d, &role)
			roles = append(roles, &rbacv1.Role{ObjectMeta: r.namespaced(d, role.Namespace), Rules: role.Rules})
		case "ClusterRole":
			r.decode(d, &role)
			roles = append(roles, &rbacv1.ClusterRole{ObjectMeta: r.clusterScoped(d), Rules: role.Rules})
		case "RoleBinding":
			r.decode(d, &binding)
			meta := r.namespaced(d, binding.Namespace)
			subjects := r.subjects(d, binding.Subjects, meta.Namespace, handler)
			bindings = append(bindings, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: binding.RoleRef, Subjects: subjects})
		case "ClusterRoleBinding":
			r.decode(d, &binding)
			subjects := r.subjects(d, binding.Subjects, "", handler)
			bindings = append(bindings, &rbacv1.ClusterRoleBinding{ObjectMeta: r.clusterScoped(d), RoleRef: binding.RoleRef, Subjects: subjects})
		}
	}
	return own, slices.Concat(accounts, roles, bindings)
}

// isBuiltIn reports a name under which the cluster keeps rules of its own, some of them for anonymous users.
func isBuiltIn(name string) bool {
	return strings.HasPrefix(name, "system:") || strings.HasPrefix(name, "kubeadm:") ||
		slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, name)
}

// subjects lets a binding grant its role to the handler alone. One for system:anonymous would open the
// API server to every user of this machine.
func (r *renderer) subjects(d document, given []rbacv1.Subject, namespace string, handler rbacv1.Subject) []rbacv1.Subject {
	var kept []rbacv1.Subject
	for _, subject := range given {
		subject.Namespace = cmp.Or(subject.Namespace, namespace)
		if includes(subject, handler) {
			kept = []rbacv1.Subject{handler}
		} else {
			r.drop("subject %s %s of %s", subject.Kind, subject.Name, d)
		}
	}
	return kept
}

func includes(subject, account rbacv1.Subject) bool {
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		return subject.Name == account.Name && subject.Namespace == account.Namespace
	case rbacv1.UserKind:
		return subject.Name == "system:serviceaccount:"+account.Namespace+":"+account.Name
	case rbacv1.GroupKind:
		return slices.Contains([]string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + account.Namespace}, subject.Name)
	}
	return false
}

// wantsToken reports whether the pod as given would have credentials. If not, ours must not hide that.
func wantsToken(given givenWorkload, account corev1.ServiceAccount) bool {
	automount := cmp.Or(given.Spec.Template.Spec.AutomountServiceAccountToken, account.AutomountServiceAccountToken)
	_, _, mounted := mountOf(given.container, build.ServiceAccountDir+"/token")
	return automount == nil || *automount || mounted
}
