package suite

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/reports"
	"github.com/drainlab/drainlab/scenarios"
)

func scenarioText(name, modes string, waitSeconds int) string {
	return fmt.Sprintf(`version: 1
name: %s
handler: {mode: [%s]}
nodeGroups: [{name: spot}]
steps:
  - wait: %ds
expect:
  - untouched:   # a comment
      node: spot-0
  - never: {event: webhook}
`, name, modes, waitSeconds)
}

func parse(t *testing.T, name, modes string, waitSeconds int) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse(name+".yaml", []byte(scenarioText(name, modes, waitSeconds)))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func planOf(t *testing.T, options PlanOptions, selected ...*scenario.Scenario) *Plan {
	t.Helper()
	plan, err := NewPlan(selected, options)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func titles(runs []Run) []string {
	var titles []string
	for _, run := range runs {
		titles = append(titles, run.Title())
	}
	return titles
}

func TestPlanPutsTheLongestFirst(t *testing.T) {
	short, long := parse(t, "a-short", "imds, queue", 1), parse(t, "b-long", "queue", 9)
	for want, options := range map[string]PlanOptions{
		"b-long/queue, a-short/imds, a-short/queue": {},
		"a-short/imds, a-short/imds #2":             {Repeat: 2, Modes: []scenario.Mode{scenario.IMDS}},
		"b-long/queue #3":                           {Repeat: 3, Only: []string{"b-long/queue #3"}},
	} {
		if got := strings.Join(titles(planOf(t, options, short, long).Runs), ", "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	short.Timeout = 40 * time.Second
	if first := planOf(t, PlanOptions{}, short, long).Runs[0]; first.Scenario != short {
		t.Errorf("%s comes before a scenario that asks for 40 s", first.Title())
	}
	if _, err := NewPlan([]*scenario.Scenario{long}, PlanOptions{Modes: []scenario.Mode{scenario.IMDS}}); !IsBadInput(err) {
		t.Errorf("a plan with no runs gave %v", err)
	}
}

func TestShuffleFollowsTheSeedAndKeepsAShardsRuns(t *testing.T) {
	order := func(seed uint64, shuffle bool) []string {
		options := PlanOptions{Repeat: 12, Seed: seed, Shuffle: shuffle, Shard: reports.Shard{Index: 1, Count: 2}}
		return titles(planOf(t, options, parse(t, "a", "imds, queue", 1)).Runs)
	}
	plain, shuffled := order(1, false), order(1, true)
	if slices.Equal(shuffled, plain) || slices.Equal(shuffled, order(2, true)) || !slices.Equal(shuffled, order(1, true)) {
		t.Errorf("seed 1 gives %v, and seed 2 gives %v", shuffled, order(2, true))
	}
	if !slices.Equal(slices.Sorted(slices.Values(shuffled)), slices.Sorted(slices.Values(plain))) {
		t.Errorf("the shard has %v, want %v", shuffled, plain)
	}
}

func TestShardsSplitAnySelectionEvenly(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		var selected []*scenario.Scenario
		for i := range 1 + random.IntN(12) {
			selected = append(selected, parse(t, fmt.Sprint("s", i), []string{"imds", "queue", "imds, queue"}[random.IntN(3)], 1+random.IntN(4)))
		}
		options := PlanOptions{Repeat: 1 + random.IntN(3), Seed: seed}
		whole := planOf(t, options, selected...)
		seeds := map[uint64]string{}
		for _, run := range whole.Runs {
			seeds[run.ownSeed()] = run.Title()
		}

		var sizes []int
		for count, index := 1+random.IntN(9), 1; index <= count; index++ {
			// Machines need not list the files in the same order.
			random.Shuffle(len(selected), func(i, j int) { selected[i], selected[j] = selected[j], selected[i] })
			options.Shard = reports.Shard{Index: index, Count: count}
			shard := planOf(t, options, selected...)
			if shard.Selection != whole.Selection {
				t.Fatalf("seed %d: shard %d is of %+v, not %+v", seed, index, shard.Selection, whole.Selection)
			}
			for _, run := range shard.Runs {
				if seeds[run.ownSeed()] != run.Title() {
					t.Fatalf("seed %d: %s is in two shards, shares a seed, or has a new one", seed, run.Title())
				}
				delete(seeds, run.ownSeed())
			}
			sizes = append(sizes, len(shard.Runs))
		}
		if len(seeds) > 0 || slices.Max(sizes)-slices.Min(sizes) > 1 {
			t.Fatalf("seed %d: shards of sizes %v leave out %v", seed, sizes, seeds)
		}
	}
}

func TestTheSelectionsDigestFollowsMeaningAlone(t *testing.T) {
	original := parse(t, "a", "imds", 1)
	resaved, err := scenario.Parse("b.yaml", []byte("# note\r\n"+strings.ReplaceAll(scenarioText("a", "imds", 1), "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	digest := func(s *scenario.Scenario) string { return planOf(t, PlanOptions{}, s).Selection.Digest }
	if digest(original) != digest(resaved) || digest(original) == digest(parse(t, "a", "imds", 2)) {
		t.Error("the digest must change with a wait, and not with a comment or line ends")
	}
}

func TestLoadKnowsWhereScenariosAndProfilesComeFrom(t *testing.T) {
	const builtIn = "spot-drains-only-its-node"
	t.Chdir(t.TempDir())
	if err := os.WriteFile("mine.yaml", []byte(scenarioText("mine", "imds", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	plan, err := Load(scenarios.Selection{Args: []string{".", builtIn}}, PlanOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range plan.Runs {
		if want := map[string]string{"mine": "mine.yaml", builtIn: builtIn}[run.Scenario.Name]; run.Selector != want {
			t.Errorf("%s is selected by %q, want %q", run.Title(), run.Selector, want)
		}
	}
	if len(plan.Profiles) > 0 {
		t.Errorf("no profile was asked for, but the plan has %v", plan.Profiles)
	}

	plan, err = Load(scenarios.Selection{}, PlanOptions{Modes: []scenario.Mode{scenario.IMDS}})
	if err != nil || len(plan.Profiles) != 1 || plan.Profiles[0].Cases[builtIn+"/queue"] == "" {
		t.Errorf("the core profile must list the runs that were left out: %+v, %v", plan, err)
	}
}

func TestTheRepeatCommandSurvivesAShellAndPlansThatRunAlone(t *testing.T) {
	awkward := filepath.Join("-my files", `it's "$HOME" *.yaml`)
	lab := &Lab{build: &build.Build{}, config: Config{Cluster: Kind, Strict: true, Source: Source{Handler: "../a b"}}}
	run := Run{Scenario: parse(t, "a", "imds, queue", 1), Mode: scenario.QueueMode, Repeat: 3, Seed: 7, Selector: awkward}
	words, err := exec.Command("sh", "-c", `printf '%s|' `+lab.newOutcome(run).Result.Command).Output()
	want := "drainlab|run|./" + awkward + "|--mode|queue|--cluster|kind|--handler|../a b|--seed|7|--repeat|4|--shard|4/4|--strict|"
	if err != nil || string(words) != want {
		t.Errorf("got %s, %v\nwant %s", words, err, want)
	}
	again := planOf(t, PlanOptions{Modes: []scenario.Mode{run.Mode}, Seed: 7, Repeat: 4, Shard: reports.Shard{Index: 4, Count: 4}}, run.Scenario)
	if len(again.Runs) != 1 || again.Runs[0].ownSeed() != run.ownSeed() {
		t.Errorf("those flags plan %v", titles(again.Runs))
	}
}
