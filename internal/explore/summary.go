package explore

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/reports"
)

// summaryFile is the Summary in the output folder.
const summaryFile = "findings.json"

// Summary is what a search, or the shrinking of one file, came to.
type Summary struct {
	Version int `json:"version"`
	reports.Tested
	// Seconds is how long the search lasted.
	Seconds float64    `json:"seconds"`
	Runs    Tally      `json:"runs"`
	New     []*Finding `json:"new"`
	// Known has one finding for each of the suite's defects that showed.
	Known []*Finding `json:"known"`
	// Unconfirmed holds acts that came late, but not when their scenario was repeated.
	Unconfirmed []*Finding `json:"unconfirmed"`
	Interrupted bool       `json:"interrupted,omitempty"`

	// Dir is the output folder.
	Dir string `json:"-"`
	// Shrinking is set if the runs were of a user's file.
	Shrinking bool `json:"-"`
}

// Tally counts a search's runs.
type Tally struct {
	Passed int `json:"passed"`
	// Known runs failed only by known defects.
	Known  int `json:"known"`
	Failed int `json:"failed"`
	// Starved runs were too slow to judge, and in Errors the harness broke.
	Starved int `json:"starved"`
	Errors  int `json:"errors"`
}

func (t Tally) String() string {
	return fmt.Sprintf("%d passed, %d with known defects, %d failed, %d starved, %d errors", t.Passed, t.Known, t.Failed, t.Starved, t.Errors)
}

// Finding is all the failures with one cause, and the simplest example of them.
type Finding struct {
	Cause
	Message string `json:"message"`
	// Runs counts the search's runs that had it, and FoundAfter is the seconds to the first.
	Runs       int     `json:"runs"`
	FoundAfter float64 `json:"foundAfter"`
	// Folder holds a run that shows it, within the output folder.
	Folder string `json:"folder,omitempty"`

	// The rest is for new findings only.
	File    string `json:"file,omitempty"`
	Command string `json:"command,omitempty"`
	Steps   int    `json:"steps,omitempty"`
	// Minimal is set if shrinking ran out of things to try, and not out of time.
	Minimal bool `json:"minimal,omitempty"`
	// Failed is how many of the Repeated runs of File failed in this way.
	Failed   int `json:"failed"`
	Repeated int `json:"repeated"`

	trial   *trial
	failure failure
	// onlyLate is set while every run that had it did the act in the end.
	onlyLate bool
}

// take makes a trial's failure the finding's example.
func (f *Finding) take(t *trial, example failure) {
	f.trial, f.failure, f.onlyLate = t, example, example.Late
	f.Cause, f.Message, f.Folder = causeOf(example), example.Message, t.Result.Folder
}

// unconfirmed reports that the handler was only ever late, and was in time in most repeats.
func (f *Finding) unconfirmed() bool { return f.onlyLate && 2*f.Failed < f.Repeated }

func (f *Finding) rate() string {
	if f.Repeated == 0 {
		return "It was not repeated"
	}
	return fmt.Sprintf("It failed in %d of %d repeats", f.Failed, f.Repeated)
}

// find returns the finding to which a failure belongs, or nil. A known defect is one, whatever it causes.
func (s *Summary) find(c Cause) *Finding {
	for _, f := range slices.Concat(s.New, s.Known) {
		if f.Cause == c || (c.Known != "" && f.Known == c.Known) {
			return f
		}
	}
	return nil
}

func (s *Summary) add(t *trial, example failure, at time.Duration) *Finding {
	f := &Finding{FoundAfter: at.Round(time.Second).Seconds()}
	f.take(t, example)
	if example.Known == "" {
		s.New = append(s.New, f)
	} else {
		f.onlyLate = false
		s.Known = append(s.Known, f)
	}
	return f
}

// ExitCode is 1 for a new failure. A search has no verdict if it was cut short, or judged fewer runs than it lost.
func (s *Summary) ExitCode() int {
	switch runs := s.Runs; {
	case len(s.New) > 0:
		return reports.ExitFailed
	case s.Interrupted, runs.Passed+runs.Known <= runs.Starved+runs.Errors:
		return reports.ExitNoVerdict
	}
	return reports.ExitPassed
}

func (s *Summary) writeJSON(w io.Writer) error {
	whole := *s
	for _, list := range []*[]*Finding{&whole.New, &whole.Known, &whole.Unconfirmed} {
		*list = append([]*Finding{}, *list...) // None is [], not null.
	}
	return reports.WriteJSON(w, whole)
}

// Write tells a person what was found.
func (s *Summary) Write(w io.Writer) error {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintln(&text, reports.Harmless(fmt.Sprintf(format, args...))) }
	for _, f := range s.New {
		line("")
		line("FAIL %s", f.Cause)
		line("  %s", f.Message)
		if f.Known != "" {
			line("  This is the known defect of %s.", f.Known)
		}
		state := "shrinking was not finished"
		if f.Minimal {
			state = "nothing more can go"
		}
		line("  Steps: %d; %s. %s.", f.Steps, state, f.rate())
		line("  %s", f.Command)
	}
	if len(s.Known) > 0 {
		line("")
		line("Known defects, by the scenario that lists each:")
	}
	for _, f := range s.Known {
		line("  %3d × %s (%s)", f.Runs, f.Known, filepath.Join(s.Dir, f.Folder))
	}
	line("")
	for _, f := range s.Unconfirmed {
		line("Not confirmed: %s. %s (%s).", f.Message, f.rate(), filepath.Join(s.Dir, f.Folder))
	}
	line("Runs: %s", s.Runs)
	switch code := s.ExitCode(); {
	case code == reports.ExitFailed:
		line("Saved in %s", filepath.Join(s.Dir, foundFolder))
	case s.Interrupted:
		line("No verdict: interrupted. Results: %s", s.Dir)
	case code == reports.ExitNoVerdict:
		line("No verdict: too few runs could be judged. Allow more time, or fewer runs at once. Results: %s", s.Dir)
	case s.Shrinking:
		line("Nothing to shrink: no run failed. Results: %s", s.Dir)
	default:
		line("No new failure with seed %d. Results: %s", s.Seed, s.Dir)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
