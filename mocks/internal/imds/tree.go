package imds

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aws/amazon-ec2-metadata-mock/pkg/config/defaults"
	"github.com/aws/amazon-ec2-metadata-mock/pkg/mock/dynamic/types"

	"github.com/drainlab/drainlab/mocks/cloud"
)

// tree is the part of the metadata that does not change: Amazon's mock's paths and sample values.
type tree struct {
	// keys holds that mock's name for each path.
	keys     map[string]string
	samples  map[string]string
	identity types.InstanceIdentityDocument
	listings map[string]string
}

const identityKey = "instance-identity-document"

// fixedItem is the item or the listing at the path, or "" if there is none.
func fixedItem(inst cloud.Instance, path string) string {
	t := loadTree()
	key, ok := t.keys[path]
	if !ok {
		return t.listings[path]
	}
	switch key {
	case "instance-id":
		return inst.ID
	case "instance-type":
		return inst.Type
	case "instance-life-cycle":
		return inst.CapacityType
	case "hostname", "local-hostname", "mac-local-hostname":
		return inst.PrivateDNS
	case "local-ipv4", "mac-local-ipv4s":
		return inst.PrivateIP
	case "placement-availability-zone":
		return inst.Zone
	case "placement-availability-zone-id":
		return cloud.ZoneID(inst.Zone)
	case "placement-region":
		return cloud.RegionOf(inst.Zone)
	case "mac-owner-id":
		return cloud.Account
	case identityKey:
		document := t.identity
		document.AccountId, document.Region, document.AvailabilityZone = cloud.Account, cloud.RegionOf(inst.Zone), inst.Zone
		document.InstanceId, document.InstanceType, document.PrivateIp = inst.ID, inst.Type, inst.PrivateIP
		document.PendingTime = timestamp(inst.LaunchTime)
		return encode(document)
	}
	return t.samples[key]
}

var loadTree = sync.OnceValue(func() tree {
	var sections map[string]struct {
		Paths  map[string]string
		Values map[string]json.RawMessage
	}
	must(json.Unmarshal(defaults.GetDefaultValues(), &sections))
	t := tree{keys: map[string]string{}, samples: map[string]string{}}
	for _, section := range sections {
		for key, path := range section.Paths {
			// EC2 shows no tags unless asked to, and the samples would contradict DescribeInstances.
			if !strings.HasPrefix(path, metaData+"tags/") {
				t.keys[path] = key
			}
		}
		for key, value := range section.Values {
			// A string is served bare, and an object as JSON.
			sample := string(value)
			if value[0] == '"' {
				must(json.Unmarshal(value, &sample))
			}
			t.samples[key] = sample
		}
	}
	must(json.Unmarshal([]byte(t.samples[identityKey]), &t.identity))
	userData, err := base64.StdEncoding.DecodeString(t.samples["userdata"])
	must(err)
	t.samples["userdata"] = string(userData)
	t.listings = listFolders(slices.AppendSeq(slices.Collect(maps.Keys(t.keys)), maps.Keys(signals)))
	return t
})

// must is for data that is compiled in, so that any test of the package would catch the error.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// listFolders gives each folder its children, one to a line.
func listFolders(paths []string) map[string]string {
	children := map[string][]string{}
	for _, path := range paths {
		parts := strings.Split(path, "/")
		for depth := 1; depth < len(parts); depth++ {
			folder, child := strings.Join(parts[:depth], "/"), parts[depth]
			// IMDS marks a folder with a slash, except in the top two levels.
			if depth > 2 && depth < len(parts)-1 {
				child += "/"
			}
			children[folder] = append(children[folder], child)
		}
	}
	listings := map[string]string{}
	for folder, names := range children {
		slices.Sort(names)
		listings[folder] = strings.Join(slices.Compact(names), "\n")
	}
	return listings
}
