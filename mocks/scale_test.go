package mocks_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// BenchmarkDescribeEveryInstance names each instance in one request, to show whether time grows in step with the fleet.
func BenchmarkDescribeEveryInstance(b *testing.B) {
	for _, c := range []struct{ name, form, list string }{
		{"ids", "Version=2016-11-15&Action=DescribeInstances", "InstanceId"},
		{"filter", "Version=2016-11-15&Action=DescribeInstances&Filter.1.Name=instance-id", "Filter.1.Value"},
		{"autoscaling", "Version=2011-01-01&Action=DescribeAutoScalingInstances", "InstanceIds.member"},
	} {
		for _, instances := range []int{50, 500, 5000} {
			b.Run(fmt.Sprint(c.name, "/", instances), func(b *testing.B) {
				w, ids := newWorld(b), url.Values{}
				for i := range instances {
					ids.Set(fmt.Sprint(c.list, ".", i+1), w.launch(fmt.Sprint("a", i)).ID)
				}
				form := c.form + "&" + ids.Encode()
				for b.Loop() {
					reply := w.do(http.MethodPost, w.AWSURL("p"), form, "Content-Type", "application/x-www-form-urlencoded")
					equal(b, "instances", strings.Count(reply.body, "m5.large"), instances)
				}
			})
		}
	}
}

func BenchmarkEmptyTheQueue(b *testing.B) {
	for _, messages := range []int{150, 1500, 15000} {
		b.Run(fmt.Sprint("messages/", messages), func(b *testing.B) {
			w := newWorld(b)
			queue, _ := w.cloud.Queue(history.HandlerQueue)
			for b.Loop() {
				for range messages {
					w.cloud.SendRaw("{}")
				}
				for range messages / 10 {
					for _, message := range queue.Receive(w.ctx, history.Handler, cloud.ReceiveOptions{Max: 10}) {
						w.must(queue.Delete(history.Handler, message.Receipt))
					}
				}
			}
		})
	}
}
