package cloud

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/eventbridge"
)

// Auto Scaling's names for the two transitions.
const (
	Terminating = "autoscaling:EC2_INSTANCE_TERMINATING"
	Launching   = "autoscaling:EC2_INSTANCE_LAUNCHING"
)

const millisecondTime = "2006-01-02T15:04:05.000Z"

// fields is a flat JSON object.
type fields map[string]string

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

func encode(value fields) string {
	text, _ := json.Marshal(value) // Text always encodes.
	return string(text)
}

func eventBridgeBody[D fields | healthDetail](notice string, detail D, resources ...string) string {
	event := eventbridge.Of(notice, detail)
	event.Version, event.ID, event.Account, event.Region = "0", uuid.NewString(), Account, Region
	event.Time, event.Resources = time.Now().UTC().Format(time.RFC3339), resources
	return event.String()
}

// sendEC2 sends a notice that comes from EC2 itself.
func (c *Cloud) sendEC2(n notice, inst *instance, detail fields) {
	detail["instance-id"] = inst.ID
	c.send(n, eventBridgeBody(n.kind, detail, arn("ec2", "instance/"+inst.ID)))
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
	return eventBridgeBody(history.ScheduledMaintenance, detail, ids...)
}

func hookBody(act Action, via Via) string {
	transition, origin, destination := Terminating, "AutoScalingGroup", "EC2"
	if act.Kind == history.Launch {
		transition, origin, destination = Launching, destination, origin
	}
	return autoScalingBody(via, act.Kind, act.Group, fields{
		"LifecycleActionToken": act.Token, "LifecycleHookName": act.Hook, "EC2InstanceId": act.InstanceID,
		"LifecycleTransition": transition, "Origin": origin, "Destination": destination,
	})
}

func testBody(via Via) string {
	const group = "test"
	return autoScalingBody(via, history.Termination, group, fields{
		"Event": "autoscaling:TEST_NOTIFICATION", "AutoScalingGroupARN": groupARN(group),
	})
}

func autoScalingBody(via Via, notice, group string, detail fields) string {
	detail["AutoScalingGroupName"] = group
	if via != ViaDirect && via != ViaSNS {
		return eventBridgeBody(notice, detail, groupARN(group))
	}
	now := time.Now().UTC().Format(millisecondTime)
	detail["Service"], detail["Time"], detail["RequestId"], detail["AccountId"] = "AWS Auto Scaling", now, uuid.NewString(), Account
	if via == ViaDirect {
		return encode(detail)
	}
	return encode(fields{
		"Type": "Notification", "MessageId": uuid.NewString(), "TopicArn": arn("sns", "lifecycle"),
		"Subject": "Auto Scaling: " + history.KindOfNotice(notice).DetailType, "Message": encode(detail), "Timestamp": now,
	})
}

func arn(service, resource string) string {
	return strings.Join([]string{"arn:aws", service, Region, Account, resource}, ":")
}

func groupARN(group string) string {
	id := uuid.NewSHA1(uuid.Nil, []byte(group))
	return arn("autoscaling", "autoScalingGroup:"+id.String()+":autoScalingGroupName/"+group)
}
