package nodepool

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet/catalogue"
)

// Class is what drainlab uses of a node class, an AWSNodeTemplate or a Provisioner's own provider.
// A node has drifted if it was launched with another Hash, or its image is not among AMIs:
// https://github.com/aws/karpenter-provider-aws/blob/v1.14.1/pkg/cloudprovider/drift.go
type Class struct {
	Name, Hash string
	// AMIs holds the ids that the class pins, and one made up for each other thing that it selects. New nodes get the first.
	AMIs []string
	Tags map[string]string
	// AL2023 is set unless it asks for another family of images.
	AL2023 bool
}

// DefaultClass selects no particular image.
func DefaultClass(name string, tags map[string]string) Class {
	class := readClass(name, value{})
	class.Tags = tags
	return class
}

// unhashed lists the fields that count only by what they select. Subnets and security groups are taken to stay the same.
var unhashed = []string{
	"amiFamily", "amiSelector", "amiSelectorTerms", "subnetSelector", "subnetSelectorTerms", "securityGroupSelector",
	"securityGroupSelectorTerms", "capacityReservationSelectorTerms", "ipPrefixCount",
}

func readClass(name string, spec value) Class {
	family := spec.get("amiFamily").oneOf("AL2", "AL2023", "Bottlerocket", "Ubuntu", "Custom", "Windows2019", "Windows2022", "Windows2025")
	if strings.HasPrefix(family, "Windows") {
		spec.get("amiFamily").fail("drainlab runs only Linux nodes")
	}
	class := Class{Name: name, Tags: spec.get("tags").textMap()}
	old := spec.get("amiSelector")
	class.AMIs = strings.FieldsFunc(cmp.Or(old.get("aws-ids").text(), old.get("aws::ids").text()), func(r rune) bool { return r == ',' })
	for _, term := range spec.get("amiSelectorTerms").items() {
		id := term.only("alias", "id", "name", "owner", "ssmParameter", "tags").get("id").text()
		class.AMIs = append(class.AMIs, cmp.Or(id, catalogue.AMI(fmt.Sprint(term.raw))))
		alias, _, _ := strings.Cut(term.get("alias").text(), "@")
		family = cmp.Or(family, alias)
	}
	if len(class.AMIs) == 0 {
		class.AMIs = []string{catalogue.AMI(fmt.Sprint(cmp.Or(family, "AL2023"), old.raw))}
	}
	class.AL2023 = strings.EqualFold(cmp.Or(family, "AL2023"), "AL2023")
	static := maps.Clone(as[scenario.Object](spec, "a mapping"))
	maps.DeleteFunc(static, func(key string, _ any) bool { return slices.Contains(unhashed, key) })
	class.Hash = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, static)))
	return class
}
