package imds

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/aws/amazon-ec2-metadata-mock/pkg/mock/dynamic/types"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
	"github.com/drainlab/drainlab/mocks/internal/wire"
)

const (
	metaData        = "/latest/meta-data/"
	spotPath        = metaData + "spot/instance-action"
	rebalancePath   = metaData + "events/recommendations/rebalance"
	maintenancePath = metaData + "events/maintenance/scheduled"
	lifecyclePath   = metaData + "autoscaling/target-lifecycle-state"

	maintenanceTime = "2 Jan 2006 15:04:05 GMT"
)

// polls names the calls that the handler repeats.
var polls = map[string]string{
	spotPath: "imds:spot", rebalancePath: "imds:rebalance", maintenancePath: "imds:maintenance", lifecyclePath: "imds:lifecycle",
}

func isEmpty(reply wire.Reply) bool {
	body := string(reply.Body)
	return reply.Status == http.StatusNotFound || body == "[]" || body == string(cloud.InService)
}

// fetch is cloud.Fetch for one instance.
type fetch func(kind string) cloud.Signals

// signals holds the items that change. Each gives "" when there is nothing. Their times come from the
// model and never from the clock, because the handler takes any change in a reply for a new event.
var signals = map[string]func(fetch) string{
	spotPath:                                spotAction,
	metaData + "spot/termination-time":      terminationTime,
	rebalancePath:                           rebalance,
	maintenancePath:                         scheduled,
	metaData + "events/maintenance/history": past,
	lifecyclePath:                           func(get fetch) string { return string(get(history.Termination).TargetLifecycle) },
}

func spotAction(get fetch) string {
	spot := get(history.SpotInterruption).Spot
	if spot.Time.IsZero() {
		return ""
	}
	return encode(map[string]string{"action": string(spot.Action), "time": timestamp(spot.Time)})
}

func terminationTime(get fetch) string {
	if get("").Spot.Action != cloud.SpotTerminate {
		return ""
	}
	return timestamp(get(history.SpotInterruption).Spot.Time)
}

func rebalance(get fetch) string {
	raised := get(history.RebalanceRecommendation).Rebalance
	if raised.IsZero() {
		return ""
	}
	return encode(map[string]string{"noticeTime": timestamp(raised)})
}

func scheduled(get fetch) string {
	return eventList(get(history.ScheduledMaintenance).Maintenance, func(e cloud.Maintenance) bool { return !e.Moved })
}

func past(get fetch) string {
	return eventList(get("").Maintenance, func(e cloud.Maintenance) bool { return e.State != cloud.Active })
}

type scheduledEvent struct {
	Code, Description string
	State             cloud.MaintenanceState
	ID                string `json:"EventId"`
	NotBefore         string
	NotAfter          string `json:",omitempty"`
}

var descriptionPrefixes = map[cloud.MaintenanceState]string{cloud.Canceled: "[Canceled] ", cloud.Completed: "[Completed] "}

func eventList(events []cloud.Maintenance, listed func(cloud.Maintenance) bool) string {
	list := []scheduledEvent{}
	for _, event := range events {
		shown := scheduledEvent{
			Code: event.Code, Description: descriptionPrefixes[event.State] + event.Description, State: event.State, ID: event.ID,
			NotBefore: event.NotBefore.UTC().Format(maintenanceTime),
		}
		if !event.NotAfter.IsZero() {
			shown.NotAfter = event.NotAfter.UTC().Format(maintenanceTime)
		}
		if listed(event) {
			list = append(list, shown)
		}
	}
	return encode(list)
}

// timestamp rounds down, so a spot time is never more than the notice's length ahead, which would put
// the handler's drain off.
func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func encode[T map[string]string | []scheduledEvent | types.InstanceIdentityDocument](value T) string {
	body, _ := json.Marshal(value) // These types hold nothing that can fail to encode.
	return string(body)
}
