package nodepool

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/drainlab/drainlab/internal/fleet/catalogue"
)

// Class is what drainlab uses of an EC2NodeClass, an AWSNodeTemplate or a Provisioner's own provider.
type Class struct {
	Name   string
	Family string
	// AMI is the id that the class pins, or else one made up from what it selects.
	AMI  string
	Tags map[string]string
}

// DefaultClass selects no particular image.
func DefaultClass(name string, tags map[string]string) Class {
	return Class{Name: name, AMI: selectedAMI("", nil), Tags: tags}
}

// Hash differs between classes whose instances would differ. A node that was launched with another has drifted.
func (c Class) Hash() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", c.Family, c.AMI, c.Tags)))
}

// readClass passes over subnets, roles, disks and the rest, which decide nothing here.
func readClass(name string, spec value) Class {
	family := spec.get("amiFamily").oneOf("AL2", "AL2023", "Bottlerocket", "Ubuntu", "Custom", "Windows2019", "Windows2022", "Windows2025")
	if strings.HasPrefix(family, "Windows") {
		spec.get("amiFamily").fail("drainlab runs only Linux nodes")
	}
	terms, oldSelector := spec.get("amiSelectorTerms"), spec.get("amiSelector")
	pinned, _, _ := strings.Cut(cmp.Or(oldSelector.get("aws-ids").text(), oldSelector.get("aws::ids").text()), ",")
	for _, term := range terms.items() {
		pinned = cmp.Or(pinned, term.only("alias", "id", "name", "owner", "ssmParameter", "tags").get("id").text())
	}
	selector := terms.raw
	if oldSelector.present() {
		selector = oldSelector.raw
	}
	return Class{Name: name, Family: family, AMI: cmp.Or(pinned, selectedAMI(family, selector)), Tags: spec.get("tags").textMap()}
}

func selectedAMI(family string, selector any) string {
	return catalogue.AMI(fmt.Sprintf("%s %v", family, selector))
}
