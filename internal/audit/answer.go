package audit

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/htmlreport"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/repofile"
	"github.com/drainlab/drainlab/reports"
)

// FileName is the answer's name in the output folder.
const FileName = "check.json"

// Answer is what a check found for the first install. It holds those for any others.
type Answer struct {
	Version int `json:"version"`
	reports.Tested
	// Format names the tool that the install is for.
	Format string        `json:"format"`
	Source install.Place `json:"source"`
	// From is the overlay or the file that applies it, if that is another.
	From string        `json:"from,omitempty"`
	Mode scenario.Mode `json:"mode"`
	// Pin says how the build under test differs from the install's own, if it does.
	Pin          string           `json:"pin,omitempty"`
	Groups       []Row            `json:"groups"`
	Applications []ApplicationRow `json:"applications,omitempty"`
	// HandlerPods holds the node of each handler pod.
	HandlerPods    []Landing         `json:"handlerPods"`
	Assumptions    []string          `json:"assumptions"`
	Findings       []install.Finding `json:"findings"`
	WithoutHandler *Answer           `json:"withoutHandler,omitempty"`

	// The rest is for the whole check, and is set only in the first answer.
	Others []*Answer      `json:"otherInstalls,omitempty"`
	Files  []install.File `json:"files,omitempty"`
	// Undecided says why some of the tables have no verdict.
	Undecided []string `json:"undecided,omitempty"`
	Strict    bool     `json:"strict,omitempty"`
	Exit      int      `json:"exitCode"`
	Seconds   float64  `json:"seconds"`
	Dir       string   `json:"-"`
}

func (a *Answer) all() []*Answer { return append([]*Answer{a}, a.Others...) }

func answerAll(subjects []*subject, report *reports.Report) *Answer {
	var all []*Answer
	var undecided []string
	for _, s := range subjects {
		a := s.answer(report)
		if all, undecided = append(all, a), append(undecided, s.undecided()...); s.without != nil {
			a.WithoutHandler, undecided = s.without.answer(report), append(undecided, s.without.undecided()...)
		}
	}
	slices.Sort(undecided)
	first := all[0]
	first.Others, first.Undecided, first.Seconds = all[1:], slices.Compact(undecided), report.Seconds
	return first
}

func (s *subject) answer(report *reports.Report) *Answer {
	a := &Answer{
		Version: reports.FormatVersion, Tested: s.lab.Tested(suite.DefaultSeed), Pin: s.pinNote,
		Format: s.Format, Source: s.At, Mode: s.Mode, Assumptions: append([]string{}, s.Assumptions...),
	}
	if a.Kubernetes = report.Kubernetes; s.From != s.At.File {
		a.From = s.From
	}
	a.Groups, a.Applications, a.HandlerPods = s.table(), s.applicationTable(), s.landings()
	a.Findings = slices.Concat([]install.Finding{}, s.Findings, s.lint(a.HandlerPods), s.diagnose(), s.diagnoseApplications())
	slices.SortStableFunc(a.Findings, func(a, b install.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return a
}

func (s *subject) undecided() (why []string) {
	for _, t := range s.trials {
		if slices.ContainsFunc(t.groups, func(g *group) bool { return t.cells[g].Outcome == NoVerdict }) || !t.result.Judged() {
			why = append(why, fmt.Sprintf("%s: %s", t.scenario.Name, t.result.Message))
		}
	}
	for _, b := range s.batches {
		if !b.whole() {
			why = append(why, fmt.Sprintf("%s: %s", b.scenario.Name, cmp.Or(b.result.Message, "the steps never began")))
		}
	}
	return why
}

// waive marks the findings that the user has accepted, and adds one for each waiver that is no longer needed.
func (a *Answer) waive(file repofile.File) {
	for _, w := range file.Waivers {
		used := false
		for _, one := range a.all() {
			for i, f := range one.Findings {
				if f.Rule == w.Rule && strings.Contains(f.Cause, w.About) && (w.File == "" || install.Matches(w.File, file.Relative(f.File))) {
					one.Findings[i].Waived, used = w.Reason, true
				}
			}
		}
		// It may be for a part of the repository that was not checked this time.
		elsewhere := w.File != "" && file.Holds(w.File) && !slices.ContainsFunc(a.Files, func(f install.File) bool {
			return f.ReadAs != "" && install.Matches(w.File, file.Relative(f.Name))
		})
		if !used && !elsewhere && a.Undecided == nil {
			stale := install.Finding{Severity: install.Warning, Rule: "stale-waiver", Place: install.Place{File: file.Name, Line: w.Line}}
			stale.Cause, stale.Fix = fmt.Sprintf("No finding matches this waiver of %s.", w.Rule), "Remove it."
			a.Findings = append(a.Findings, stale)
		}
	}
}

// fill makes the usual reports fail whenever the check does, and only then.
func (a *Answer) fill(report *reports.Report) {
	findings := reports.Result{Name: "check-findings", Mode: string(a.Mode), Cluster: report.Cluster, Verdict: check.Fail, Description: "What is wrong with the install."}
	for _, one := range a.all() {
		for _, f := range one.Findings {
			if f.Waived == "" && (f.Severity == install.Error || a.Strict) {
				findings.Checks = append(findings.Checks, check.Result{Name: f.Rule, Verdict: check.Fail, Message: fmt.Sprintf("%s: %s", f.Place, f.Cause), Expected: f.Fix})
			}
		}
	}
	for i, result := range report.Results {
		// Each failed run has a finding, so here that was waived.
		if result.Verdict == check.Fail && findings.Checks == nil {
			report.Results[i].Verdict = check.KnownDefect
		}
	}
	if findings.Checks != nil {
		report.Results = append(report.Results, findings)
	}
	report.Error = cmp.Or(append([]string{report.Error}, a.Undecided...)...)
}

func (a *Answer) conclude(report *reports.Report) {
	if report.Error != "" && !slices.Contains(a.Undecided, report.Error) {
		a.Undecided = append(a.Undecided, report.Error)
	}
	a.Exit = report.ExitCode()
}

func (a *Answer) write(out *suite.Output, report *reports.Report, runs []reports.Result) {
	report.Sort()
	write := func(name string, write func(io.Writer) error) {
		a.conclude(report)
		if err := out.WriteFile(name, write); err != nil {
			report.Error = cmp.Or(report.Error, err.Error())
		}
	}
	write(reports.FileName, report.WriteJSON)
	write(reports.JUnitName, report.WriteJUnit)
	write(reports.SummaryName, func(w io.Writer) error { return a.Sheet().WriteMarkdown(w) })
	write(htmlreport.FileName, func(w io.Writer) error { return htmlreport.WriteAnswer(w, a.Sheet(), runs, os.DirFS(out.Dir)) })
	write(FileName, func(w io.Writer) error { return reports.WriteJSON(w, a) })
	a.conclude(report)
}
