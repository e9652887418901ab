package controlplane

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
)

func TestTheLabelIndexFindsWhatAScanFinds(t *testing.T) {
	plain := informers.NewSharedInformerFactory(nil, 0)
	indexed, err := withLabelIndex(plain)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 200 {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i), Namespace: fmt.Sprint("n", i%2), Labels: map[string]string{}}}
		for range 3 {
			pod.Labels[fmt.Sprint("k", random.IntN(3))] = fmt.Sprint(random.IntN(3))
		}
		if err := plain.Core().V1().Pods().Informer().GetStore().Add(pod); err != nil {
			t.Fatal(err)
		}
	}
	for _, text := range []string{"", "k0=1", "k0=1,k1=2", "k0!=1", "k0 in (1)", "k0 in (1,2),k2=0", "!k1,k2=2", "k1"} {
		selector, unread := labels.Parse(text)
		for _, namespace := range []string{"n0", corev1.NamespaceAll} {
			want, _ := plain.Core().V1().Pods().Lister().Pods(namespace).List(selector)
			got, err := indexed.Core().V1().Pods().Lister().Pods(namespace).List(selector)
			if unread != nil || err != nil || len(want) == 0 || !sets.New(got...).Equal(sets.New(want...)) {
				t.Errorf("%q in %q: got %d pods, want %d (%v)", text, namespace, len(got), len(want), err)
			}
		}
	}
}
