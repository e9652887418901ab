// Command stopwatch stands in for the handler in queue mode, and cordons each node exactly one second
// after its notice. A long poll is always open, so it hears of a notice at once.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path"
	"strings"
	"time"
)

const delay = time.Second

func main() {
	kube, names := connect()
	for {
		var answer struct {
			Messages []struct{ Body, ReceiptHandle string }
		}
		must(0, json.Unmarshal(sqs("ReceiveMessage", `"WaitTimeSeconds":20`), &answer))
		due := time.Now().Add(delay)
		for _, message := range answer.Messages {
			for instance, name := range names {
				if strings.Contains(message.Body, instance) {
					time.Sleep(time.Until(due))
					kube(http.MethodPatch, "/api/v1/nodes/"+name, `{"spec":{"unschedulable":true}}`)
				}
			}
			sqs("DeleteMessage", fmt.Sprintf(`"ReceiptHandle":%q`, message.ReceiptHandle))
		}
	}
}

// connect returns a caller of the API server whose connection is open, and the nodes' names by instance.
func connect() (kube func(method, resource, body string) []byte, names map[string]string) {
	token := must(os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/token"))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/ca.crt")))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	server := "https://" + net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	kube = func(method, resource, body string) []byte {
		header := http.Header{"Authorization": {"Bearer " + string(token)}, "Content-Type": {"application/merge-patch+json"}}
		return call(client, method, server+resource, header, body)
	}
	var nodes struct {
		Items []struct {
			Metadata struct{ Name string }
			Spec     struct{ ProviderID string }
		}
	}
	must(0, json.Unmarshal(kube(http.MethodGet, "/api/v1/nodes", ""), &nodes))
	names = map[string]string{}
	for _, node := range nodes.Items {
		names[path.Base(node.Spec.ProviderID)] = node.Metadata.Name
	}
	return kube, names
}

func sqs(action, fields string) []byte {
	body := fmt.Sprintf(`{"QueueUrl":%q,%s}`, os.Getenv("QUEUE_URL"), fields)
	header := http.Header{"X-Amz-Target": {"AmazonSQS." + action}, "Content-Type": {"application/x-amz-json-1.0"}}
	return call(http.DefaultClient, http.MethodPost, os.Getenv("AWS_ENDPOINT"), header, body)
}

func call(client *http.Client, method, url string, header http.Header, body string) []byte {
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	request.Header = header
	response, err := client.Do(request)
	must(0, err)
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))
	if response.StatusCode != http.StatusOK {
		log.Panicf("%s %s: %s", method, url, answer)
	}
	return answer
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
