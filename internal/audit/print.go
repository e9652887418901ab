package audit

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/reports"
)

// page is text for a terminal. Whatever goes into it is made harmless.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(reports.Harmless(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) section(title string, items []string) {
	if len(items) > 0 {
		p.line("")
		p.line("%s", title)
	}
	for _, item := range items {
		p.line("  - %s", item)
	}
}

// WriteText writes the answer for people, with what they must act on last.
func (a *Answer) WriteText(w io.Writer) error {
	var p page
	p.line("%s (%s), in %s mode", a.Source, a.Format, map[scenario.Mode]string{scenario.IMDS: "IMDS", scenario.QueueMode: "queue"}[a.Mode])
	p.line("Tested with handler %s, chart %s, Kubernetes %s on %s", a.Handler.Version, a.Chart.Version, a.Kubernetes, a.Cluster)
	if a.Pin != "" {
		p.line("%s", a.Pin)
	}
	p.line("")
	a.writeTable(&p)
	p.line("")
	p.line("The handler's pods landed on %s.", a.describeLandings())
	a.writeApplications(&p)
	p.section("Assumed", a.Assumptions)

	count := map[install.Severity]int{}
	for _, f := range a.Findings {
		count[f.Severity]++
		p.line("")
		if f.Resource != "" {
			f.Cause = f.Resource + ": " + f.Cause
		}
		p.line("%s: %s: %s [%s]", f.Place, f.Severity, f.Cause, f.Rule)
		lead := "  fix: "
		for line := range strings.SplitSeq(f.Fix, "\n") {
			p.line("%s%s", lead, line)
			lead = "         "
		}
	}
	p.section("No verdict", a.Undecided)
	p.line("")
	headline := map[int]string{reports.ExitPassed: "Passed", reports.ExitFailed: "Failed", reports.ExitNoVerdict: "No verdict"}[a.Exit]
	p.line("%s: %s, %s in %.1fs. The scenarios and their reports are in %s", headline,
		words.Count(count[install.Error], "error"), words.Count(count[install.Warning], "warning"), a.Seconds, a.dir)
	_, err := io.WriteString(w, p.String())
	return err
}

func (a *Answer) writeTable(p *page) {
	columns := slices.DeleteFunc(slices.Clone(history.NoticeKinds), func(k history.NoticeKind) bool {
		return !slices.ContainsFunc(a.Groups, func(row Row) bool { _, has := row.Cells[k.Name]; return has })
	})
	var rows [][]string
	write := func(cells []string) { rows = append(rows, cells) }
	heading := []string{"GROUP", "NODES"}
	if a.Mode == scenario.QueueMode {
		heading = append(heading, "TAG", "FEED")
	}
	for _, k := range columns {
		heading = append(heading, strings.ToUpper(k.Title))
	}
	write(heading)
	for _, row := range a.Groups {
		cells := []string{row.Name, row.CapacityType + map[string]string{scenario.Managed: ", managed", install.Pool: ", Karpenter"}[row.Type]}
		if row.Assumed {
			cells[1] += ", assumed"
		}
		if a.Mode == scenario.QueueMode {
			cells = append(cells, row.Tag, row.Feed)
		}
		for _, k := range columns {
			cells = append(cells, row.Cells[k.Name].String())
		}
		write(cells)
	}
	p.table(rows)
}

func (p *page) table(rows [][]string) {
	table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(reports.Harmless(cell), "\t", " ")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // A strings.Builder takes everything.
}

func (a *Answer) writeApplications(p *page) {
	rows := [][]string{{"APPLICATION", "INTERRUPTION", "GROUP", "FEWEST READY", "DOWN", "KILLED", "REQUESTS LOST"}}
	for _, row := range a.Applications {
		name := row.Name
		for _, k := range history.NoticeKinds {
			if e, tried := row.Effects[k.Name]; tried {
				rows, name = append(rows, append([]string{name, k.Title, e.Group}, e.cells()...)), ""
			}
		}
	}
	if len(rows) > 1 {
		p.line("")
		p.table(rows)
	}
}

func (e Effect) cells() []string {
	if e.NoVerdict {
		return []string{string(NoVerdict)}
	}
	down, lost := e.downtime(), "-"
	if e.RequestsLost != nil {
		lost = strconv.Itoa(*e.RequestsLost)
	}
	return []string{fmt.Sprintf("%d of %d", e.FewestReady, e.Pods), down, strconv.Itoa(e.Killed), lost}
}

func (e Effect) downtime() string {
	if e.StaysDown {
		return "for good"
	}
	return fmt.Sprintf("%.1fs", e.DownSeconds)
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

func (a *Answer) describeLandings() string {
	var nodes []string
	for _, landing := range a.HandlerPods {
		nodes = append(nodes, fmt.Sprintf("%s (%s)", landing.Node, landing.CapacityType))
	}
	if nodes == nil {
		return "no node"
	}
	return strings.Join(nodes, ", ")
}
