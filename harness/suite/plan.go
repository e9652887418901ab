// Package suite plans and runs many scenarios, and keeps their results in an output folder.
//
// Open a Lab, which holds the handler and the clusters. Lab.Execute runs a Plan to a report; Lab.Run
// runs one scenario, for callers with plans of their own.
package suite

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/reports"
	"github.com/drainlab/drainlab/scenarios"
)

// DefaultSeed is fixed, so that shards on different machines agree, and reports compare like with like.
const DefaultSeed = 1

// LongLabel marks a scenario that runs in real time only if it is named.
const LongLabel = "long"

// Plan is the runs to make, in order.
type Plan struct {
	Runs      []Run
	Seed      uint64
	Profiles  []reports.Profile
	Selection reports.Selection
	Shard     reports.Shard
	// Pins holds the versions that the scenarios' own installs ask for. Give them to Open.
	Pins []install.Pin
}

// PlanOptions says how scenarios become runs.
type PlanOptions struct {
	// Modes, if any are given, are the only ones to run.
	Modes []scenario.Mode
	// Only, if any are given, are the titles of the only runs to make.
	Only   []string
	Repeat int
	Seed   uint64
	Shard  reports.Shard
	// Shuffle orders the runs by the seed, to show that none depends on what a reused cluster ran before.
	Shuffle bool
	// AllowEnv is as in Config.
	AllowEnv []string
}

// Load plans the scenarios that a selection names.
func Load(selection scenarios.Selection, options PlanOptions) (*Plan, error) {
	selected, err := scenarios.Select(selection)
	if err != nil {
		return nil, err
	}
	plan, err := NewPlan(selected, options)
	if err != nil {
		return nil, err
	}
	for i, run := range plan.Runs {
		plan.Runs[i].Selector = selectorOf(run.Scenario, selection.Args)
		plan.Runs[i].Long = slices.Contains(run.Scenario.Labels, LongLabel) && !slices.Contains(selection.Args, plan.Runs[i].Selector)
	}
	plan.Profiles, err = profilesOf(selection)
	return plan, err
}

// NewPlan makes a run of each scenario, mode and repeat, and keeps this shard's share.
func NewPlan(selected []*scenario.Scenario, options PlanOptions) (*Plan, error) {
	plan := &Plan{Seed: options.Seed, Shard: options.Shard, Selection: reports.Selection{Repeat: max(options.Repeat, 1)}}
	var problems scenario.Problems
	installs := map[string]*install.Install{}
	selected = slices.Clone(selected)
	for i, s := range selected {
		fromFiles := len(s.Handler.Install) > 0
		found, more := install.Resolve(s)
		if problems = append(problems, more...); found != nil && fromFiles {
			plan.Pins = append(plan.Pins, found.Pin)
		}
		selected[i], installs[s.Name] = install.Conceal(s, options.AllowEnv...), found
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	selected = slices.SortedFunc(slices.Values(selected), func(a, b *scenario.Scenario) int {
		return cmp.Or(cmp.Compare(estimate(b), estimate(a)), cmp.Compare(a.Name, b.Name))
	})
	whole := sha256.New()
	for _, s := range selected {
		digest := digestOf(s)
		for _, mode := range s.Handler.Mode {
			for repeat := range plan.Selection.Repeat {
				run := Run{Scenario: s, Mode: mode, Repeat: repeat, Seed: options.Seed, install: installs[s.Name]}
				if !allows(options.Modes, mode) || !allows(options.Only, run.Title()) {
					continue
				}
				if dealtTo(plan.Selection.Runs, options.Shard) {
					plan.Runs = append(plan.Runs, run)
				}
				plan.Selection.Runs++
				fmt.Fprintln(whole, run.Title(), digest)
			}
		}
	}
	if plan.Selection.Runs == 0 {
		return nil, inputErrorf("none of the selected scenarios has a run that --mode and --failed allow%s", strings.Join(slices.Concat([]string{""}, options.Only), "\n  last time's failure: "))
	}
	if options.Shuffle {
		slices.SortFunc(plan.Runs, func(a, b Run) int { return cmp.Compare(a.ownSeed(), b.ownSeed()) })
	}
	plan.Selection.Digest = fmt.Sprintf("%.8x", whole.Sum(nil))
	return plan, nil
}

func allows[T comparable](only []T, value T) bool {
	return len(only) == 0 || slices.Contains(only, value)
}

// dealtTo deals runs forwards and then backwards, so that the first shard does not get the longest of every round.
func dealtTo(position int, shard reports.Shard) bool {
	if shard.Count == 0 {
		return true
	}
	seat := position % shard.Count
	if position/shard.Count%2 == 1 {
		seat = shard.Count - 1 - seat
	}
	return seat == shard.Index-1
}

// ownSeed is the same wherever the run falls in a plan. It fits a double, so that any JSON reader keeps it whole.
func (r Run) ownSeed() uint64 {
	sum := sha256.Sum256(fmt.Appendln(nil, r.Seed, r.Scenario.Name, r.Mode, r.Repeat))
	return binary.BigEndian.Uint64(sum[:]) >> 11
}

func digestOf(s *scenario.Scenario) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(scenario.Marshal(s)))
}

// selectorOf gives the path of a scenario that an argument found on disk, and the name of a built-in one.
func selectorOf(s *scenario.Scenario, args []string) string {
	for _, arg := range args {
		if within, err := filepath.Rel(arg, s.Source.File); err == nil && filepath.IsLocal(within) && exists(arg) && exists(s.Source.File) {
			return s.Source.File
		}
	}
	return s.Name
}

// profilesOf lists all that is in each profile that was asked for, so that a report knows what it left out.
func profilesOf(selection scenarios.Selection) ([]reports.Profile, error) {
	names := slices.Compact(slices.Sorted(slices.Values(selection.Profiles)))
	if isEmpty(selection) {
		names = []string{scenarios.DefaultProfile}
	}
	var profiles []reports.Profile
	for _, name := range names {
		members, err := scenarios.Select(scenarios.Selection{Profiles: []string{name}})
		if err != nil {
			return nil, err
		}
		profile := reports.Profile{Name: name, Cases: map[string]string{}}
		for _, s := range members {
			for _, mode := range s.Handler.Mode {
				profile.Cases[Run{Scenario: s, Mode: mode}.Title()] = digestOf(install.Conceal(s))
			}
		}
		profiles = append(profiles, profile)
	}
	return profiles, nil
}

func isEmpty(selection scenarios.Selection) bool {
	return len(selection.Args)+len(selection.Profiles)+len(selection.Labels) == 0
}
