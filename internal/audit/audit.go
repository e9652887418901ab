// Package audit answers drainlab check: it runs a user's own install through each kind of interruption,
// and says what the histories show.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/reports"
)

// FileName is the answer's name in the output folder.
const FileName = "check.json"

// Job is all that drainlab check is told.
type Job struct {
	Input install.Input
	Lab   suite.Config
	// Out and Overwrite are as for suite.NewOutput.
	Out       string
	Overwrite bool
}

// Answer is what a check found.
type Answer struct {
	Version int `json:"version"`
	reports.Tested
	// Format names the tool that the install is for.
	Format string        `json:"format"`
	Source install.Place `json:"source"`
	Mode   scenario.Mode `json:"mode"`
	// Pin says how the build under test differs from the install's own, if it does.
	Pin          string           `json:"pin,omitempty"`
	Groups       []Row            `json:"groups"`
	Applications []ApplicationRow `json:"applications,omitempty"`
	// HandlerPods holds the node of each handler pod.
	HandlerPods []Landing         `json:"handlerPods"`
	Assumptions []string          `json:"assumptions"`
	Findings    []install.Finding `json:"findings"`
	// Undecided says why some of the table has no verdict.
	Undecided []string `json:"undecided,omitempty"`
	Exit      int      `json:"exitCode"`
	Seconds   float64  `json:"seconds"`

	dir string
}

// Run checks the install, and writes the answer and the usual reports. suite.IsBadInput tells its errors apart.
func (j Job) Run(ctx context.Context) (*Answer, error) {
	j.Input.Applications = true
	found, err := install.Read(j.Input)
	if err != nil {
		return nil, err
	}
	_, note, err := found.Pin.Source(j.Lab.Source)
	if err != nil {
		return nil, err
	}
	lab, err := suite.Open(ctx, j.Lab, found.Pin)
	if err != nil {
		return nil, err
	}
	s, err := prepare(found, lab.Build())
	if err != nil {
		return nil, err
	}
	plan, err := suite.NewPlan(s.scenarios(), suite.PlanOptions{Seed: suite.DefaultSeed})
	if err != nil {
		return nil, err
	}
	var answer *Answer
	report, _, err := lab.Work(nil, j.Out, j.Overwrite, func(out *suite.Output) (*reports.Report, error) {
		report, err := lab.Execute(ctx, plan, out, suite.Options{})
		if err != nil {
			return nil, err
		}
		s.load(report, out.Dir)
		s.fillCells()
		if err := s.runApplications(ctx, lab, out, report); err != nil {
			return nil, err
		}
		answer = s.answer(report)
		answer.Pin, answer.dir = note, out.Dir
		addFindings(report, answer)
		out.WriteReport(report)
		answer.conclude(report)
		if err := out.WriteFile(FileName, func(w io.Writer) error { return reports.WriteJSON(w, answer) }); err != nil {
			report.Error = cmp.Or(report.Error, err.Error())
		}
		return report, nil
	})
	if err != nil {
		return nil, err
	}
	answer.conclude(report)
	return answer, nil
}

// load reads back the history of each run.
func (s *subject) load(report *reports.Report, dir string) {
	for _, t := range s.trials {
		t.result = report.Results[slices.IndexFunc(report.Results, func(r reports.Result) bool { return r.Name == t.scenario.Name })]
		if t.result.Folder == "" {
			continue
		}
		var err error
		if t.events, err = history.ReadFile(filepath.Join(dir, t.result.Folder, history.FileName)); err != nil {
			report.Error = cmp.Or(report.Error, err.Error())
		}
	}
}

func (s *subject) answer(report *reports.Report) *Answer {
	a := &Answer{
		Version: reports.FormatVersion, Tested: report.Tested, Seconds: report.Seconds,
		Format: s.Format, Source: s.At, Mode: s.Mode, Assumptions: append([]string{}, s.Assumptions...),
	}
	a.Groups, a.Applications, a.HandlerPods = s.table(), s.applicationTable(), s.landings()
	a.Findings = slices.Concat([]install.Finding{}, s.Findings, s.lint(a.HandlerPods), s.diagnose(), s.diagnoseApplications())
	slices.SortStableFunc(a.Findings, func(a, b install.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	for _, t := range s.trials {
		if !t.result.Judged() {
			a.Undecided = append(a.Undecided, fmt.Sprintf("%s: %s", t.scenario.Name, t.result.Message))
		}
	}
	return a
}

// addFindings puts the errors into the usual reports, so that those fail whenever the check does.
func addFindings(report *reports.Report, a *Answer) {
	result := reports.Result{Name: "check-findings", Mode: string(a.Mode), Cluster: report.Cluster, Verdict: check.Fail, Description: "What is wrong with the install."}
	for _, f := range a.Findings {
		if f.Severity == install.Error {
			result.Checks = append(result.Checks, check.Result{Name: f.Rule, Verdict: check.Fail, Message: fmt.Sprintf("%s: %s", f.Place, f.Cause), Expected: f.Fix})
		}
	}
	if result.Checks != nil {
		report.Results = append(report.Results, result)
	}
}

func (a *Answer) conclude(report *reports.Report) {
	if report.Error != "" && !slices.Contains(a.Undecided, report.Error) {
		a.Undecided = append(a.Undecided, report.Error)
	}
	a.Exit = report.ExitCode()
}
