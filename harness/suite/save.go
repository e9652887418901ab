package suite

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/htmlreport"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
	"github.com/drainlab/drainlab/reports"
)

// The files of a run's folder, beside its history and logs.
const (
	scenarioFile = "scenario.yaml"
	// runFile is a report with this run alone in it.
	runFile = "run.json"
)

const conformancePrefix = "conformance-"

// formats are the files that every output folder gets beside report.json.
var formats = []struct {
	name  string
	write func(*reports.Report, io.Writer) error
}{
	{reports.JUnitName, (*reports.Report).WriteJUnit},
	{reports.SummaryName, (*reports.Report).WriteMarkdown},
}

func isReportFile(name string) bool {
	for _, format := range formats {
		if name == format.name {
			return true
		}
	}
	return name == reports.FileName || name == htmlreport.FileName || strings.HasPrefix(name, conformancePrefix)
}

// WriteReport writes the report in every format. The first file that cannot be written becomes the
// report's Error, so that the results can still be shown and the exit code tells.
func (o *Output) WriteReport(report *reports.Report) {
	report.Sort()
	write := func(name string, write func(io.Writer) error) {
		if err := o.WriteFile(name, write); err != nil {
			report.Error = cmp.Or(report.Error, err.Error())
		}
	}
	write(reports.FileName, report.WriteJSON)
	for _, format := range formats {
		write(format.name, func(w io.Writer) error { return format.write(report, w) })
	}
	write(htmlreport.FileName, func(w io.Writer) error { return htmlreport.Write(w, report, o.root.FS()) })
	for _, conformance := range report.Conformance() {
		name := conformancePrefix + fileName(conformance.Profile)
		write(name+".md", conformance.WriteMarkdown)
		write(name+".json", conformance.WriteJSON)
	}
}

// Save writes the folder of a run that began, and names it in the result.
func (o *Output) Save(outcome *Outcome) error {
	if outcome.Events == nil {
		return nil
	}
	result := &outcome.Result
	result.Folder = folderOf(*result)
	inFolder := func(name string) string { return filepath.Join(result.Folder, name) }
	if result.Selector == "" {
		outcome.selectBy(filepath.Join(o.Dir, inFolder(scenarioFile)))
	}
	err := o.WriteFile(inFolder(history.FileName), func(w io.Writer) error { return history.Write(w, outcome.Events) })
	if err == nil {
		err = o.WriteBytes(inFolder(scenarioFile), standalone(outcome.scenario))
	}
	for name, text := range logsOf(outcome.Events) {
		if err == nil {
			err = o.WriteBytes(inFolder(name), text)
		}
	}
	if err == nil {
		err = o.writeRunFile(outcome)
	}
	if err != nil {
		_ = o.root.Remove(result.Folder) // This fails, rightly, if any file was saved.
		result.Folder = ""               // A report must not point judge at half a folder.
	}
	return err
}

// WriteBytes is WriteFile for text that is at hand.
func (o *Output) WriteBytes(name string, text []byte) error {
	return o.WriteFile(name, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

func (o *Output) writeRunFile(outcome *Outcome) error {
	alone := reports.Report{Tested: outcome.Tested, Seconds: outcome.Result.Seconds, Strict: outcome.strict, Results: []reports.Result{outcome.Result}}
	return o.WriteFile(filepath.Join(outcome.Result.Folder, runFile), alone.WriteJSON)
}

func folderOf(result reports.Result) string {
	folder := result.Name + "-" + result.Mode
	if result.Repeat > 0 {
		folder += fmt.Sprintf("-%d", result.Repeat+1)
	}
	if result.StarvedFolder != "" {
		folder += "-again"
	}
	return fileName(folder)
}

// standalone is the scenario's own text if that means the same away from the files beside it, so that
// line numbers still match. A setting that is commented out may be a secret too, and so may any part of a manifest.
func standalone(s *scenario.Scenario) []byte {
	whole := scenario.Marshal(s)
	moved, err := scenario.Parse(filepath.Join(os.DevNull, scenarioFile), s.Source.Text)
	if err == nil && s.Manifests == nil && bytes.Equal(scenario.Marshal(moved), whole) && !slices.ContainsFunc(comments.FindAllString(string(s.Source.Text), -1), yamlfile.MayHoldSecrets) {
		return s.Source.Text
	}
	return whole
}

var comments = regexp.MustCompile(`(?m)(^|\s)#.*`)

// logsOf gives a file for each of the handler's pods.
func logsOf(events []history.Event) map[string][]byte {
	logs := map[string][]byte{}
	names := map[string]string{}
	for _, event := range events {
		if event.Kind != history.Log {
			continue
		}
		if names[event.Pod] == "" {
			names[event.Pod] = fileName(strings.Trim(event.Node+"."+event.Pod, ".")) + ".log"
		}
		name := "handler." + names[event.Pod]
		logs[name] = fmt.Appendln(logs[name], event.Text)
	}
	return logs
}

var awkward = regexp.MustCompile(`[^A-Za-z0-9._-]`)

func fileName(name string) string { return awkward.ReplaceAllString(name, "_") }
