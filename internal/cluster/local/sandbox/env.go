package sandbox

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/fieldpath"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"
	"k8s.io/utils/ptr"
)

// IP is the address of every node and pod.
const IP = "127.0.0.1"

// environment resolves the container's variables in order, so that each can refer to earlier ones.
func (b box) environment(ctx context.Context) (map[string]string, error) {
	if len(b.container.EnvFrom) > 0 {
		return nil, errors.New("envFrom is not supported")
	}
	env := map[string]string{}
	earlier := expansion.MappingFuncFor(env)
	for _, variable := range b.container.Env {
		var err error
		switch from := variable.ValueFrom; {
		case from == nil:
			env[variable.Name] = expansion.Expand(variable.Value, earlier)
		case from.FieldRef != nil:
			env[variable.Name], err = b.field(from.FieldRef)
		case from.SecretKeyRef != nil:
			err = b.setFromSecret(ctx, env, variable.Name, from.SecretKeyRef)
		default:
			err = errors.New("valueFrom takes only fieldRef and secretKeyRef")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", variable.Name, err)
		}
	}
	return env, nil
}

func (b box) field(ref *corev1.ObjectFieldSelector) (string, error) {
	switch ref.FieldPath {
	case "spec.nodeName":
		return b.pod.Spec.NodeName, nil
	case "spec.serviceAccountName":
		return b.pod.Spec.ServiceAccountName, nil
	case "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs":
		return IP, nil
	}
	return fieldpath.ExtractFieldPathAsString(b.pod, ref.FieldPath)
}

func (b box) setFromSecret(ctx context.Context, env map[string]string, name string, ref *corev1.SecretKeySelector) error {
	data, err := b.secret(ctx, ref.Name, ref.Optional)
	if err != nil {
		return err
	}
	if value, ok := data[ref.Key]; ok {
		env[name] = string(value)
	} else if !ptr.Deref(ref.Optional, false) {
		return notYet(fmt.Errorf("secret %q has no key %q", ref.Name, ref.Key))
	}
	return nil
}

func (b box) secret(ctx context.Context, name string, optional *bool) (map[string][]byte, error) {
	secret, err := b.client.CoreV1().Secrets(b.pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	return secret.Data, nil
}

// unlessOptional forgives the absence of an optional object.
func unlessOptional(err error, optional *bool) error {
	if apierrors.IsNotFound(err) && ptr.Deref(optional, false) {
		return nil
	}
	return notYet(err)
}
