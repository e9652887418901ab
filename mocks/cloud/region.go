package cloud

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// DefaultRegion is where a cloud is if nothing names a zone.
const DefaultRegion = "us-east-1"

var (
	// zoneName also takes a Local Zone, such as us-west-2-lax-1a.
	zoneName = regexp.MustCompile(`^([a-z]{2,4}(?:-[a-z]+)+-\d)(?:-[a-z]+-\d)?[a-z]$`)
	zoneID   = regexp.MustCompile(`^([a-z]{2})(g?)([ns][ew]|[nsewc])(\d)-az([1-9])$`)

	abbreviate = strings.NewReplacer("-gov", "g", "-north", "n", "-south", "s", "-central", "c", "-east", "e", "-west", "w", "east", "e", "west", "w", "-", "")
	spellOut   = strings.NewReplacer("g", "gov-", "n", "north", "s", "south", "c", "central", "e", "east", "w", "west")
)

// RegionOf gives a zone's region, or "" if AWS names no zone like that.
func RegionOf(zone string) string {
	if parts := zoneName.FindStringSubmatch(zone); parts != nil {
		return parts[1]
	}
	return ""
}

// ZoneID gives an id such as euw1-az2. Each account maps letters to ids in its own way, and this one goes in order.
func ZoneID(zone string) string {
	return fmt.Sprintf("%s-az%d", abbreviate.Replace(RegionOf(zone)), zone[len(zone)-1]-'a'+1)
}

// ZoneOfID undoes ZoneID. It gives "" for what is no id.
func ZoneOfID(id string) string {
	parts := zoneID.FindStringSubmatch(id)
	if parts == nil {
		return ""
	}
	return fmt.Sprintf("%s-%s-%s%c", parts[1], spellOut.Replace(parts[2]+parts[3]), parts[4], 'a'+parts[5][0]-'1')
}

// ZonesWith lists zones a, b and c of the first zone's region, and those of the others that are in it.
func ZonesWith(named ...string) []string {
	region := cmp.Or(RegionOf(cmp.Or(named...)), DefaultRegion)
	zones := slices.DeleteFunc(slices.Clone(named), func(zone string) bool { return RegionOf(zone) != region })
	return slices.Compact(slices.Sorted(slices.Values(append(zones, region+"a", region+"b", region+"c"))))
}

// Zones lists the cloud's availability zones. Callers must not change the list.
func (c *Cloud) Zones() []string { return c.zones }

// Region is the region of those zones.
func (c *Cloud) Region() string { return RegionOf(c.zones[0]) }

// Domain ends the private DNS names of its instances.
func (c *Cloud) Domain() string {
	if c.Region() == DefaultRegion {
		return ".ec2.internal"
	}
	return "." + c.Region() + ".compute.internal"
}
