package cloud_test

import (
	"testing"

	"github.com/drainlab/drainlab/mocks/cloud"
)

func TestZoneIDsFollowAWSsAbbreviations(t *testing.T) {
	for zone, id := range map[string]string{
		"us-east-1a": "use1-az1", "eu-central-1b": "euc1-az2", "ap-southeast-2c": "apse2-az3", "ap-northeast-1d": "apne1-az4", "us-gov-west-1a": "usgw1-az1",
	} {
		if cloud.ZoneID(zone) != id || cloud.ZoneOfID(id) != zone {
			t.Errorf("%s has the id %s, and %s is of %s", zone, cloud.ZoneID(zone), id, cloud.ZoneOfID(id))
		}
	}
}
