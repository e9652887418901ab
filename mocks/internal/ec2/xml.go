package ec2

import (
	"encoding/xml"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/mocks/cloud"
	"github.com/drainlab/drainlab/mocks/internal/wire"
)

type describeResponse struct {
	XMLName      xml.Name      `xml:"DescribeInstancesResponse"`
	RequestID    string        `xml:"requestId"`
	Reservations []reservation `xml:"reservationSet>item"`
}

type reservation struct {
	ID       string   `xml:"reservationId"`
	Owner    string   `xml:"ownerId"`
	Instance instance `xml:"instancesSet>item"`
}

// instance omits only what AWS omits: the handler crashes on an absent name, zone, type or tag value.
type instance struct {
	ID         string `xml:"instanceId"`
	StateCode  int    `xml:"instanceState>code"`
	State      string `xml:"instanceState>name"`
	PrivateDNS string `xml:"privateDnsName"`
	PrivateIP  string `xml:"privateIpAddress,omitempty"`
	Type       string `xml:"instanceType"`
	Lifecycle  string `xml:"instanceLifecycle,omitempty"`
	LaunchTime string `xml:"launchTime"`
	Zone       string `xml:"placement>availabilityZone"`
	Tags       []tag  `xml:"tagSet>item"`
}

type tag struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

var stateCodes = map[cloud.State]int{
	cloud.Pending: 0, cloud.Running: 16, cloud.ShuttingDown: 32, cloud.Terminated: 48, cloud.Stopping: 64, cloud.Stopped: 80,
}

func description(instances []cloud.Instance) wire.Reply {
	return wire.XML(http.StatusOK, "", func(requestID string) describeResponse {
		response := describeResponse{RequestID: requestID}
		for _, inst := range instances {
			id := "r-" + strings.TrimPrefix(inst.ID, "i-")
			response.Reservations = append(response.Reservations, reservation{id, cloud.Account, describeOne(inst)})
		}
		return response
	})
}

func describeOne(inst cloud.Instance) instance {
	described := instance{
		ID: inst.ID, StateCode: stateCodes[inst.State], State: string(inst.State), Type: inst.Type, Zone: inst.Zone,
		LaunchTime: inst.LaunchTime.UTC().Format(time.RFC3339),
	}
	if inst.State != cloud.Terminated {
		described.PrivateDNS, described.PrivateIP = inst.PrivateDNS, inst.PrivateIP
	}
	if inst.CapacityType == cloud.Spot {
		described.Lifecycle = cloud.Spot
	}
	for _, key := range slices.Sorted(maps.Keys(inst.Tags)) {
		described.Tags = append(described.Tags, tag{key, inst.Tags[key]})
	}
	return described
}

type errorResponse struct {
	XMLName   xml.Name `xml:"Response"`
	Code      string   `xml:"Errors>Error>Code"`
	Message   string   `xml:"Errors>Error>Message"`
	RequestID string   `xml:"RequestID"`
}

func failure(e wire.Error) wire.Reply {
	return wire.XML(e.Status, e.Code, func(requestID string) errorResponse {
		return errorResponse{Code: e.Code, Message: e.Message, RequestID: requestID}
	})
}
