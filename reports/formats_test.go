package reports

import (
	"encoding/xml"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func render(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func summaryOf(t *testing.T, report *Report) string {
	return render(t, func(w io.Writer) error { return report.WriteSummary(w, "out") })
}

func TestAFailureExplainsItselfOnceForItsRepeats(t *testing.T) {
	report := reportOf(Pass)
	again := failure()
	again.Repeat = 1
	report.Results = append(report.Results, failure(), again)
	want := `
FAIL spot/queue, and 1 more run like it
  spot.yaml:12: drained
        12 │ - drained:
        13 │     within: 5s
  expected │ spot-0 drained within 5s
  observed │ web-1 is still there
  history  │   -0.50s podReady pod web-1
           │   +1.20s cordoned on spot-0 by handler

  folder   │ out/spot-queue
  repeat   │ drainlab run spot.yaml --mode queue

Failed: 2 fail, 1 pass
  tested    handler v1.25.6, cluster local, seed 1
  results   out (open index.html)
`
	if got := summaryOf(t, report); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestWrapBreaksBetweenWordsAndLosesNone(t *testing.T) {
	text := strings.Repeat("a few short words ", 9) + strings.Repeat("x", 50)
	lines := style{width: 50}.wrap(text, 10)
	for _, line := range lines[:len(lines)-1] {
		if len(line) > 40 {
			t.Errorf("%q is too long", line)
		}
	}
	if len(lines) < 5 || strings.Join(lines, " ") != text {
		t.Errorf("got %q", lines)
	}
}

func TestEverySummaryListsDefects(t *testing.T) {
	report := reportOf(KnownDefect, Pass)
	report.Results[1].Checks[0].Defect = "it used to stall"
	report.Profiles = []Profile{{"core", map[string]string{"a/imds": "d1", "b/imds": "d1"}}}
	conformance := report.Conformance()[0]
	for _, text := range []string{
		summaryOf(t, report), render(t, report.WriteMarkdown), render(t, report.WriteJUnit),
		render(t, conformance.WriteMarkdown), render(t, conformance.WriteJSON),
	} {
		if !regexp.MustCompile(`(?is)known ?defect.*it forgets.*unexpected ?pass.*it used to stall`).MatchString(text) {
			t.Errorf("a defect is missing from:\n%s", text)
		}
	}
}

func TestAPassSaysWhichVariablesItWentWithout(t *testing.T) {
	report := reportOf(Pass, Pass, Pass)
	report.Results[1].Withheld, report.Results[2].Withheld = []string{"TURBO"}, []string{"SLOW", "TURBO"}
	for _, text := range []string{summaryOf(t, report), render(t, report.WriteMarkdown)} {
		if !regexp.MustCompile(`never reached the handler.*\s+- SLOW: in c/imds\s+- TURBO: in b/imds, and 1 more run\n`).MatchString(text) {
			t.Errorf("got:\n%s", text)
		}
	}
	if text := render(t, report.WriteJUnit); strings.Count(text, "never reached the handler: TURBO") != 2 {
		t.Errorf("got:\n%s", text)
	}
}

func TestJUnitAgreesWithTheVerdicts(t *testing.T) {
	for _, strict := range []bool{false, true} {
		report := reportOf(Verdicts...)
		report.Strict = strict
		var file junitFile
		if err := xml.Unmarshal([]byte(render(t, report.WriteJUnit)), &file); err != nil {
			t.Fatal(err)
		}
		var got string
		for _, c := range file.Suite.Cases {
			switch {
			case c.Failure != nil:
				got += "F"
			case c.Error != nil:
				got += "E"
			case c.Skipped != nil:
				got += "S"
			default:
				got += "."
			}
		}
		want := map[bool]string{false: "FEESS.", true: "FEEFS."}[strict]
		if got != want || file.Tests != 6 || file.Errors != 2 || file.Failures != strings.Count(want, "F") || file.Suite.Skipped != strings.Count(want, "S") {
			t.Errorf("strict %v: cases %s, want %s; totals %+v", strict, got, want, file.junitTotals)
		}
	}
}

var awkwardPieces = []string{
	"\x00", "\x1b[2J", "\r", "\n::error::", "\n# heading", "\u009b", "\u202e", "\u2028", "\xff", "\uffff",
	"<script>", "]]>", "&amp;", "```", "|", "[a](b)", "\\", "\"", "plain", "é世",
}

// awkwardReport puts random pieces of markup and control characters into every text.
func awkwardReport(random *rand.Rand) *Report {
	text := func() string {
		out := "x"
		for range 1 + random.IntN(5) {
			out += awkwardPieces[random.IntN(len(awkwardPieces))]
		}
		return out
	}
	report := &Report{Error: text(), Tested: Tested{Handler: Handler{Version: text(), Source: text()}, Kubernetes: text()}}
	report.Profiles = []Profile{{text(), map[string]string{text(): "d1"}}}
	for _, verdict := range Verdicts {
		r := failure()
		r.Verdict, r.Name, r.Message, r.File, r.Folder, r.StarvedFolder, r.Command = verdict, text(), text(), text(), text(), text(), text()
		r.Excerpts[12], r.Withheld = []string{text()}, []string{text()}
		c := &r.Checks[1]
		c.Verdict, c.Name, c.Message, c.Expected, c.Defect, c.Evidence[0].Text = verdict, text(), text(), text(), text(), text()
		report.Results = append(report.Results, r)
	}
	return report
}

func TestTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		if text := wantHarmless(t, awkwardReport(random)); regexp.MustCompile(`(?m)^\s*(::|# heading)`).MatchString(text) {
			t.Fatalf("a text begins a line of its own: %q", text)
		}
	}
}

var escaped = regexp.MustCompile(`\\.`)

// wantHarmless checks that no text of the report acts as markup in any format. It returns those that people read.
func wantHarmless(t *testing.T, report *Report) string {
	t.Helper()
	junit := render(t, report.WriteJUnit)
	var file junitFile
	if err := xml.Unmarshal([]byte(junit), &file); err != nil || len(file.Suite.Cases) != len(report.Results)+min(len(report.Error), 1) {
		t.Fatalf("%v in:\n%s", err, junit)
	}

	markdown := render(t, report.WriteMarkdown)
	for _, conformance := range report.Conformance() {
		markdown += render(t, conformance.WriteMarkdown)
	}
	for line := range strings.Lines(markdown) {
		bare := escaped.ReplaceAllString(line, "")
		if !strings.HasPrefix(line, "    ") && (strings.ContainsAny(bare, "<[`&") || strings.Count(bare, "|")%3 != 0) {
			t.Fatalf("markup outside a code block: %q", line)
		}
	}

	var live strings.Builder
	progress := NewProgress(&live)
	progress.Preparing(report.Error)
	progress.Begin(len(report.Results), 2, report.Tested)
	for _, result := range report.Results {
		progress.Finished(result)
	}
	text := live.String() + summaryOf(t, report) + render(t, Compare(reportOf(Pass), report).Write) + markdown
	steers := func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.IsControl(r) || r == '\u202e' || r == '\u2028'
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, steers) {
		t.Fatalf("not harmless: %q", text)
	}
	return text
}

func TestPlainProgressHasALineForEachResult(t *testing.T) {
	var text strings.Builder
	progress := NewProgress(&text)
	progress.Preparing("building the handler")
	progress.Begin(2, 8, reportOf().Tested)
	progress.Phase("spot/queue", "starting")
	progress.Finished(failure())
	progress.Close()
	want := `building the handler
2 runs, 2 at a time: handler v1.25.6, cluster local, seed 1
✗ fail         spot/queue 7.2s  drained
`
	if text.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &text, want)
	}
}

// screenAfter plays the output as a terminal would, and returns the lines left on show.
func screenAfter(output string) []string {
	output = strings.NewReplacer("\x1b[?7l", "", "\x1b[?7h", "").Replace(output)
	erase := regexp.MustCompile(`\r\x1b\[(\d+)A\x1b\[J`)
	erasures := erase.FindAllStringSubmatch(output, -1)
	var screen []string
	for i, text := range erase.Split(output, -1) {
		for line := range strings.Lines(text) {
			screen = append(screen, line)
		}
		if i < len(erasures) {
			rows, _ := strconv.Atoi(erasures[i][1])
			screen = screen[:len(screen)-rows]
		}
	}
	return screen
}

func TestLiveProgressLeavesOnlyResultsBehind(t *testing.T) {
	var text strings.Builder
	progress := NewProgress(&text)
	progress.screen = os.Stdin
	screen := func() string {
		progress.mu.Lock()
		defer progress.mu.Unlock()
		return strings.Join(screenAfter(text.String()), "")
	}
	progress.Begin(30, 30, reportOf().Tested)
	progress.Phase("spot/queue", "starting")
	progress.Phase("spot/queue", "waiting for a drain")
	for i := range 20 {
		progress.Phase("other-"+strconv.Itoa(i), "booting")
	}
	if got := screen(); !regexp.MustCompile(`(?s)spot/queue +waiting for a drain.*and \d+ more.* 0/30`).MatchString(got) || strings.Contains(got, "starting") {
		t.Errorf("while running:\n%s", got)
	}
	progress.Finished(failure())
	progress.Close()
	if got := screen(); strings.Count(got, "\n") != 2 || !strings.HasSuffix(got, "drained\n") {
		t.Errorf("at the end:\n%s", got)
	}
}
