package kubelet

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drainlab/drainlab/internal/cluster"
)

// attachRetry is the pause between looks at whether a volume is attached.
const attachRetry = time.Second

// mount tells the attach-detach controller that the pod's volumes are in use, and waits until they are attached.
// A machine that dies never unmounts, which is what makes that controller wait six minutes.
func (w *worker) mount() (unmount func()) {
	m, client := w.machine, w.machine.kubelets.config.Client.CoreV1()
	var names []corev1.UniqueVolumeName
	for _, volume := range w.pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			m.kubelets.write(m.power, "claim "+source.ClaimName, func() error {
				claim, err := client.PersistentVolumeClaims(w.pod.Namespace).Get(m.power, source.ClaimName, metav1.GetOptions{})
				if err == nil {
					names = append(names, corev1.UniqueVolumeName("kubernetes.io/csi/"+cluster.VolumeDriver+"^"+claim.Spec.VolumeName))
				}
				return err
			})
		}
	}
	if names == nil {
		return func() {}
	}
	m.use(w.pod.UID, names)
	for !w.mustStop() {
		node, err := client.Nodes().Get(m.power, m.node.Name, metav1.GetOptions{})
		if err == nil && !slices.ContainsFunc(names, func(name corev1.UniqueVolumeName) bool {
			return !slices.ContainsFunc(node.Status.VolumesAttached, func(v corev1.AttachedVolume) bool { return v.Name == name })
		}) {
			break
		}
		w.waitUntil(nil, time.After(attachRetry), w.mustStop)
	}
	return func() { m.use(w.pod.UID, nil) }
}

// use reports the volumes of all the machine's pods, now that one of them has these.
func (m *machine) use(pod types.UID, names []corev1.UniqueVolumeName) {
	m.mounting.Lock()
	defer m.mounting.Unlock()
	m.mounts[pod] = names
	all := slices.Concat(slices.Collect(maps.Values(m.mounts))...)
	slices.Sort(all)
	inUse, _ := json.Marshal(slices.Compact(all)) // It is a list of texts.
	m.kubelets.write(m.power, "node "+m.node.Name, func() error {
		_, err := m.kubelets.config.Client.CoreV1().Nodes().PatchStatus(m.power, m.node.Name, fmt.Appendf(nil, `{"status":{"volumesInUse":%s}}`, inUse))
		return err
	})
}
