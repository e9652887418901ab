package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/internal/cluster"
)

// files are a volume's contents by path. The empty path means that the volume is itself a file.
type files map[string][]byte

// mountVolumes supports only the kinds of volume that drainlab gives the handler's pod.
func (b box) mountVolumes(ctx context.Context) error {
	for _, mount := range b.container.VolumeMounts {
		if err := b.mount(ctx, mount); err != nil {
			return fmt.Errorf("volume %s: %w", mount.Name, err)
		}
	}
	return nil
}

func (b box) mount(ctx context.Context, mount corev1.VolumeMount) error {
	index := slices.IndexFunc(b.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
	if index < 0 || mount.SubPath != "" || mount.SubPathExpr != "" {
		return errors.New("only whole volumes of the pod can be mounted")
	}
	at, err := under(b.dir, mount.MountPath)
	if err != nil {
		return err
	}
	contents, err := b.volume(ctx, b.pod.Spec.Volumes[index].VolumeSource)
	if err != nil {
		return err
	}
	for name, content := range contents {
		path, err := under(at, name)
		if err != nil {
			return err
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func (b box) volume(ctx context.Context, v corev1.VolumeSource) (files, error) {
	switch {
	case v.HostPath != nil && v.HostPath.Path == cluster.UptimeFile:
		// The second field of /proc/uptime is idle time.
		return files{"": fmt.Appendf(nil, "%.2f 0.00\n", time.Since(b.booted).Seconds())}, nil
	case v.HostPath != nil:
		return nil, fmt.Errorf("the host path %q may not be mounted", v.HostPath.Path)
	case v.ConfigMap != nil:
		return b.configMapFiles(ctx, v.ConfigMap.Name, v.ConfigMap.Items)
	case v.Projected != nil:
		all := files{}
		for _, source := range v.Projected.Sources {
			some, err := b.projection(ctx, source)
			if err != nil {
				return nil, err
			}
			maps.Copy(all, some)
		}
		return all, nil
	}
	return nil, errors.New("its type is not supported")
}

func (b box) projection(ctx context.Context, p corev1.VolumeProjection) (files, error) {
	switch {
	case p.ServiceAccountToken != nil:
		return b.tokenFile(ctx, p.ServiceAccountToken)
	case p.ConfigMap != nil:
		return b.configMapFiles(ctx, p.ConfigMap.Name, p.ConfigMap.Items)
	}
	return nil, errors.New("one of its sources is not supported")
}

// tokenFile is never refreshed: the handler's pod asks for a token that outlasts any run.
func (b box) tokenFile(ctx context.Context, source *corev1.ServiceAccountTokenProjection) (files, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: source.ExpirationSeconds,
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: b.pod.Name, UID: b.pod.UID},
	}}
	accounts := b.client.CoreV1().ServiceAccounts(b.pod.Namespace)
	reply, err := accounts.CreateToken(ctx, b.pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return nil, notYet(err)
	}
	return files{source.Path: []byte(reply.Status.Token)}, nil
}

// configMapFiles places the keys that items name.
func (b box) configMapFiles(ctx context.Context, name string, items []corev1.KeyToPath) (files, error) {
	configMap, err := b.client.CoreV1().ConfigMaps(b.pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, notYet(err)
	}
	picked := files{}
	for _, item := range items {
		picked[item.Path] = []byte(configMap.Data[item.Key])
	}
	return picked, nil
}
