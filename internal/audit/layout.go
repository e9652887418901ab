package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/internal/sheet"
	"github.com/drainlab/drainlab/reports"
)

// Sheet lays the answer out.
func (a *Answer) Sheet() sheet.Sheet {
	s := sheet.Sheet{Exit: a.Exit}
	count := map[string]int{}
	for _, one := range a.all() {
		part := one.part()
		s.Parts = append(s.Parts, part)
		for _, f := range part.Findings {
			count[f.Severity]++
		}
	}
	s.Summary = words.Count(count[string(install.Error)], "error") + ", " + words.Count(count[string(install.Warning)], "warning")
	if count[waived] > 0 {
		s.Summary += fmt.Sprintf(", %d waived", count[waived])
	}
	if len(s.Parts) > 1 {
		s.Summary += " for " + words.Count(len(s.Parts), "install")
	}
	if s.Summary += fmt.Sprintf(" in %.1fs.", a.Seconds); a.Strict {
		s.Summary += " Warnings count as errors."
	}
	s.Lists = slices.Concat(
		fileList("Read", a.Files, func(f install.File) string { return f.ReadAs }),
		fileList("Passed over", a.Files, func(f install.File) string { return f.PassedOver }),
		sheet.ListOf("No verdict", a.Undecided))
	return s
}

const waived = "waived"

func fileList(title string, files []install.File, by func(install.File) string) []sheet.List {
	names := map[string][]string{}
	for _, f := range files {
		if key := by(f); key != "" {
			names[key] = append(names[key], f.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	list := sheet.List{Title: title}
	for _, key := range slices.Sorted(maps.Keys(names)) {
		list.Items = append(list.Items, sheet.Item{Text: key, Names: names[key]})
	}
	return []sheet.List{list}
}

func (a *Answer) part() sheet.Part {
	p := sheet.Part{Title: fmt.Sprintf("%s (%s)", a.Source, a.Format), Lists: sheet.ListOf("Assumed", a.Assumptions)}
	if a.From != "" {
		p.Title += ", as " + a.From + " applies it"
	}
	tested := fmt.Sprintf("Kubernetes %s on %s", a.Kubernetes, a.Cluster)
	if mode := map[scenario.Mode]string{scenario.IMDS: "IMDS", scenario.QueueMode: "queue"}[a.Mode]; mode != "" {
		p.Title += ", in " + mode + " mode"
		tested = fmt.Sprintf("handler %s, chart %s, %s", a.Handler.Version, a.Chart.Version, tested)
	}
	if p.Lines = []string{"Tested with " + tested}; a.Pin != "" {
		p.Lines = append(p.Lines, a.Pin)
	}
	const without = ", without the handler"
	p.Tables = []sheet.Table{a.nodeTable("Nodes")}
	if a.WithoutHandler != nil {
		p.Tables = append(p.Tables, a.WithoutHandler.nodeTable("Nodes"+without))
		p.Tables[1].Note = a.describeRemoval()
	}
	if p.Tables = append(p.Tables, a.applicationTables("Applications")...); a.WithoutHandler != nil {
		p.Tables = append(p.Tables, a.WithoutHandler.applicationTables("Applications"+without)...)
	}
	for _, f := range a.Findings {
		shown := sheet.Finding{Severity: string(f.Severity), Rule: f.Rule, File: f.File, Line: f.Line, Cause: f.Cause, Fix: f.Fix}
		if f.Resource != "" {
			shown.Cause = f.Resource + ": " + f.Cause
		}
		if f.Waived != "" {
			shown.Severity, shown.Cause = waived, shown.Cause+" Reason: "+f.Waived
		}
		p.Findings = append(p.Findings, shown)
	}
	return p
}

// describeRemoval names the drains that would be lost with the handler.
func (a *Answer) describeRemoval() string {
	var lost []string
	for i, row := range a.Groups {
		var titles []string
		for _, k := range history.NoticeKinds {
			switch without := a.WithoutHandler.Groups[i].Cells[k.Name]; {
			case without.Outcome == NoVerdict || row.Cells[k.Name].Outcome == NoVerdict:
				return "Some runs have no verdict, so what removing the handler would do is not known."
			case row.Cells[k.Name].drained() && !without.drained():
				titles = append(titles, article(k.Title))
			}
		}
		if titles != nil {
			lost = append(lost, row.Name+" on "+words.List(titles))
		}
	}
	if lost == nil {
		return "Removing the handler would lose no drain."
	}
	return "Removing the handler would lose these drains: " + strings.Join(lost, "; ") + "."
}

func (a *Answer) nodeTable(title string) sheet.Table {
	table := sheet.Table{Title: title, Head: []string{"Group", "Nodes"}}
	columns := slices.DeleteFunc(slices.Clone(history.NoticeKinds), func(k history.NoticeKind) bool {
		return !slices.ContainsFunc(a.Groups, func(row Row) bool { _, has := row.Cells[k.Name]; return has })
	})
	if a.Mode == scenario.QueueMode {
		table.Head = append(table.Head, "Tag", "Feed")
	}
	for _, k := range columns {
		table.Head = append(table.Head, words.Capital(k.Title))
	}
	for _, row := range a.Groups {
		nodes := row.CapacityType + map[string]string{scenario.Managed: ", managed", install.Pool: ", Karpenter", autoMode: ", Auto Mode"}[row.Type]
		if row.Assumed {
			nodes += ", assumed"
		}
		cells := []sheet.Cell{{Text: row.Name}, {Text: nodes}}
		if a.Mode == scenario.QueueMode {
			cells = append(cells, sheet.Cell{Text: row.Tag}, sheet.Cell{Text: row.Feed})
		}
		for _, k := range columns {
			cell := row.Cells[k.Name]
			cells = append(cells, sheet.Cell{Text: cell.String(), Run: cell.Run, Tone: cell.tone(k)})
		}
		table.Rows = append(table.Rows, cells)
	}
	if a.Mode != scenario.None {
		table.Note = "The handler's pods landed on " + a.describeLandings() + "."
	}
	return table
}

// String gives a dash for a kind of interruption that the group cannot get.
func (c Cell) String() string {
	switch c.Outcome {
	case "":
		return "-"
	case Drained:
		return fmt.Sprintf("drained in %.1fs", c.Seconds)
	}
	return string(c.Outcome)
}

// tone is red wherever pods went down with their machine.
func (c Cell) tone(k history.NoticeKind) reports.Verdict {
	switch {
	case c.Outcome == "":
		return ""
	case c.drained():
		return reports.Pass
	case c.Outcome == NoVerdict:
		return reports.Inconclusive
	case k.Fatal:
		return reports.Fail
	}
	return reports.Skipped
}

func (a *Answer) describeLandings() string {
	var nodes []string
	for _, landing := range a.HandlerPods {
		nodes = append(nodes, fmt.Sprintf("%s (%s)", landing.Node, landing.CapacityType))
	}
	return cmp.Or(strings.Join(nodes, ", "), "no node")
}

func (a *Answer) applicationTables(title string) []sheet.Table {
	table := sheet.Table{Title: title, Head: []string{"Application", "Interruption", "Group", "Fewest ready", "Down", "Killed", "Requests lost"}}
	for _, row := range a.Applications {
		name := row.Name
		for _, k := range history.NoticeKinds {
			if e, tried := row.Effects[k.Name]; tried {
				table.Rows, name = append(table.Rows, append([]sheet.Cell{{Text: name}, {Text: k.Title}, {Text: e.Group}}, e.cells()...)), ""
			}
		}
	}
	if table.Rows == nil {
		return nil
	}
	return []sheet.Table{table}
}

func (e Effect) cells() []sheet.Cell {
	if e.NoVerdict {
		return []sheet.Cell{{Text: string(NoVerdict), Run: e.Run, Tone: reports.Inconclusive}, {}, {}, {}}
	}
	cell := func(text string, harm bool) sheet.Cell {
		if harm {
			return sheet.Cell{Text: text, Run: e.Run, Tone: reports.Fail}
		}
		return sheet.Cell{Text: text, Run: e.Run}
	}
	lost := sheet.Cell{Text: "-"}
	if e.RequestsLost != nil {
		lost = cell(strconv.Itoa(*e.RequestsLost), *e.RequestsLost > 0)
	}
	return []sheet.Cell{
		cell(fmt.Sprintf("%d of %d", e.FewestReady, e.Pods), e.FewestReady == 0), cell(e.downtime(), e.StaysDown || e.DownSeconds > 0),
		cell(strconv.Itoa(e.Killed), e.Killed > 0), lost,
	}
}

func (e Effect) downtime() string {
	if e.StaysDown {
		return "for good"
	}
	return fmt.Sprintf("%.1fs", e.DownSeconds)
}

// Refusal lays out why some files cannot be checked.
func Refusal(problems scenario.Problems) sheet.Sheet {
	s := sheet.Sheet{Exit: reports.ExitBadInput, Summary: "The files cannot be checked."}
	for _, p := range problems {
		s.Findings = append(s.Findings, sheet.Finding{Severity: string(install.Error), Rule: "unreadable", File: p.File, Line: p.Line, Cause: p.Unquoted().Message})
	}
	return s
}
