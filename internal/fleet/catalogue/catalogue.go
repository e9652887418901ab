// Package catalogue describes EC2 instance types. It works them out from their names, so it knows families that came after it:
// https://docs.aws.amazon.com/ec2/latest/instancetypes/instance-type-names.html
package catalogue

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/drainlab/drainlab/mocks/cloud"
)

// The architectures, as node labels spell them.
const (
	X86 = "amd64"
	Arm = "arm64"
)

// GPU is the resource that NVIDIA's types offer.
const GPU corev1.ResourceName = "nvidia.com/gpu"

// Type is an instance type.
type Type struct {
	Name string
	Arch string
	CPUs int
	GPUs int

	// options holds the letters after the generation, and suffix what follows a dash.
	family, category, options, suffix, size string
	generation, memoryMiB                   int
	// maker is that of its processor.
	maker string
}

// series is what the families of one category share. Karpenter needs only the order of the prices.
type series struct {
	mibPerCPU     int
	dollarsPerCPU float64
}

var categories = map[string]series{
	"a": {2048, 0.032}, "c": {2048, 0.0425}, "m": {4096, 0.048}, "r": {8192, 0.063}, "t": {4096, 0.0416}, "x": {16384, 0.1}, "z": {8192, 0.082},
	"d": {8192, 0.125}, "h": {4096, 0.06}, "i": {8192, 0.086}, "im": {4096, 0.09}, "is": {6144, 0.14}, "hpc": {4096, 0.06}, "f": {11264, 0.2},
	"g": {4096, 0.2}, "gr": {8192, 0.2}, "p": {10240, 0.5}, "inf": {4096, 0.19}, "trn": {4096, 0.17}, "dl": {8192, 0.14}, "vt": {2048, 0.055},
}

// gpu is the card of a family whose name does not tell it.
type gpu struct {
	name, cpuMaker string
	memoryMiB      int
	series
}

var gpus = map[string]gpu{
	"g4dn": {"t4", "intel", 16384, series{4096, 0.1}}, "g5": {"a10g", "amd", 22888, series{4096, 0.28}}, "g5g": {"t4g", "aws", 16384, series{2048, 0.131}},
	"g6": {"l4", "amd", 22888, series{4096, 0.22}}, "g6e": {"l40s", "amd", 45776, series{8192, 0.5}}, "gr6": {"l4", "amd", 22888, series{8192, 0.2}},
	"p3": {"v100", "intel", 16384, series{7808, 0.38}}, "p4d": {"a100", "intel", 40960, series{12288, 0.3}}, "p5": {"h100", "amd", 81920, series{10922, 0.5}},
}

var (
	typeName = regexp.MustCompile(`^(([a-z]+)([1-9])([a-z]{0,4})(?:-([a-z0-9]+))?)\.([a-z0-9-]+)$`)
	sizeName = regexp.MustCompile(`^(?:([1-9]\d{0,2})xlarge|metal-([1-9]\d{0,2})xl)$`)
	// smallSizes holds each size as a share of xlarge.
	smallSizes = map[string]float64{"nano": 1. / 32, "micro": 1. / 16, "small": 1. / 8, "medium": 1. / 4, "large": 1. / 2, "xlarge": 1, "metal": 24}
)

// Find describes the type of that name. It is not ok if AWS names no type like that.
func Find(name string) (t Type, ok bool) {
	parts := typeName.FindStringSubmatch(name)
	if parts == nil {
		return t, false
	}
	t = Type{Name: name, Arch: X86, family: parts[1], category: parts[2], generation: int(parts[3][0] - '0'), options: parts[4], suffix: parts[5], size: parts[6]}
	units := smallSizes[t.size]
	if multiple := sizeName.FindStringSubmatch(t.size); multiple != nil {
		units, _ = strconv.ParseFloat(multiple[1]+multiple[2], 64)
	}
	t.CPUs, t.memoryMiB = int(4*units), int(4*units*float64(t.series().mibPerCPU))
	switch t.category {
	case "t":
		t.CPUs = max(t.CPUs, 2)
	case "p":
		t.GPUs = max(1, min(8, t.CPUs/12))
	case "g", "gr":
		t.GPUs = cmp.Or(map[string]int{"12xlarge": 4, "24xlarge": 4, "48xlarge": 8, "metal": 8}[t.size], 1)
	}
	switch {
	case strings.HasPrefix(t.options, "g") || t.category == "a":
		t.maker, t.Arch = "aws", Arm
	case strings.HasPrefix(t.options, "a"):
		t.maker = "amd"
	default:
		t.maker = cmp.Or(gpus[t.family].cpuMaker, "intel")
	}
	return t, t.CPUs > 0 && units > 0 && categories[t.category] != series{}
}

func (t Type) series() series { return cmp.Or(gpus[t.family].series, categories[t.category]) }

// The families and sizes that a pool gets unless it names others.
const (
	usualFamilies = `t3 t3a t4g
		c5 c5a c5d c5n c6a c6g c6gd c6i c6id c6in c7a c7g c7gd c7i c7i-flex c8a c8g c8i
		m5 m5a m5d m5n m6a m6g m6gd m6i m6id m7a m7g m7gd m7i m7i-flex m8a m8g m8i
		r5 r5a r5d r6a r6g r6gd r6i r6id r7a r7g r7i r8g r8i
		i3 i4g i4i x2gd z1d g4dn g5 g5g g6 g6e p4d p5 inf2 trn1`
	usualSizes = "large xlarge 2xlarge 4xlarge 8xlarge 12xlarge 16xlarge"
)

var sizesOfCategory = map[string]string{
	"t": "medium large xlarge 2xlarge", "g": "xlarge 2xlarge 4xlarge 8xlarge 12xlarge 16xlarge", "p": "24xlarge 48xlarge",
	"inf": "xlarge 8xlarge 24xlarge", "trn": "2xlarge 32xlarge",
}

// Types lists the usual types, and those of the further families and sizes.
func Types(families, sizes []string) (all []Type) {
	seen := map[string]bool{}
	for _, family := range append(strings.Fields(usualFamilies), families...) {
		sample, _ := Find(family + ".large")
		for _, size := range append(strings.Fields(cmp.Or(sizesOfCategory[sample.category], usualSizes)), sizes...) {
			if t, ok := Find(family + "." + size); ok && !seen[t.Name] {
				all, seen[t.Name] = append(all, t), true
			}
		}
	}
	return all
}

// Price is roughly the cost of an hour, in dollars.
func (t Type) Price(capacityType string) float64 {
	price := t.series().dollarsPerCPU * float64(t.memoryMiB) / float64(t.series().mibPerCPU)
	for _, factor := range []struct {
		applies bool
		times   float64
	}{
		{t.maker == "aws", 0.8}, {t.maker == "amd" && t.generation < 7, 0.9}, {t.maker == "amd" && t.generation >= 7, 1.15},
		{t.generation > 6, 1 + 0.05*float64(t.generation-6)}, {t.has("d"), 1.13}, {t.has("n"), 1.2}, {t.suffix == "flex", 0.95},
		{capacityType == cloud.Spot, 0.35},
	} {
		if factor.applies {
			price *= factor.times
		}
	}
	return price
}

func (t Type) has(option string) bool { return strings.Contains(t.options, option) }

func (t Type) isNeuron() bool { return t.category == "inf" || t.category == "trn" }

// Capacity is what pods can have of the type. Nothing is reserved for the system.
func (t Type) Capacity() corev1.ResourceList {
	count := func(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              count(t.CPUs),
		corev1.ResourceMemory:           *resource.NewQuantity(int64(t.memoryMiB)<<20, resource.BinarySI),
		corev1.ResourceEphemeralStorage: resource.MustParse("20Gi"),
		corev1.ResourcePods:             count(110),
	}
	if t.GPUs > 0 {
		capacity[GPU] = count(t.GPUs)
	}
	if t.isNeuron() {
		capacity["aws.amazon.com/neuron"] = count(max(1, t.CPUs/16))
	}
	return capacity
}

// AMI makes up the id of the image that the description selects.
func AMI(description string) string {
	return fmt.Sprintf("ami-0%.8x", sha256.Sum256([]byte(description)))
}
