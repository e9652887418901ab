package reports

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// Grade is how a handler stands against a profile.
type Grade string

// The grades.
const (
	// Conformant means that every run of the profile passed, or failed only as a known defect.
	Conformant Grade = "conformant"
	// Partial means that nothing went wrong, but that some of the profile was not run.
	Partial       Grade = "partial"
	NotConformant Grade = "not conformant"
)

// Conformance is a report's summary for one profile.
type Conformance struct {
	Version    int    `json:"version"`
	Profile    string `json:"profile"`
	Conformant bool   `json:"conformant"`
	Grade      Grade  `json:"grade"`
	// Reason says what stands in the way.
	Reason string `json:"reason,omitempty"`
	Tested
	Started time.Time     `json:"started,omitzero"`
	Strict  bool          `json:"strict"`
	Runs    Tally         `json:"runs"`
	Cases   []CaseVerdict `json:"cases"`
	Missing []string      `json:"missing"`
	// LeftOut holds the cases that are too long for a cluster that keeps real time.
	LeftOut          []string `json:"leftOut,omitempty"`
	KnownDefects     []Defect `json:"knownDefects"`
	UnexpectedPasses []Defect `json:"unexpectedPasses"`
}

// CaseVerdict is the worst verdict among the repeats of one scenario in one mode.
type CaseVerdict struct {
	Case    string  `json:"case"`
	Verdict Verdict `json:"verdict"`
}

// Conformance grades the results against each of the report's profiles.
func (r *Report) Conformance() []Conformance {
	var all []Conformance
	for _, profile := range r.Profiles {
		all = append(all, r.grade(profile))
	}
	return all
}

func (r *Report) grade(profile Profile) Conformance {
	// An edited copy of a scenario proves nothing about the profile, whatever it is called.
	results := slices.DeleteFunc(slices.Clone(r.Results), func(result Result) bool {
		digest, listed := profile.Cases[result.Case()]
		return !listed || digest != result.Digest
	})
	c := Conformance{
		Version: FormatVersion, Profile: profile.Name, Tested: r.Tested, Started: r.Started, Strict: r.Strict,
		Runs: Count(results), Cases: []CaseVerdict{}, Missing: []string{},
		KnownDefects: KnownDefects(results), UnexpectedPasses: UnexpectedPasses(results),
	}
	repeats := byCase(results)
	for _, name := range slices.Sorted(maps.Keys(profile.Cases)) {
		if len(repeats[name]) < max(r.Selection.Repeat, 1) {
			c.Missing = append(c.Missing, name)
		}
		if len(repeats[name]) > 0 && repeats[name][0].LeftOut {
			c.LeftOut = append(c.LeftOut, name)
		}
		if len(repeats[name]) > 0 {
			c.Cases = append(c.Cases, CaseVerdict{name, worst(repeats[name])})
		}
	}

	var reasons []string
	c.Grade = Conformant
	if len(c.Missing) > 0 || len(results) == 0 {
		c.Grade = Partial
		reasons = append(reasons, fmt.Sprintf("%d of its %s not run in full", len(c.Missing), words.Count(len(profile.Cases), "case")))
	}
	against := slices.DeleteFunc(results, func(result Result) bool { return result.LeftOut || result.Judged() && !r.Failed(result) })
	if len(against) > 0 {
		c.Grade = NotConformant
		reasons = append(reasons, Count(against).String())
	}
	if r.Error != "" {
		c.Grade = NotConformant
		reasons = append(reasons, "the harness failed")
	}
	c.Conformant, c.Reason = c.Grade == Conformant, strings.Join(reasons, "; ")
	return c
}

// String gives the grade and what qualifies it.
func (c Conformance) String() string {
	switch {
	case c.Grade == Partial:
		return "partial, so not shown to conform (" + c.Reason + ")"
	case !c.Conformant:
		return fmt.Sprintf("%s (%s)", c.Grade, c.Reason)
	}
	text := string(c.Grade)
	if len(c.KnownDefects) > 0 {
		distinct := map[string]bool{}
		for _, d := range c.KnownDefects {
			distinct[cmp.Or(d.ID, d.Case+d.Check)] = true
		}
		text += ", with " + words.Count(len(distinct), "known defect")
	}
	if c.LeftOut != nil {
		text += ", but without what is too long for real time: " + strings.Join(c.LeftOut, ", ")
	}
	return text
}

// WriteJSON writes the summary for programs.
func (c Conformance) WriteJSON(w io.Writer) error { return WriteJSON(w, c) }

func byCase(results []Result) map[string][]Result {
	repeats := map[string][]Result{}
	for _, result := range results {
		repeats[result.Case()] = append(repeats[result.Case()], result)
	}
	return repeats
}

func worst(results []Result) Verdict {
	tally := Count(results)
	for _, verdict := range Verdicts {
		if tally[verdict] > 0 {
			return verdict
		}
	}
	return ""
}
