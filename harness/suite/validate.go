package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/engine/workload"
	"github.com/drainlab/drainlab/internal/fleet"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/lint"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/render"
	"github.com/drainlab/drainlab/scenarios"
)

// ValidateSelection returns the selected scenarios if nothing is wrong with any, and warnings about the settings that would
// do nothing. With no source, a chart that cannot be had is only a warning.
func ValidateSelection(ctx context.Context, selection scenarios.Selection, source Source) (selected []*scenario.Scenario, warnings []string, err error) {
	if selected, err = scenarios.Select(selection); err != nil {
		return nil, nil, err
	}
	plan, err := NewPlan(selected, PlanOptions{})
	if err != nil {
		return nil, nil, err
	}
	lab, err := Open(ctx, Config{Source: source}, plan.Pins...)
	if err != nil && source != (Source{}) {
		return nil, nil, err
	} else if err != nil {
		warnings = []string{"Helm values were not checked: " + err.Error()}
	}
	err = validate(plan.Runs, func(run Run) error {
		if lab == nil {
			return nil
		}
		rendered, err := lab.render(run)
		if rendered != nil {
			warnings = append(warnings, lab.ignored(run, rendered)...)
			for _, name := range rendered.Withheld {
				at := run.Scenario.Problem("handler", "")
				warnings = append(warnings, fmt.Sprintf("%s:%d: %s would never reach the handler: drainlab passes on only the settings that it knows, and those of --allow-env", at.File, at.Line, name))
			}
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return selected, slices.Compact(slices.Sorted(slices.Values(warnings))), nil
}

// ignored gives check's findings about the settings that do nothing in the run.
func (l *Lab) ignored(run Run, rendered *render.Install) (warnings []string) {
	found := run.install
	if found == nil {
		if found, _ = install.Resolve(run.Scenario); found == nil {
			return nil
		}
	}
	subject := lint.Rendered{Install: found, Build: l.build, Mode: run.Mode, Output: rendered}
	bothModes := slices.Contains(run.Scenario.Handler.Mode, scenario.IMDS) && slices.Contains(run.Scenario.Handler.Mode, scenario.QueueMode)
	for _, f := range slices.Concat(found.Findings, subject.Ignored(nil)) {
		if !bothModes || f.Rule != "other-mode" {
			warnings = append(warnings, fmt.Sprintf("%s: %s %s [%s]", f.Place, f.Cause, strings.Join(strings.Fields(f.Fix), " "), f.Rule))
		}
	}
	return warnings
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
		problems = slices.Concat(problems, fleet.Validate(run.Scenario), workload.Validate(run.Scenario), check.Validate(run.Scenario))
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
	stages, err := l.stages(run)
	if err != nil {
		return nil, err
	}
	return stages[0], nil
}

// stages is as render.Stages. With no handler, its one stage is nil.
func (l *Lab) stages(run Run) ([]*render.Install, error) {
	if run.Mode == scenario.None {
		return []*render.Install{nil}, nil
	}
	stages, err := render.Stages(l.earlier, l.build, run.Scenario, run.Mode, l.config.AllowEnv...)
	for i, stage := range stages {
		if i == 0 && len(stages) > 1 && l.config.From.Handler != "" {
			stage.Workload.Pod.Spec.Containers[0].Image = cluster.EarlierImage
		} else if l.counters != "" {
			stage.Env.Values[cluster.CoverEnv] = l.counters
		}
	}
	return stages, err
}
