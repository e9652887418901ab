package fleet

import (
	"cmp"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet/catalogue"
)

// What EKS gives a managed group that does not say.
const (
	defaultManagedType = "t3.medium"
	defaultAMIType     = "AL2023_x86_64_STANDARD"
)

// customAMI is the amiType of a group whose launch template names the image.
const customAMI = "CUSTOM"

var amiTypes = []string{
	"AL2_x86_64", "AL2_x86_64_GPU", "AL2_ARM_64",
	"AL2023_x86_64_STANDARD", "AL2023_ARM_64_STANDARD", "AL2023_x86_64_NVIDIA", "AL2023_ARM_64_NVIDIA", "AL2023_x86_64_NEURON",
	"BOTTLEROCKET_x86_64", "BOTTLEROCKET_x86_64_FIPS", "BOTTLEROCKET_x86_64_NVIDIA", "BOTTLEROCKET_x86_64_NVIDIA_FIPS",
	"BOTTLEROCKET_ARM_64", "BOTTLEROCKET_ARM_64_FIPS", "BOTTLEROCKET_ARM_64_NVIDIA", "BOTTLEROCKET_ARM_64_NVIDIA_FIPS",
	customAMI,
}

// template is the part of a managed group that an update can change.
type template struct {
	instanceType, amiType string
	// launch is zero if the group has no launch template of its own.
	launch scenario.LaunchTemplate
}

func templateOf(g scenario.NodeGroup) template {
	t := template{instanceType: g.InstanceType, amiType: g.AMIType}
	if g.LaunchTemplate != nil {
		t.launch = *g.LaunchTemplate
	}
	return t
}

// updated keeps whatever the update leaves out.
func (t template) updated(update scenario.UpdateGroup) template {
	t.instanceType, t.amiType = cmp.Or(update.InstanceType, t.instanceType), cmp.Or(update.AMIType, t.amiType)
	if next := update.LaunchTemplate; next != nil {
		t.launch = scenario.LaunchTemplate{
			Version: next.Version, InstanceType: cmp.Or(next.InstanceType, t.launch.InstanceType), ImageID: cmp.Or(next.ImageID, t.launch.ImageID),
		}
	}
	return t
}

// replaces reports that a managed group cannot be updated from the one to the other:
// https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-eks-nodegroup.html
func (t template) replaces(before template) bool {
	return t.instanceType != before.instanceType || t.amiType != before.amiType
}

func (t template) hasLaunchTemplate() bool { return t.launch != scenario.LaunchTemplate{} }

func (t template) launchedType() string {
	return cmp.Or(t.instanceType, t.launch.InstanceType, defaultManagedType)
}

func (t template) image() string {
	return cmp.Or(t.launch.ImageID, catalogue.AMI(cmp.Or(t.amiType, defaultAMIType)))
}

func amiArch(amiType string) string {
	if strings.Contains(amiType, "_ARM_64") {
		return catalogue.Arm
	}
	return catalogue.X86
}

func amiHasGPUDriver(amiType string) bool {
	return strings.Contains(amiType, "_GPU") || strings.Contains(amiType, "_NVIDIA")
}
