package kind

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
)

var (
	//go:embed scripts/start-control-plane.sh
	startScript string
	//go:embed scripts/settle-control-plane.sh
	settleScript string
	//go:embed scripts/watch-control-plane.sh
	watchScript string
)

// controlPlane is a control plane with no Node of its own.
type controlPlane struct {
	// name is its kind cluster's.
	name     string
	config   *rest.Config
	client   kubernetes.Interface
	kubelets *kubeletIssuer
	// pristine is what it held when it was new.
	pristine inventory
	// alive ends, with a cause, when one of its processes does.
	alive context.Context
}

func (p *provider) newControlPlane(ctx context.Context) ([]*controlPlane, error) {
	p.progress("starting a kind control plane")
	name, made, err := p.containers.create(ctx, 1)
	if err != nil {
		return nil, err
	}
	started, err := p.startControlPlane(ctx, name, made[0])
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start a kind control plane: %w", err), p.containers.delete(name))
	}
	return []*controlPlane{started}, nil
}

func (p *provider) startControlPlane(ctx context.Context, name string, node nodes.Node) (*controlPlane, error) {
	ctx, cancel := context.WithTimeout(ctx, setUpTimeout)
	defer cancel()
	if err := p.awaitBoot(ctx, node); err != nil {
		return nil, err
	}
	if _, err := shell(ctx, node, nil, startScript); err != nil {
		return nil, fmt.Errorf("kubeadm: %w", err)
	}
	kubeconfig, err := p.engine.kind().KubeConfig(name, false)
	if err != nil {
		return nil, explain(err)
	}
	pl := &controlPlane{name: name}
	if pl.config, err = clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig)); err != nil {
		return nil, err
	}
	pl.config.QPS = -1
	pl.config.WarningHandler = rest.NoWarnings{}
	if pl.client, err = kubernetes.NewForConfig(pl.config); err != nil {
		return nil, err
	}
	ip, _, err := node.IP()
	if err != nil {
		return nil, explain(err)
	}
	if pl.kubelets, err = newKubeletIssuer(ctx, node, "https://"+net.JoinHostPort(ip, "6443")); err != nil {
		return nil, err
	}
	_, err = pl.client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(ctx, p.callbacks.webhook, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	if err := pl.awaitControllers(ctx); err != nil {
		return nil, fmt.Errorf("wait for the controllers: %w", err)
	}
	if pl.pristine, err = settledInventory(ctx, pl.config); err != nil {
		return nil, err
	}
	if _, err := shell(ctx, node, nil, settleScript); err != nil {
		return nil, fmt.Errorf("wait for the scheduler: %w", err)
	}
	pl.alive = watchControlPlane(node)
	return pl, nil
}

// awaitControllers waits for the first thing that they make once all of them have started.
func (pl *controlPlane) awaitControllers(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		_, err := pl.client.CoreV1().ServiceAccounts(corev1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err == nil, nil
	})
}

func watchControlPlane(node nodes.Node) context.Context {
	alive, died := context.WithCancelCause(context.Background())
	go func() {
		_, err := shell(alive, node, nil, watchScript)
		died(fmt.Errorf("kind's control plane stopped: %w", err))
	}()
	return alive
}
