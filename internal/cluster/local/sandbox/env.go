package sandbox

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/fieldpath"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"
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
		case from.FieldRef != nil && from.FieldRef.FieldPath == "spec.nodeName":
			env[variable.Name] = b.pod.Spec.NodeName
		case from.FieldRef != nil:
			env[variable.Name], err = fieldpath.ExtractFieldPathAsString(b.pod, from.FieldRef.FieldPath)
		case from.SecretKeyRef != nil:
			env[variable.Name], err = b.secret(ctx, from.SecretKeyRef)
		default:
			err = errors.New("valueFrom takes only fieldRef and secretKeyRef")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", variable.Name, err)
		}
	}
	return env, nil
}

func (b box) secret(ctx context.Context, ref *corev1.SecretKeySelector) (string, error) {
	secret, err := b.client.CoreV1().Secrets(b.pod.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return "", notYet(err)
	}
	return string(secret.Data[ref.Key]), nil
}
