package htmlreport

import (
	"bufio"
	"io"
	"io/fs"

	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/sheet"
	"github.com/drainlab/drainlab/reports"
)

// WriteAnswer writes the page of drainlab check. The runs only show what happened, so their verdicts are left out.
func WriteAnswer(w io.Writer, answer sheet.Sheet, results []reports.Result, folder fs.FS) error {
	page := struct {
		sheet.Sheet
		Tone check.Verdict
		Runs []run
	}{Sheet: answer, Tone: toneOf(answer.Exit)}
	for position, result := range results {
		result.Verdict, result.Checks, result.Warnings = "", nil, nil
		page.Runs = append(page.Runs, run{Result: result, position: position, folder: folder})
	}
	buffered := bufio.NewWriter(w)
	if err := templates.ExecuteTemplate(buffered, "answer.html", page); err != nil {
		return err
	}
	return buffered.Flush()
}

// Anchor is where on a page a run is.
func Anchor(result reports.Result) string { return run{Result: result}.ID() }
