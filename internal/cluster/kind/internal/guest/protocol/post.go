package protocol

import (
	"bytes"
	"errors"
	"net/http"
)

// Client ignores the proxy that kind passes on from the user's environment.
var Client = &http.Client{Transport: &http.Transport{}}

// Post returns once drainlab has taken the report.
func Post(url string, body []byte) error {
	response, err := Client.Post(url, "text/plain", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
