package sqs

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/mocks/cloud"
	"github.com/drainlab/drainlab/mocks/internal/wire"
)

// codePrefix begins some of the query protocol's error codes.
const codePrefix = "AWS.SimpleQueueService."

type result struct {
	Messages []message `json:",omitempty" xml:"Message"`
}

type message struct {
	ID            string `json:"MessageId" xml:"MessageId"`
	ReceiptHandle string
	MD5OfBody     string
	Body          string
	// The protocols give the same attributes different shapes.
	AttributeMap  map[string]string `json:"Attributes,omitempty" xml:"-"`
	AttributeList []attribute       `json:"-" xml:"Attribute"`
}

type attribute struct{ Name, Value string }

type jsonError struct {
	Type    string `json:"__type"`
	Message string `json:"message"`
}

func (r request) success(deliveries []cloud.Message) wire.Reply {
	var body result
	for _, delivery := range deliveries {
		body.Messages = append(body.Messages, r.present(delivery))
	}
	if r.isJSON {
		return jsonReply(http.StatusOK, body)
	}
	return wire.QueryResult(r.action, body)
}

func (r request) present(delivery cloud.Message) message {
	msg := message{
		ID: delivery.ID, ReceiptHandle: delivery.Receipt, Body: delivery.Body,
		MD5OfBody: fmt.Sprintf("%x", md5.Sum([]byte(delivery.Body))), AttributeMap: map[string]string{},
	}
	wanted := slices.Concat(r.AttributeNames, r.MessageSystemAttributeNames)
	for _, attr := range []attribute{
		{"SenderId", cloud.Account},
		{"SentTimestamp", strconv.FormatInt(delivery.Sent.UnixMilli(), 10)},
		{"ApproximateFirstReceiveTimestamp", strconv.FormatInt(delivery.FirstReceived.UnixMilli(), 10)},
		{"ApproximateReceiveCount", strconv.Itoa(delivery.Receives)},
	} {
		if slices.Contains(wanted, attr.Name) || slices.Contains(wanted, "All") {
			msg.AttributeMap[attr.Name] = attr.Value
			msg.AttributeList = append(msg.AttributeList, attr)
		}
	}
	return msg
}

// failure takes the query protocol's code. The JSON protocol names a shape, and sends that code in a header.
func (r request) failure(e wire.Error) wire.Reply {
	if !r.isJSON {
		return wire.QueryError(e)
	}
	shape := strings.TrimPrefix(e.Code, codePrefix)
	if e.Code == errNoQueue.Code {
		shape = "QueueDoesNotExist"
	}
	reply := jsonReply(e.Status, jsonError{"com.amazonaws.sqs#" + shape, e.Message})
	reply.Code = e.Code
	reply.Header.Set("X-Amzn-Query-Error", e.Code+";"+e.Blame())
	return reply
}

func jsonReply[T result | jsonError](status int, body T) wire.Reply {
	header, _ := wire.AWSHeader("application/x-amz-json-1.0")
	text, _ := json.Marshal(body) // These types hold nothing that can fail to encode.
	return wire.Reply{Status: status, Header: header, Body: text}
}
