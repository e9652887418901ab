package suite

import (
	"cmp"
	"context"
	"errors"

	"github.com/drainlab/drainlab/reports"
	"github.com/drainlab/drainlab/scenarios"
)

// Job is all that drainlab run is told.
type Job struct {
	Selection scenarios.Selection
	Plan      PlanOptions
	Lab       Config
	Options
	// Out and Overwrite are as for NewOutput.
	Out       string
	Overwrite bool
}

// Run checks everything, makes the runs, and writes the report to the folder that it returns. Once
// there is a report, every failure is in it.
func (j Job) Run(ctx context.Context) (report *reports.Report, dir string, err error) {
	plan, err := Load(j.Selection, j.Plan)
	if err != nil {
		return nil, "", err
	}
	lab, err := Open(ctx, j.Lab, plan.Pins...)
	if err != nil {
		return nil, "", err
	}
	if err := lab.Validate(plan.Runs); err != nil {
		return nil, "", err
	}
	out, err := NewOutput(j.Out, j.Overwrite)
	if err != nil {
		return nil, "", err
	}
	defer out.Close()

	if report, err = lab.Execute(ctx, plan, out, j.Options); err != nil {
		return nil, "", errors.Join(err, lab.Close())
	}
	// Written first, because taking clusters down is slow enough for a second Ctrl-C to come.
	out.WriteReport(report)
	if err := rememberLast(out.Dir); err != nil {
		lab.config.Progress.Note("--failed will not know of this run: " + err.Error())
	}
	lab.config.Progress.Close()
	if err := lab.Close(); err != nil {
		report.Error = cmp.Or(report.Error, "cleaning up: "+err.Error())
	}
	return report, out.Dir, nil
}
