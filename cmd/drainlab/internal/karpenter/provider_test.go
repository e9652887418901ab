package karpenter

import (
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet/catalogue"
	host "github.com/drainlab/drainlab/internal/fleet/karpenter"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/mocks/cloud"
)

func instanceTypes(avoided ...cloud.Offering) []*cloudprovider.InstanceType {
	offers := host.Offers{Zones: cloud.ZonesWith(), LabelPrefix: catalogue.KarpenterPrefix, Avoided: avoided}
	for _, kind := range catalogue.Types(nil, nil) {
		offers.Types = append(offers.Types, kind.Name)
	}
	return newProvider(nil, nil).instanceTypes(offers)
}

func TestCheapestOfferingThatFitsAndIsAvailable(t *testing.T) {
	claim := &v1.NodeClaim{Spec: v1.NodeClaimSpec{
		Requirements: []v1.NodeSelectorRequirementWithMinValues{{Key: corev1.LabelArchStable, Operator: "In", Values: []string{"amd64"}}},
		Resources:    v1.ResourceRequirements{Requests: corev1.ResourceList{catalogue.GPU: resource.MustParse("1"), corev1.ResourceCPU: resource.MustParse("6")}},
	}}
	first := byPrice(instanceTypes(), claim)[0]
	second := byPrice(instanceTypes(first), claim)[0]
	want := cloud.Offering{InstanceType: "g4dn.2xlarge", Zone: "us-east-1a", CapacityType: "spot"}
	if first != want {
		t.Errorf("got %v, want %v", first, want)
	}
	if want.Zone = "us-east-1b"; second != want {
		t.Errorf("without %v, got %v", first, second)
	}
}

// Validation matches requirements by itself, to stay light. It must refuse no pool that the core can launch from.
func TestValidationAgreesWithTheCore(t *testing.T) {
	values := [][]string{
		{corev1.LabelArchStable, "amd64", "arm64"}, {corev1.LabelTopologyZone, "us-east-1a", "nowhere"},
		{v1.CapacityTypeLabelKey, "spot", "reserved"}, {corev1.LabelInstanceTypeStable, "m5.large", "g5g.xlarge"},
		{catalogue.KarpenterPrefix + "cpu", "2", "16"}, {catalogue.KarpenterPrefix + "generation", "3", "7"},
	}
	operators := []string{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Gte", "Lt", "Lte"}
	types, random, refused := instanceTypes(), rand.New(rand.NewPCG(1, 2)), 0
	const pools = 200
	for range pools {
		var claim v1.NodeClaim
		var written []any
		for _, i := range random.Perm(len(values))[:1+random.IntN(3)] {
			choices := operators
			if i < 4 {
				choices = operators[:4]
			}
			key, operator, value := values[i][0], choices[random.IntN(len(choices))], values[i][1+random.IntN(2)]
			written = append(written, scenario.Object{"key": key, "operator": operator, "values": []any{value}})
			claim.Spec.Requirements = append(claim.Spec.Requirements,
				v1.NodeSelectorRequirementWithMinValues{Key: key, Operator: corev1.NodeSelectorOperator(operator), Values: []string{value}})
		}
		_, problems := nodepool.Read(&scenario.Scenario{}, "", []scenario.Object{{
			"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": scenario.Object{"name": "pool"},
			"spec": scenario.Object{"template": scenario.Object{"spec": scenario.Object{"nodeClassRef": scenario.Object{"name": "a"}, "requirements": written}}},
		}})
		if launches := byPrice(types, &claim) != nil; launches != (len(problems) == 0) {
			t.Errorf("%v: the core launches: %t; problems: %v", written, launches, problems)
		} else if !launches {
			refused++
		}
	}
	if refused < pools/10 || refused > pools*9/10 {
		t.Errorf("%d of %d pools were refused, so one side is barely tested", refused, pools)
	}
}
