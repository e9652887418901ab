package karpenter

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
)

var (
	pools  = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}
	claims = pools.GroupVersion().WithResource("nodeclaims")
	// The core needs an object for each node class. The kind that its module ships stands in for AWS's.
	classes = schema.GroupVersionResource{Group: "karpenter.kwok.sh", Version: "v1alpha1", Resource: "kwoknodeclasses"}
)

const classKind = "KWOKNodeClass"

type object struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            *nodepool.Spec    `json:"spec,omitempty"`
}

// Apply creates or replaces the resources once the core has started, and waits until the pools can launch.
func (k *Karpenter) Apply(ctx context.Context, resources nodepool.Resources) error {
	select {
	case <-k.started.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for _, class := range k.remember(resources) {
		// A changed annotation also has the core look for drift at once.
		metadata := metav1.ObjectMeta{Name: class.Name, Annotations: map[string]string{ClassHashAnnotation: class.Hash, ClassAMIsAnnotation: strings.Join(class.AMIs, " ")}}
		if err := k.apply(ctx, classes, classKind, object{Metadata: metadata}); err != nil {
			return err
		}
	}
	for _, pool := range resources.Pools {
		template := &pool.Spec.Template
		template.Spec.Class.Group, template.Spec.Class.Kind = classes.Group, classKind
		template.Metadata.Labels = labels.Merge(template.Metadata.Labels, labels.Set{cluster.GroupLabel: pool.Name})
		if pool.AutoMode {
			template.Metadata.Labels["eks.amazonaws.com/compute-type"] = "auto"
		}
		if err := k.apply(ctx, pools, "NodePool", object{Metadata: metav1.ObjectMeta{Name: pool.Name}, Spec: &pool.Spec}); err != nil {
			return err
		}
	}
	for _, pool := range resources.Pools {
		if err := k.awaitPool(ctx, pool.Name); err != nil {
			return fmt.Errorf("pool %s: %w", pool.Name, err)
		}
	}
	return nil
}

// remember keeps the resources for later launches. It returns their classes, and a default for each that is missing.
func (k *Karpenter) remember(resources nodepool.Resources) []nodepool.Class {
	k.mu.Lock()
	defer k.mu.Unlock()
	var changed []nodepool.Class
	add := func(class nodepool.Class) { k.classes[class.Name], changed = class, append(changed, class) }
	for _, class := range resources.Classes {
		add(class)
	}
	for _, pool := range resources.Pools {
		k.pools[pool.Name] = pool
		for _, kind := range pool.Types() {
			if !slices.Contains(k.types[pool.Name], kind.Name) {
				k.types[pool.Name] = append(k.types[pool.Name], kind.Name)
			}
		}
		if name := pool.Spec.Template.Spec.Class.Name; k.classes[name].Name == "" && pool.AutoMode {
			add(nodepool.DefaultClass(name, nil))
		} else if k.classes[name].Name == "" {
			add(nodepool.DefaultClass(name, k.config.DefaultTags))
		}
	}
	return changed
}

func (k *Karpenter) apply(ctx context.Context, resource schema.GroupVersionResource, kind string, o object) error {
	o.APIVersion, o.Kind = resource.GroupVersion().String(), kind
	body, err := json.Marshal(o)
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: "drainlab", Force: new(true)}
	_, err = k.objects.Resource(resource).Patch(ctx, o.Metadata.Name, types.ApplyPatchType, body, options)
	return err
}

// awaitPool saves the ten seconds for which the core puts off a pod that comes before any pool is ready.
func (k *Karpenter) awaitPool(ctx context.Context, name string) error {
	const patience = 2 * time.Minute
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		found, err := k.objects.Resource(pools).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		var pool struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, &pool); err != nil {
			return false, err
		}
		if valid := meta.FindStatusCondition(pool.Status.Conditions, "ValidationSucceeded"); valid != nil && valid.Status == metav1.ConditionFalse {
			return false, fmt.Errorf("the core refuses it: %s", valid.Message)
		}
		return meta.IsStatusConditionTrue(pool.Status.Conditions, "Ready"), nil
	})
}
