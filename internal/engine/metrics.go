package engine

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
)

// scrapePeriod is short enough for two scrapes in the quiet second with which a run ends.
const scrapePeriod = 400 * time.Millisecond

// scrapeMetrics records each series on each handler's metrics page when it appears or changes.
func (w *world) scrapeMetrics(ctx context.Context) {
	latest := map[string]float64{}
	var scraped, active time.Duration
	for read := 0; clock.Sleep(ctx, scrapePeriod) == nil; {
		// A handler that only polls has nothing new to count, and scraping would be most of the cost of a long wait.
		const settle, idlePeriod = 2 * time.Second, 10 * time.Second
		events, now := w.recorder.Events(), w.recorder.Now()
		for ; read < len(events); read++ {
			if e := events[read]; e.Kind != history.Poll && e.Kind != history.Metric && e.Name != "sqs:ReceiveMessage" {
				active = e.At
			}
		}
		if now > active+settle && now < scraped+idlePeriod {
			continue
		}
		scraped = now
		for _, pod := range w.observer.Pods()[history.HandlerWorkload] {
			// No answer is no failure of ours: the server may be off, and a check may ask exactly that.
			if page, err := w.cluster.Metrics(ctx, pod); err == nil {
				w.recordMetrics(pod, page, latest)
			}
		}
	}
}

func (w *world) recordMetrics(pod *corev1.Pod, page []byte, latest map[string]float64) {
	ref := w.observer.Ref(pod.Namespace, pod.Name)
	decoder := expfmt.SampleDecoder{
		Dec:  expfmt.NewDecoder(bytes.NewReader(page), expfmt.NewFormat(expfmt.TypeTextPlain)),
		Opts: &expfmt.DecodeOptions{},
	}
	for samples := (model.Vector{}); decoder.Decode(&samples) == nil; {
		for _, sample := range samples {
			name, value := string(sample.Metric[model.MetricNameLabel]), float64(sample.Value)
			series := fmt.Sprint(ref.Pod, sample.Metric)
			if before, seen := latest[series]; seen && (before == value || isRuntimeMetric(name)) {
				continue
			}
			latest[series] = value
			labels := map[string]string{}
			for key, text := range sample.Metric {
				if key != model.MetricNameLabel {
					labels[string(key)] = string(text)
				}
			}
			w.recorder.Record(history.Event{
				Kind: history.Metric, By: history.Handler, Node: ref.Node, Pod: ref.Pod,
				Name: name, Value: strconv.FormatFloat(value, 'f', -1, 64), Attrs: labels,
			})
		}
	}
}

// isRuntimeMetric picks out the series that change at every scrape. They are recorded only once.
func isRuntimeMetric(name string) bool {
	prefix, _, _ := strings.Cut(name, "_")
	return prefix == "go" || prefix == "process" || prefix == "promhttp" || prefix == "runtime"
}
