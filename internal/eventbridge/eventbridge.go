// Package eventbridge holds the shape of an EventBridge event, for those who write one and those who read one.
package eventbridge

import (
	"encoding/json"

	"github.com/drainlab/drainlab/harness/history"
)

// Event is an event with a detail of type D.
type Event[D any] struct {
	Version    string   `json:"version,omitempty"`
	ID         string   `json:"id"`
	DetailType string   `json:"detail-type"`
	Source     string   `json:"source"`
	Account    string   `json:"account,omitempty"`
	Time       string   `json:"time,omitempty"`
	Region     string   `json:"region,omitempty"`
	Resources  []string `json:"resources,omitempty"`
	Detail     D        `json:"detail"`
}

// Detail holds the fields that consumers go by, from every kind of event.
type Detail struct {
	InstanceID string   `json:"instance-id,omitempty"`
	State      string   `json:"state,omitempty"`
	Service    string   `json:"service,omitempty"`
	Category   string   `json:"eventTypeCategory,omitempty"`
	Affected   []Entity `json:"affectedEntities,omitempty"`
	Transition string   `json:"LifecycleTransition,omitempty"`
	// GroupMember is how Auto Scaling names an instance.
	GroupMember string `json:"EC2InstanceId,omitempty"`
}

// Entity is something that a Health event is about.
type Entity struct {
	Value string `json:"entityValue"`
}

// Of starts an event about a kind of notice.
func Of[D any](notice string, detail D) Event[D] {
	kind := history.KindOfNotice(notice)
	return Event[D]{Source: kind.Source, DetailType: kind.DetailType, Detail: detail}
}

func (e Event[D]) String() string {
	text, _ := json.Marshal(e) // Details hold only text.
	return string(text)
}

// Read parses a message. It is not ok if the message is no event.
func Read(body string) (event Event[Detail], ok bool) {
	err := json.Unmarshal([]byte(body), &event)
	return event, err == nil && event.DetailType != ""
}

// Is reports that the event has the detail type of a kind of notice.
func (e Event[D]) Is(notice string) bool {
	return e.DetailType == history.KindOfNotice(notice).DetailType
}

// SchedulesEC2 tells a Health event that is EC2's scheduled maintenance from the others.
func (d Detail) SchedulesEC2() bool { return d.Service == "EC2" && d.Category == "scheduledChange" }
