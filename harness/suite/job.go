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

	// wantsAll is set if the job must try every one of last time's failures.
	wantsAll bool
}

// Run checks everything, makes the runs, and writes the report to the folder that it returns. Once
// there is a report, every failure is in it.
func (j Job) Run(ctx context.Context) (report *reports.Report, dir string, err error) {
	j.Plan.AllowEnv = j.Lab.AllowEnv
	plan, err := Load(j.Selection, j.Plan)
	if err != nil {
		return nil, "", err
	}
	leftOut, err := j.leftOut(plan)
	if err != nil {
		return nil, "", err
	}
	lab, err := Open(ctx, j.Lab, plan.Pins...)
	if err != nil {
		return nil, "", err
	}
	return lab.Work(plan.Runs, j.Out, j.Overwrite, func(out *Output) (*reports.Report, error) {
		report, err := lab.Execute(ctx, plan, out, j.Options)
		if err != nil {
			return nil, err
		}
		// Written now, because taking clusters down is slow enough for a second Ctrl-C to come.
		out.WriteReport(report)
		for _, f := range leftOut {
			lab.config.Progress.Note(f.Title + " failed earlier and was not run now; --failed still has it")
		}
		if err := rememberLast(out.Dir, report, leftOut); err != nil {
			lab.config.Progress.Note("--failed will not know of this run: " + err.Error())
		}
		return report, nil
	})
}

// Work validates the runs, claims an output folder as NewOutput does, calls do, and closes the lab.
// It returns the report that do made, and the folder.
func (l *Lab) Work(runs []Run, dir string, overwrite bool, do func(*Output) (*reports.Report, error)) (*reports.Report, string, error) {
	if err := l.Validate(runs); err != nil {
		return nil, "", err
	}
	out, err := NewOutput(dir, overwrite)
	if err != nil {
		return nil, "", err
	}
	defer out.Close()
	report, err := do(out)
	l.config.Progress.Close()
	if closeErr := l.Close(); err != nil {
		return nil, "", errors.Join(err, closeErr)
	} else if closeErr != nil {
		report.Error = cmp.Or(report.Error, "cleaning up: "+closeErr.Error())
	}
	return report, out.Dir, nil
}
