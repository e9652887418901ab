package suite

import (
	"context"
	"errors"
	"fmt"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/render"
	"github.com/drainlab/drainlab/scenarios"
)

// ValidateSelection returns the selected scenarios if nothing is wrong with any. It checks Helm values
// only if source names a handler or a chart, since that may mean a download.
func ValidateSelection(ctx context.Context, selection scenarios.Selection, source Source) ([]*scenario.Scenario, error) {
	selected, err := scenarios.Select(selection)
	if err != nil {
		return nil, err
	}
	plan, err := NewPlan(selected, PlanOptions{})
	if err != nil {
		return nil, err
	}
	if source == (Source{}) {
		err = validate(plan.Runs, func(Run) error { return nil })
	} else {
		var lab *Lab
		if lab, err = Open(ctx, Config{Source: source}, plan.Pins...); err == nil {
			err = lab.Validate(plan.Runs)
		}
	}
	if err != nil {
		return nil, err
	}
	return selected, nil
}

// Validate finds all that is wrong with the runs' scenarios, their Helm values included.
func (l *Lab) Validate(runs []Run) error {
	return validate(runs, func(run Run) error {
		_, err := l.render(run)
		return err
	})
}

func validate(runs []Run, renderRun func(Run) error) error {
	var problems scenario.Problems
	seen := map[string]bool{}
	for _, run := range runs {
		name := run.result().Case()
		if seen[name] {
			continue
		}
		seen[name] = true
		problems = append(problems, fleet.Validate(run.Scenario)...)
		for i, d := range run.Scenario.KnownDefects {
			path := fmt.Sprintf("knownDefects[%d].id", i)
			switch listed, ok := nth.FindDefect(d.ID); {
			case d.ID == "", d.ID == scenario.AnyDefect && d.Check == "":
			case !ok:
				problems = append(problems, run.Scenario.Problem(path, "no listed defect has the id %q; docs/suite.md has them", d.ID))
			case d.Check == "" && !listed.Recognisable():
				problems = append(problems, run.Scenario.Problem(path, "drainlab cannot recognise this defect by itself; add check and observed"))
			}
		}
		err := renderRun(run)
		if more, ok := errors.AsType[scenario.Problems](err); ok {
			problems = append(problems, more...)
		} else if err != nil {
			return fmt.Errorf("%s: %w", run.Title(), err)
		}
	}
	return problems.Err()
}

func (l *Lab) render(run Run) (*render.Install, error) {
	if run.Mode == scenario.None {
		return nil, nil
	}
	return render.Render(l.build, run.Scenario, run.Mode)
}
