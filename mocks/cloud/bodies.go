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
	EndTime           string   `json:"endTime,omitempty"`
	EventDescription  []fields `json:"eventDescription"`
	AffectedEntities  []fields `json:"affectedEntities"`
}

func encode(value fields) string {
	text, _ := json.Marshal(value) // Text always encodes.
	return string(text)
}

func eventBridgeBody[D fields | healthDetail](c *Cloud, notice string, detail D, resources ...string) string {
	event := eventbridge.Of(notice, detail)
	event.Version, event.ID, event.Account, event.Region = "0", uuid.NewString(), Account, c.Region()
	event.Time, event.Resources = time.Now().UTC().Format(time.RFC3339), resources
	return event.String()
}

// sendEC2 sends a notice that comes from EC2 itself.
func (c *Cloud) sendEC2(n notice, inst *instance, detail fields) {
	detail["instance-id"] = inst.ID
	c.send(n, eventBridgeBody(c, n.kind, detail, c.arn("ec2", "instance/"+inst.ID)))
}

func (c *Cloud) healthBody(ids []string, kind maintenanceKind, opens, closes time.Time) string {
	detail := healthDetail{
		EventARN:          "arn:aws:health:" + c.Region() + "::event/EC2/" + kind.healthCode + "/" + uuid.NewString(),
		Service:           "EC2",
		EventTypeCode:     kind.healthCode,
		EventTypeCategory: "scheduledChange",
		StartTime:         opens.UTC().Format(http.TimeFormat),
		EventDescription:  []fields{{"language": "en_US", "latestDescription": kind.description}},
	}
	if !closes.IsZero() {
		detail.EndTime = closes.UTC().Format(http.TimeFormat)
	}
	for _, id := range ids {
		detail.AffectedEntities = append(detail.AffectedEntities, fields{"entityValue": id})
	}
	return eventBridgeBody(c, history.ScheduledMaintenance, detail, ids...)
}

func (c *Cloud) hookBody(act Action, via Via) string {
	transition, origin, destination := Terminating, "AutoScalingGroup", "EC2"
	if act.Kind == history.Launch {
		transition, origin, destination = Launching, destination, origin
	}
	return c.autoScalingBody(via, act.Kind, act.Group, fields{
		"LifecycleActionToken": act.Token, "LifecycleHookName": act.Hook, "EC2InstanceId": act.InstanceID,
		"LifecycleTransition": transition, "Origin": origin, "Destination": destination,
	})
}

func (c *Cloud) testBody(via Via) string {
	const group = "test"
	return c.autoScalingBody(via, history.Termination, group, fields{
		"Event": "autoscaling:TEST_NOTIFICATION", "AutoScalingGroupARN": c.groupARN(group),
	})
}

func (c *Cloud) autoScalingBody(via Via, notice, group string, detail fields) string {
	detail["AutoScalingGroupName"] = group
	if via != ViaDirect && via != ViaSNS {
		return eventBridgeBody(c, notice, detail, c.groupARN(group))
	}
	now := time.Now().UTC().Format(millisecondTime)
	detail["Service"], detail["Time"], detail["RequestId"], detail["AccountId"] = "AWS Auto Scaling", now, uuid.NewString(), Account
	if via == ViaDirect {
		return encode(detail)
	}
	return encode(fields{
		"Type": "Notification", "MessageId": uuid.NewString(), "TopicArn": c.arn("sns", "lifecycle"),
		"Subject": "Auto Scaling: " + history.KindOfNotice(notice).DetailType, "Message": encode(detail), "Timestamp": now,
	})
}

func (c *Cloud) arn(service, resource string) string {
	return strings.Join([]string{"arn:aws", service, c.Region(), Account, resource}, ":")
}

func (c *Cloud) groupARN(group string) string {
	id := uuid.NewSHA1(uuid.Nil, []byte(group))
	return c.arn("autoscaling", "autoScalingGroup:"+id.String()+":autoScalingGroupName/"+group)
}
