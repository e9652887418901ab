package mocks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drainlab/drainlab/mocks/cloud"
)

func (w *world) describe(input ec2.DescribeInstancesInput) ([]types.Instance, error) {
	out, err := w.ec2.DescribeInstances(w.ctx, &input)
	if err != nil {
		return nil, err
	}
	equal(w.t, "next token", out.NextToken, nil)
	var instances []types.Instance
	for _, reservation := range out.Reservations {
		instances = append(instances, reservation.Instances...)
	}
	return instances, nil
}

func byID(ids ...string) ec2.DescribeInstancesInput {
	return ec2.DescribeInstancesInput{InstanceIds: ids}
}

func byFilter(name string, values ...string) ec2.DescribeInstancesInput {
	return ec2.DescribeInstancesInput{Filters: []types.Filter{{Name: &name, Values: values}}, NextToken: new("")}
}

func TestEC2SendsEveryElementThatTheHandlerDereferences(t *testing.T) {
	w := newWorld(t)
	inst := w.launch("a", tagged("<managed>", ""))
	summary := func() string {
		instances, err := w.describe(byID(inst.ID))
		w.must(err)
		got := instances[0]
		parts := []string{*got.InstanceId, string(got.State.Name), fmt.Sprint(*got.State.Code), *got.PrivateDnsName,
			*got.Placement.AvailabilityZone, string(got.InstanceType), string(got.InstanceLifecycle)}
		for _, tag := range got.Tags {
			parts = append(parts, *tag.Key+"="+*tag.Value)
		}
		return strings.Join(parts, ",")
	}
	const rest = ",us-east-1a,m5.large,spot,<managed>=,aws:autoscaling:groupName=spot"
	equal(t, "running", summary(), inst.ID+",running,16,"+inst.PrivateDNS+rest)
	w.wantCalls("call ec2:DescribeInstances on a by handler status 200: " + inst.ID)
	w.must(w.cloud.ChangeState("a", cloud.ShuttingDown, 0))
	equal(t, "terminated", summary(), inst.ID+",terminated,48,"+rest)
}

func TestEC2FiltersAThousandInstances(t *testing.T) {
	w := newWorld(t)
	for i := range 1000 {
		w.launch(fmt.Sprint("spot-", i), tagged("team", fmt.Sprint(i%4)))
	}
	alone := w.launch("alone", standalone)
	w.must(w.cloud.ChangeState("spot-7", cloud.Stopping, 0))
	for want, input := range map[int]ec2.DescribeInstancesInput{
		1001: {},
		1000: byFilter("tag-key", "team"),
		500:  byFilter("tag:team", "0", "3"),
		2:    byID(alone.ID, w.cloud.Instances()[0].ID),
		1:    byFilter("instance-state-name", "stopped"),
		0:    byFilter("instance-id", "i-12345678"),
	} {
		instances, err := w.describe(input)
		w.must(err)
		equal(t, "instances", len(instances), want)
	}
}

func TestEC2RefusesBadRequests(t *testing.T) {
	w := newWorld(t)
	inst := w.launch("a")
	equal(t, "unknown id", code(errorOf(w.describe(byID(inst.ID, "i-12345678")))), "InvalidInstanceID.NotFound")
	equal(t, "malformed id", code(errorOf(w.describe(byID("a")))), "InvalidInstanceID.Malformed")
	equal(t, "unknown filter", code(errorOf(w.describe(byFilter("shape", "round")))), "InvalidParameterValue")
	equal(t, "other action", code(errorOf(w.ec2.DescribeVpcs(w.ctx, &ec2.DescribeVpcsInput{}))), "InvalidAction")
	w.wantCalls(
		"call ec2:DescribeInstances InvalidInstanceID.NotFound by handler status 400: "+inst.ID+" i-12345678",
		"call ec2:DescribeInstances InvalidInstanceID.Malformed by handler status 400: a",
		"call ec2:DescribeInstances InvalidParameterValue by handler status 400: shape=round",
		"call ec2:other InvalidAction by handler status 400: DescribeVpcs")
}
