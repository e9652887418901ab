// Package htmlreport writes a report as one page that needs no other file and no network.
//
// Verdicts and explanations are plain HTML. Each history is condensed here to a timeline of bounded
// size, which the page's script draws when it comes into view.
package htmlreport

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/reports"
)

// FileName is the page's name in an output folder.
const FileName = "index.html"

//go:embed assets
var assets embed.FS

var (
	script = bundle("assets/*.js")
	styles = bundle("assets/*.css")
	// policy lets the page's own script and styles run, and lets nothing be fetched or sent.
	policy = fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
		hashOf(script), hashOf(styles))

	templates = template.Must(template.New("").Funcs(template.FuncMap{
		"plain": plain, "lines": reports.HarmlessLines, "count": count, "seconds": seconds, "pathEscape": url.PathEscape, "base": path.Base,
		"script": func() template.JS { return template.JS(script) },
		"styles": func() template.CSS { return template.CSS(styles) },
		"policy": func() string { return policy },
	}).ParseFS(assets, "assets/*.html"))
)

// Write writes the page. folder is the output folder, from which it reads one history at a time. A
// history that cannot be read costs its run the timeline, and the page says so.
func Write(w io.Writer, report *reports.Report, folder fs.FS) error {
	buffered := bufio.NewWriter(w)
	if err := templates.ExecuteTemplate(buffered, "page.html", newPage(report, folder)); err != nil {
		return err
	}
	return buffered.Flush()
}

type page struct {
	*reports.Report
	// Runs holds the results, the worst first.
	Runs []run
	// Troubles holds the first of those that failed or have no verdict, and MoreTroubles counts the rest.
	Troubles                 []run
	MoreTroubles             int
	Tallies                  []tally
	Modes                    []string
	Known, Unexpected        []reports.Defect
	ByCheck, ByScenarioCheck []distribution
}

type tally struct {
	Verdict check.Verdict
	Runs    int
}

func newPage(report *reports.Report, folder fs.FS) page {
	p := page{Report: report, Known: reports.KnownDefects(report.Results), Unexpected: reports.UnexpectedPasses(report.Results)}
	p.ByCheck, p.ByScenarioCheck = distributions(report.Results)
	worstFirst := slices.SortedStableFunc(slices.Values(report.Results), func(a, b reports.Result) int {
		return cmp.Compare(slices.Index(reports.Verdicts, a.Verdict), slices.Index(reports.Verdicts, b.Verdict))
	})
	for position, result := range worstFirst {
		p.Runs, p.Modes = append(p.Runs, run{Result: result, position: position, folder: folder}), append(p.Modes, result.Mode)
		if report.Failed(result) || result.Undecided() {
			p.Troubles = append(p.Troubles, p.Runs[position])
		}
	}
	if len(p.Troubles) == 1 {
		p.Runs[p.Troubles[0].position].Open = true
	}
	const mostTroubles = 12
	p.MoreTroubles = max(len(p.Troubles)-mostTroubles, 0)
	p.Troubles = p.Troubles[:len(p.Troubles)-p.MoreTroubles]
	p.Modes = slices.Compact(slices.Sorted(slices.Values(p.Modes)))
	counts := reports.Count(report.Results)
	for _, verdict := range reports.Verdicts {
		if counts[verdict] > 0 {
			p.Tallies = append(p.Tallies, tally{verdict, counts[verdict]})
		}
	}
	return p
}

// Tone is the verdict whose colour and symbol the headline takes.
func (p page) Tone() check.Verdict { return toneOf(p.ExitCode()) }

// ToneOf is the verdict whose colour a grade takes.
func (page) ToneOf(grade reports.Grade) check.Verdict {
	return map[reports.Grade]check.Verdict{reports.Conformant: check.Pass, reports.Partial: check.Inconclusive, reports.NotConformant: check.Fail}[grade]
}

func toneOf(exit int) check.Verdict {
	return cmp.Or(map[int]check.Verdict{reports.ExitPassed: check.Pass, reports.ExitFailed: check.Fail}[exit], check.Inconclusive)
}

func bundle(pattern string) string {
	var all strings.Builder
	names, _ := fs.Glob(assets, pattern) // Only a bad pattern is an error.
	for _, name := range names {
		text, _ := assets.ReadFile(name) // Glob has just found it.
		all.Write(text)
	}
	// Browsers drop carriage returns before they hash, and a checkout may have added some.
	return strings.ReplaceAll(all.String(), "\r", "")
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
