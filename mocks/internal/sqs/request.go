package sqs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/mocks/internal/wire"
)

const (
	version      = "2012-11-05"
	targetHeader = "X-Amz-Target"
	targetPrefix = "AmazonSQS."
)

// Addressed reports whether a request, whose form has been parsed, is meant for SQS.
func Addressed(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get(targetHeader), targetPrefix) || r.Form.Get("Version") == version
}

// request holds the parameters of any action, from either protocol.
type request struct {
	action string
	isJSON bool

	QueueURL                    string `json:"QueueUrl"`
	ReceiptHandle               string
	WaitTimeSeconds             int
	VisibilityTimeout           int
	MaxNumberOfMessages         int
	AttributeNames              []string
	MessageSystemAttributeNames []string
}

// parse returns what it could read even with an error, so that the refusal has the right name and protocol.
func parse(r *http.Request) (request, error) {
	req := request{VisibilityTimeout: defaultVisibility, MaxNumberOfMessages: 1}
	var err error
	if req.action, req.isJSON = strings.CutPrefix(r.Header.Get(targetHeader), targetPrefix); req.isJSON {
		err = req.readJSON(r.Body)
	} else {
		err = req.readForm(r.Form)
	}
	return req, errors.Join(err,
		within("WaitTimeSeconds", req.WaitTimeSeconds, 0, maxWait),
		within("VisibilityTimeout", req.VisibilityTimeout, 0, maxVisibility),
		within("MaxNumberOfMessages", req.MaxNumberOfMessages, 1, maxBatch))
}

// readJSON reads to the body's end: only then does the server notice a client that hangs up.
func (r *request) readJSON(body io.Reader) error {
	text, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, r)
}

func (r *request) readForm(form url.Values) error {
	r.action, r.QueueURL, r.ReceiptHandle = form.Get("Action"), form.Get("QueueUrl"), form.Get("ReceiptHandle")
	r.AttributeNames = wire.List(form, "AttributeName")
	r.MessageSystemAttributeNames = wire.List(form, "MessageSystemAttributeName")
	for name, field := range map[string]*int{
		"WaitTimeSeconds": &r.WaitTimeSeconds, "VisibilityTimeout": &r.VisibilityTimeout, "MaxNumberOfMessages": &r.MaxNumberOfMessages,
	} {
		if !form.Has(name) {
			continue
		}
		number, err := strconv.Atoi(form.Get(name))
		if err != nil {
			return fmt.Errorf("%s is not a number: %q", name, form.Get(name))
		}
		*field = number
	}
	return nil
}

func within(name string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("%s must be from %d to %d, not %d", name, least, most, value)
	}
	return nil
}
