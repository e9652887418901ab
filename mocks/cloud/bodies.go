package cloud

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/drainlab/drainlab/harness/history"
)

// Auto Scaling's names for the two transitions.
const (
	Terminating = "autoscaling:EC2_INSTANCE_TERMINATING"
	Launching   = "autoscaling:EC2_INSTANCE_LAUNCHING"
)

const (
	terminateDetailType = "EC2 Instance-terminate Lifecycle Action"
	launchDetailType    = "EC2 Instance-launch Lifecycle Action"
	millisecondTime     = "2006-01-02T15:04:05.000Z"
)

// fields is a flat JSON object.
type fields map[string]string

type envelope struct {
	Version    string          `json:"version"`
	ID         string          `json:"id"`
	DetailType string          `json:"detail-type"`
	Source     string          `json:"source"`
	Account    string          `json:"account"`
	Time       string          `json:"time"`
	Region     string          `json:"region"`
	Resources  []string        `json:"resources"`
	Detail     json.RawMessage `json:"detail"`
}

type healthDetail struct {
	EventARN          string   `json:"eventArn"`
	Service           string   `json:"service"`
	EventTypeCode     string   `json:"eventTypeCode"`
	EventTypeCategory string   `json:"eventTypeCategory"`
	StartTime         string   `json:"startTime"`
	EndTime           string   `json:"endTime"`
	EventDescription  []fields `json:"eventDescription"`
	AffectedEntities  []fields `json:"affectedEntities"`
}

func encode[T fields | envelope | healthDetail](value T) string {
	text, _ := json.Marshal(value) // These types hold nothing that can fail to encode.
	return string(text)
}

func eventBridgeBody(source, detailType, detail string, resources ...string) string {
	return encode(envelope{
		Version: "0", ID: uuid.NewString(), DetailType: detailType, Source: source, Account: Account,
		Time: time.Now().UTC().Format(time.RFC3339), Region: Region, Resources: resources, Detail: json.RawMessage(detail),
	})
}

func ec2Body(inst Instance, detailType string, detail fields) string {
	detail["instance-id"] = inst.ID
	return eventBridgeBody("aws.ec2", detailType, encode(detail), arn("ec2", "instance/"+inst.ID))
}

func spotBody(inst Instance, action SpotAction) string {
	return ec2Body(inst, "EC2 Spot Instance Interruption Warning", fields{"instance-action": string(action)})
}

func rebalanceBody(inst Instance) string {
	return ec2Body(inst, "EC2 Instance Rebalance Recommendation", fields{})
}

func stateChangeBody(inst Instance) string {
	return ec2Body(inst, "EC2 Instance State-change Notification", fields{"state": string(inst.State)})
}

func healthBody(ids []string, kind maintenanceKind, opens time.Time) string {
	detail := healthDetail{
		EventARN:          "arn:aws:health:" + Region + "::event/EC2/" + kind.healthCode + "/" + uuid.NewString(),
		Service:           "EC2",
		EventTypeCode:     kind.healthCode,
		EventTypeCategory: "scheduledChange",
		StartTime:         opens.UTC().Format(http.TimeFormat),
		EndTime:           opens.Add(maintenanceWindow).UTC().Format(http.TimeFormat),
		EventDescription:  []fields{{"language": "en_US", "latestDescription": kind.description}},
	}
	for _, id := range ids {
		detail.AffectedEntities = append(detail.AffectedEntities, fields{"entityValue": id})
	}
	return eventBridgeBody("aws.health", "AWS Health Event", encode(detail), ids...)
}

func hookBody(act Action, via Via) string {
	detailType, transition, origin, destination := terminateDetailType, Terminating, "AutoScalingGroup", "EC2"
	if act.Kind == history.Launch {
		detailType, transition, origin, destination = launchDetailType, Launching, destination, origin
	}
	return autoScalingBody(via, detailType, act.Group, fields{
		"LifecycleActionToken": act.Token, "LifecycleHookName": act.Hook, "EC2InstanceId": act.InstanceID,
		"LifecycleTransition": transition, "Origin": origin, "Destination": destination,
	})
}

func testBody(via Via) string {
	const group = "test"
	return autoScalingBody(via, terminateDetailType, group, fields{
		"Event": "autoscaling:TEST_NOTIFICATION", "AutoScalingGroupARN": groupARN(group),
	})
}

func autoScalingBody(via Via, detailType, group string, detail fields) string {
	detail["AutoScalingGroupName"] = group
	if via != ViaDirect && via != ViaSNS {
		return eventBridgeBody("aws.autoscaling", detailType, encode(detail), groupARN(group))
	}
	now := time.Now().UTC().Format(millisecondTime)
	detail["Service"], detail["Time"], detail["RequestId"], detail["AccountId"] = "AWS Auto Scaling", now, uuid.NewString(), Account
	if via == ViaDirect {
		return encode(detail)
	}
	return encode(fields{
		"Type": "Notification", "MessageId": uuid.NewString(), "TopicArn": arn("sns", "lifecycle"),
		"Subject": "Auto Scaling: " + detailType, "Message": encode(detail), "Timestamp": now,
	})
}

func arn(service, resource string) string {
	return strings.Join([]string{"arn:aws", service, Region, Account, resource}, ":")
}

func groupARN(group string) string {
	id := uuid.NewSHA1(uuid.Nil, []byte(group))
	return arn("autoscaling", "autoScalingGroup:"+id.String()+":autoScalingGroupName/"+group)
}
