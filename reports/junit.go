package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"
)

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitTotals
	Skipped    int             `xml:"skipped,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string  `xml:"message,attr"`
	Type    Verdict `xml:"type,attr,omitempty"`
	Text    string  `xml:",chardata"`
}

// WriteJUnit writes a test case for each run. A run with no verdict is an error, and a known defect
// is skipped unless the report is strict.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Timestamp: r.Started.UTC().Format(time.RFC3339)}
	for _, fact := range r.Facts() {
		suite.Properties = append(suite.Properties, junitProperty{fact.Name, Harmless(fact.Value)})
	}
	for _, result := range r.Results {
		test := junitCase{
			Name: Harmless(result.Title()), Class: Harmless("drainlab." + result.Cluster),
			Time: fmt.Sprintf("%.3f", result.Seconds), Output: checkList(result),
		}
		outcome := &junitOutcome{Harmless(result.Reason()), result.Verdict, strings.Join(explain(result, "", style{}), "\n")}
		switch {
		case r.Failed(result):
			test.Failure = outcome
			suite.Failures++
		case result.Undecided():
			test.Error = outcome
			suite.Errors++
		case result.Verdict != Pass:
			test.Skipped = &junitOutcome{Message: fmt.Sprintf("%s: %s", result.Verdict, outcome.Message)}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, test)
	}
	if r.Error != "" {
		outcome := &junitOutcome{Message: Harmless(r.Error), Type: Error}
		suite.Cases = append(suite.Cases, junitCase{Name: "harness", Class: "drainlab", Time: "0", Error: outcome})
		suite.Errors++
	}
	suite.Name, suite.Tests, suite.Time = "drainlab", len(suite.Cases), fmt.Sprintf("%.3f", r.Seconds)

	text, err := xml.MarshalIndent(junitFile{junitTotals: suite.junitTotals, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	return writeLines(w, []string{xml.Header + string(text)})
}

func checkList(result Result) string {
	var lines []string
	for _, c := range result.Checks {
		line := fmt.Sprintf("%s %s: %s", c.Verdict, c.Name, c.Message)
		switch {
		case c.Verdict == KnownDefect:
			line += " (known defect: " + c.Defect + ")"
		case c.Verdict == Pass && c.Defect != "":
			line += " (unexpected pass: " + c.Defect + ")"
		}
		lines = append(lines, Harmless(line))
	}
	for _, warning := range result.Warnings {
		lines = append(lines, "warning: "+Harmless(warning))
	}
	for _, name := range result.Withheld {
		lines = append(lines, "never reached the handler: "+Harmless(name))
	}
	return strings.Join(lines, "\n")
}
