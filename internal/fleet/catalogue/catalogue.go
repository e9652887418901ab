// Package catalogue lists the EC2 instance types that drainlab can launch.
package catalogue

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/drainlab/drainlab/mocks/cloud"
)

// The architectures, as node labels spell them.
const (
	X86 = "amd64"
	Arm = "arm64"
)

// GPU is the resource that GPU types offer.
const GPU corev1.ResourceName = "nvidia.com/gpu"

// Type is an instance type.
type Type struct {
	Name string
	Arch string
	CPUs int
	GPUs int

	family    family
	size      string
	memoryMiB int
}

// family is what the sizes of one instance family share.
type family struct {
	name, maker string
	mibPerCPU   int
	// dollarsPerCPU is close to the hourly on-demand price. Karpenter needs only the order.
	dollarsPerCPU float64
	gpu           string
	sizes         []string
}

var cpusBySize = map[string]int{"medium": 2, "large": 2, "xlarge": 4, "2xlarge": 8, "4xlarge": 16}

var (
	burstable   = []string{"medium", "large", "xlarge", "2xlarge"}
	general     = []string{"large", "xlarge", "2xlarge", "4xlarge"}
	accelerated = []string{"xlarge", "2xlarge", "4xlarge"}
)

var families = []family{
	{"t3", "intel", 4096, 0.0416, "", burstable},
	{"t3a", "amd", 4096, 0.0376, "", burstable},
	{"t4g", "aws", 4096, 0.0336, "", burstable},
	{"c5", "intel", 2048, 0.0425, "", general},
	{"c5a", "amd", 2048, 0.0385, "", general},
	{"c6i", "intel", 2048, 0.0425, "", general},
	{"c7i", "intel", 2048, 0.0446, "", general},
	{"c6g", "aws", 2048, 0.034, "", general},
	{"c7g", "aws", 2048, 0.0363, "", general},
	{"m5", "intel", 4096, 0.048, "", general},
	{"m5a", "amd", 4096, 0.043, "", general},
	{"m6i", "intel", 4096, 0.048, "", general},
	{"m7i", "intel", 4096, 0.0504, "", general},
	{"m6g", "aws", 4096, 0.0385, "", general},
	{"m7g", "aws", 4096, 0.0408, "", general},
	{"r5", "intel", 8192, 0.063, "", general},
	{"r6i", "intel", 8192, 0.063, "", general},
	{"r6g", "aws", 8192, 0.0504, "", general},
	{"g4dn", "intel", 4096, 0.1315, "t4", accelerated},
	{"g5", "amd", 4096, 0.2515, "a10g", accelerated},
	{"g5g", "aws", 2048, 0.105, "t4g", accelerated},
}

// Types holds every type. Callers must not change it.
var Types = func() []Type {
	var all []Type
	for _, f := range families {
		for _, size := range f.sizes {
			t := Type{Name: f.name + "." + size, Arch: X86, CPUs: cpusBySize[size], family: f, size: size}
			t.memoryMiB = t.CPUs * f.mibPerCPU
			if size == "medium" {
				t.memoryMiB /= 2
			}
			if f.maker == "aws" {
				t.Arch = Arm
			}
			if f.gpu != "" {
				t.GPUs = 1
			}
			all = append(all, t)
		}
	}
	return all
}()

// Find looks a type up by its name.
func Find(name string) (Type, bool) {
	if i := slices.IndexFunc(Types, func(t Type) bool { return t.Name == name }); i >= 0 {
		return Types[i], true
	}
	return Type{}, false
}

// Names lists the types' names.
func Names() []string {
	names := make([]string, len(Types))
	for i, t := range Types {
		names[i] = t.Name
	}
	return names
}

// Price is the cost of an hour, in dollars.
func (t Type) Price(capacityType string) float64 {
	const spotShare = 0.35
	price := t.family.dollarsPerCPU * float64(t.memoryMiB) / float64(t.family.mibPerCPU)
	if capacityType == cloud.Spot {
		return price * spotShare
	}
	return price
}

// Capacity is what pods can have of the type. Nothing is reserved for the system.
func (t Type) Capacity() corev1.ResourceList {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewQuantity(int64(t.CPUs), resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(int64(t.memoryMiB)<<20, resource.BinarySI),
		corev1.ResourceEphemeralStorage: resource.MustParse("20Gi"),
		corev1.ResourcePods:             resource.MustParse("110"),
	}
	if t.GPUs > 0 {
		capacity[GPU] = *resource.NewQuantity(int64(t.GPUs), resource.DecimalSI)
	}
	return capacity
}

// Labels are those that every node of the type has, whoever launches it.
func (t Type) Labels() map[string]string {
	return map[string]string{
		corev1.LabelInstanceTypeStable: t.Name,
		corev1.LabelArchStable:         t.Arch,
		corev1.LabelOSStable:           "linux",
		corev1.LabelTopologyRegion:     cloud.Region,
	}
}

// KarpenterPrefix begins the labels with which Karpenter's AWS provider describes a type.
const KarpenterPrefix = "karpenter.k8s.aws/instance-"

// KarpenterLabels are Labels, and those that Karpenter's AWS provider adds.
func (t Type) KarpenterLabels() map[string]string {
	labels := t.Labels()
	add := func(key, value string) { labels[KarpenterPrefix+key] = value }
	add("category", t.family.name[:1])
	add("generation", t.family.name[1:2])
	add("family", t.family.name)
	add("size", t.size)
	add("cpu", strconv.Itoa(t.CPUs))
	add("cpu-manufacturer", t.family.maker)
	add("memory", strconv.Itoa(t.memoryMiB))
	add("hypervisor", "nitro")
	if t.GPUs > 0 {
		add("gpu-count", strconv.Itoa(t.GPUs))
		add("gpu-manufacturer", "nvidia")
		add("gpu-name", t.family.gpu)
	}
	return labels
}

// AMI makes up the id of the image that the description selects.
func AMI(description string) string {
	return fmt.Sprintf("ami-0%.8x", sha256.Sum256([]byte(description)))
}
