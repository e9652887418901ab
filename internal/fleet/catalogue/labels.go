package catalogue

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/mocks/cloud"
)

// The beginnings of the labels that describe a type: those of Karpenter's AWS provider, and those of EKS Auto Mode.
const (
	KarpenterPrefix = "karpenter.k8s.aws/instance-"
	AutoModePrefix  = "eks.amazonaws.com/instance-"
)

// ZoneIDLabel holds the id of a node's zone.
const ZoneIDLabel = "topology.k8s.aws/zone-id"

// Labels are those that every node of the type has, whoever launches it.
func (t Type) Labels() map[string]string {
	return map[string]string{corev1.LabelInstanceTypeStable: t.Name, corev1.LabelArchStable: t.Arch, corev1.LabelOSStable: "linux"}
}

// ZoneLabels are those that every node in the zone has.
func ZoneLabels(zone string) map[string]string {
	return map[string]string{corev1.LabelTopologyRegion: cloud.RegionOf(zone), corev1.LabelTopologyZone: zone, ZoneIDLabel: cloud.ZoneID(zone)}
}

// PoolLabels are Labels, and the provider's well-known ones. Speeds and disk sizes are rough.
// https://github.com/aws/karpenter-provider-aws/blob/v1.14.1/pkg/apis/v1/labels.go
func (t Type) PoolLabels(prefix string) map[string]string {
	labels := t.Labels()
	add := func(key, value string) { labels[prefix+key] = value }
	count := func(key string, value int) { add(key, strconv.Itoa(value)) }
	add("category", t.category)
	add("family", t.family)
	add("size", t.size)
	add("cpu-manufacturer", t.maker)
	add("tenancy", "default")
	add("capability-flex", strconv.FormatBool(t.suffix == "flex"))
	add("encryption-in-transit-supported", strconv.FormatBool(t.has("n") || t.generation > 6 || t.generation == 6 && t.maker != "aws"))
	count("generation", t.generation)
	count("cpu", t.CPUs)
	count("memory", t.memoryMiB)
	count("cpu-sustained-clock-speed-mhz", 3000)
	count("network-bandwidth", 390*t.CPUs)
	count("ebs-bandwidth", max(10000, 312*t.CPUs))
	old := t.generation < 5 && slices.Contains([]string{"c", "m", "r"}, t.category) || t.generation < 3 && t.category == "t" || t.family == "i3" || t.family == "p3"
	switch {
	case strings.HasPrefix(t.size, "metal"):
	case old:
		add("hypervisor", "xen")
	default:
		add("hypervisor", "nitro")
	}
	if t.has("d") || slices.Contains([]string{"i", "im", "is", "d", "g", "p"}, t.category) {
		count("local-nvme", 59*t.CPUs)
	}
	if t.GPUs > 0 {
		count("gpu-count", t.GPUs)
		add("gpu-manufacturer", "nvidia")
	}
	if card := gpus[t.family]; card.name != "" {
		add("gpu-name", card.name)
		count("gpu-memory", card.memoryMiB)
	}
	if t.isNeuron() {
		count("accelerator-count", max(1, t.CPUs/16))
		add("accelerator-manufacturer", "aws")
		add("accelerator-name", map[string]string{"inf": "inferentia", "trn": "trainium"}[t.category]+strings.TrimPrefix(strconv.Itoa(t.generation), "1"))
	}
	return labels
}
