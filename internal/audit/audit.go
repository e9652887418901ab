// Package audit answers drainlab check: it runs a user's own installs through each kind of interruption,
// and says what the histories show.
package audit

import (
	"cmp"
	"context"
	"errors"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/repofile"
)

// Job is all that drainlab check is told.
type Job struct {
	Input install.Input
	Lab   suite.Config
	// Strict makes warnings fail, and Without adds the answer for the same files with no handler.
	Strict, Without bool
	// Waivers is their file. The default is that of the checkout.
	Waivers string
	// Out and Overwrite are as for suite.NewOutput.
	Out       string
	Overwrite bool
}

// Run checks the installs, and writes the answer and the usual reports. suite.IsBadInput tells its errors apart.
func (j Job) Run(ctx context.Context) (*Answer, error) {
	j.Input.Applications = true
	waivers, err := repofile.Find(j.Waivers, j.Input.Paths)
	if err != nil {
		return nil, err
	}
	j.Input.Known = waivers.Name
	found, err := install.ReadAll(j.Input)
	if err != nil {
		return nil, err
	}
	b := newBench(j.Lab)
	subjects, err := j.prepareAll(ctx, b, found.Installs)
	if err != nil {
		return nil, err
	}
	out, err := suite.NewOutput(j.Out, j.Overwrite)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	report, err := b.test(ctx, subjects, out)
	if closeErr := b.close(); err != nil {
		return nil, errors.Join(err, closeErr)
	} else if closeErr != nil {
		report.Error = cmp.Or(report.Error, "cleaning up: "+closeErr.Error())
	}

	answer := answerAll(subjects, report)
	answer.Files, answer.Strict, answer.Dir = found.Files, j.Strict, out.Dir
	answer.waive(waivers)
	answer.fill(report)
	answer.write(out, report, b.results())
	return answer, nil
}

// prepareAll reports the problems of every install at once.
func (j Job) prepareAll(ctx context.Context, b *bench, installs []*install.Install) (subjects []*subject, err error) {
	var problems scenario.Problems
	for _, found := range installs {
		s, err := b.prepare(ctx, found)
		if err == nil && j.Without && s.Mode != scenario.None {
			s.without, err = s.withoutHandler()
		}
		if more, bad := errors.AsType[scenario.Problems](err); bad {
			problems = append(problems, more...)
		} else if err != nil {
			return nil, err
		}
		subjects = append(subjects, s)
	}
	return subjects, problems.Err()
}
