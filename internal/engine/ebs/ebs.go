// Package ebs plays EBS and its CSI driver: it makes a volume in the zone of a claim's first pod, and attaches and
// detaches it when asked. What to ask, and when, is up to Kubernetes's own controllers.
package ebs

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
)

// AWS promises no times for these.
const (
	attachTime = 3 * time.Second
	detachTime = 7 * time.Second
)

const (
	finalizer = "external-attacher/ebs-csi-aws-com"
	// selectedNode is where the scheduler says that a claim's pod will run.
	selectedNode = "volume.kubernetes.io/selected-node"
)

// Driver serves one cluster.
type Driver struct {
	Client   kubernetes.Interface
	Recorder *history.Recorder
	// ShortName gives the scenario's name for a node.
	ShortName func(node string) string
	Fail      func(error)

	// begun holds each piece of work, since a watch shows an object many times.
	begun sync.Map
}

// Start installs the driver and its storage class, which has the driver's name. It serves until ctx ends.
func (d *Driver) Start(ctx context.Context) error {
	meta, storage := metav1.ObjectMeta{Name: cluster.VolumeDriver}, d.Client.StorageV1()
	_, noDriver := storage.CSIDrivers().Create(ctx, &storagev1.CSIDriver{ObjectMeta: meta}, metav1.CreateOptions{})
	_, noClass := storage.StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta: meta, Provisioner: cluster.VolumeDriver, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, metav1.CreateOptions{})
	cluster.Follow(ctx, d.Client, "persistentvolumeclaims", func(claim *corev1.PersistentVolumeClaim, gone bool) {
		if !gone && claim.Annotations[selectedNode] != "" {
			d.once("make "+string(claim.UID), func() error { return d.provision(ctx, claim) })
		}
	})
	cluster.FollowIn(ctx, storage.RESTClient(), "volumeattachments", func(a *storagev1.VolumeAttachment, gone bool) {
		if !gone && a.DeletionTimestamp == nil {
			d.once("attach "+string(a.UID), func() error { return d.attach(ctx, a) })
		} else if !gone {
			d.once("detach "+string(a.UID), func() error { return d.detach(ctx, a) })
		}
	})
	return errors.Join(noDriver, noClass)
}

func (d *Driver) once(work string, do func() error) {
	if _, begun := d.begun.LoadOrStore(work, true); !begun {
		go func() {
			if err := cluster.IgnoreGone(do()); err != nil {
				d.Fail(err)
			}
		}()
	}
}

func (d *Driver) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	node, err := d.Client.CoreV1().Nodes().Get(ctx, claim.Annotations[selectedNode], metav1.GetOptions{})
	if err != nil {
		return err
	}
	name := "pvc-" + string(claim.UID)
	inZone := corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Labels[corev1.LabelTopologyZone]}}
	_, err = d.Client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: claim.Labels, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": cluster.VolumeDriver}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: cluster.VolumeDriver,
			ClaimRef:               &corev1.ObjectReference{Kind: "PersistentVolumeClaim", APIVersion: "v1", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: cluster.VolumeDriver, VolumeHandle: name}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}},
			}},
		},
	}, metav1.CreateOptions{})
	return err
}

func (d *Driver) attach(ctx context.Context, a *storagev1.VolumeAttachment) error {
	if err := d.patch(ctx, a, `{"metadata":{"finalizers":["`+finalizer+`"]}}`); err != nil {
		return err
	}
	if err := d.take(ctx, a, attachTime, history.VolumeAttached); err != nil {
		return err
	}
	return d.patch(ctx, a, `{"status":{"attached":true}}`, "status")
}

func (d *Driver) detach(ctx context.Context, a *storagev1.VolumeAttachment) error {
	if err := d.take(ctx, a, detachTime, history.VolumeDetached); err != nil {
		return err
	}
	return d.patch(ctx, a, `{"metadata":{"finalizers":null}}`)
}

// take lets EBS take its time, and records what it has then done.
func (d *Driver) take(ctx context.Context, a *storagev1.VolumeAttachment, long time.Duration, done history.Kind) error {
	volume, err := d.Client.CoreV1().PersistentVolumes().Get(ctx, *a.Spec.Source.PersistentVolumeName, metav1.GetOptions{})
	if err == nil {
		err = clock.Sleep(ctx, long)
	}
	if err == nil {
		d.Recorder.Record(history.Event{Kind: done, Node: d.ShortName(a.Spec.NodeName), Workload: volume.Labels[cluster.WorkloadLabel], Name: volume.Spec.ClaimRef.Name})
	}
	return err
}

func (d *Driver) patch(ctx context.Context, a *storagev1.VolumeAttachment, patch string, subresource ...string) error {
	_, err := d.Client.StorageV1().VolumeAttachments().Patch(ctx, a.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	return err
}
