package wire

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/uuid"
)

// Error is an AWS error, before it is given a protocol's shape.
type Error struct {
	Status        int
	Code, Message string
}

// BadRequest is an error with status 400.
func BadRequest(code, format string, args ...any) Error {
	return Error{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

// NotSimulated is the error for an action that the mocks lack.
func NotSimulated(action string) Error {
	return BadRequest("InvalidAction", "drainlab does not simulate the action %q", action)
}

// Blame is the protocols' word for whose fault the error is.
func (e Error) Blame() string {
	if e.Status >= http.StatusInternalServerError {
		return "Receiver"
	}
	return "Sender"
}

// Refusals holds a service's error for each effect of a fault.
type Refusals map[string]Error

// For falls back on a bare HTTP error where the service has nothing like the effect.
func (r Refusals) For(effect string) Error {
	if refusal, ok := r[effect]; ok {
		return refusal
	}
	status := PlainStatus(effect)
	return Error{status, http.StatusText(status), http.StatusText(status)}
}

// AWSHeader has a fresh request id. The handler panics on repeats of one error text, of which the id is a part.
func AWSHeader(contentType string) (header http.Header, requestID string) {
	requestID = uuid.NewString()
	return http.Header{"Content-Type": {contentType}, "X-Amzn-Requestid": {requestID}}, requestID
}

// XML replies with the document that build makes from the request id.
func XML[T any](status int, code string, build func(requestID string) T) Reply {
	header, requestID := AWSHeader("text/xml")
	body, err := xml.Marshal(build(requestID))
	if err != nil {
		panic(err) // Only a mistake in T's field tags can cause it.
	}
	return Reply{Status: status, Code: code, Header: header, Body: append([]byte(xml.Header), body...)}
}

type queryResponse[T any] struct {
	XMLName   xml.Name
	Result    queryResult[T] `xml:",any"`
	RequestID string         `xml:"ResponseMetadata>RequestId"`
}

// queryResult is an element whose name is known only at run time.
type queryResult[T any] struct {
	name  string
	value T
}

// MarshalXML writes the value under the result's name.
func (r queryResult[T]) MarshalXML(encoder *xml.Encoder, _ xml.StartElement) error {
	return encoder.EncodeElement(r.value, xml.StartElement{Name: xml.Name{Local: r.name}})
}

// QueryResult is a success in the query protocol of SQS and Auto Scaling.
func QueryResult[T any](action string, result T) Reply {
	return XML(http.StatusOK, "", func(requestID string) queryResponse[T] {
		return queryResponse[T]{xml.Name{Local: action + "Response"}, queryResult[T]{action + "Result", result}, requestID}
	})
}

type queryError struct {
	XMLName   xml.Name `xml:"ErrorResponse"`
	Type      string   `xml:"Error>Type"`
	Code      string   `xml:"Error>Code"`
	Message   string   `xml:"Error>Message"`
	RequestID string   `xml:"RequestId"`
}

// QueryError is a failure in that protocol.
func QueryError(e Error) Reply {
	return XML(e.Status, e.Code, func(requestID string) queryError {
		return queryError{Type: e.Blame(), Code: e.Code, Message: e.Message, RequestID: requestID}
	})
}

// List reads the form's PREFIX.1, PREFIX.2 and so on.
func List(form url.Values, prefix string) []string {
	var values []string
	for i := 1; form.Has(fmt.Sprint(prefix, ".", i)); i++ {
		values = append(values, form.Get(fmt.Sprint(prefix, ".", i)))
	}
	return values
}

// Filter accepts what has any of its values under its name.
type Filter struct {
	Name   string
	Values []string
}

// Accepts reports whether the value is one of the filter's.
func (f Filter) Accepts(value string) bool { return slices.Contains(f.Values, value) }

// Filters reads the form's PREFIX.N.Name, and the lists PREFIX.N.VALUES.
func Filters(form url.Values, prefix, values string) []Filter {
	var filters []Filter
	for i := 1; ; i++ {
		item := fmt.Sprint(prefix, ".", i, ".")
		if !form.Has(item + "Name") {
			return filters
		}
		filters = append(filters, Filter{form.Get(item + "Name"), List(form, item+values)})
	}
}
