package explore

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
)

// move is some cuts, by their positions, to try together.
type move []int

// shrinker looks for a simpler scenario that fails in the same way.
type shrinker struct {
	original *scenario.Scenario
	cuts     []cut
	// fails runs a candidate, and says whether it failed in that way, or gave no verdict.
	fails    func(context.Context, *scenario.Scenario) (failed, judged bool)
	parallel int

	// made holds the cuts that led to best.
	made move
	best *scenario.Scenario
	// tried holds the text of each candidate that did not fail.
	tried map[string]bool
}

// attempt is a move being tried on the best scenario so far.
type attempt struct {
	move
	candidate      *scenario.Scenario
	failed, judged bool
}

// shrink returns the simplest failing scenario that it found, and whether it ran out of moves before ctx ended.
// Each round tries as many moves as can run at once. One run suffices to keep a move, and those that
// worked beside the best are tried together in the next round.
func shrink(ctx context.Context, s *scenario.Scenario, failure check.Failure, parallel int, fails func(context.Context, *scenario.Scenario) (failed, judged bool)) (*scenario.Scenario, bool) {
	sh := &shrinker{original: s, cuts: cutsOf(s, failure), fails: fails, parallel: parallel, best: s, tried: map[string]bool{}}
	moves := sh.moves()
	for ctx.Err() == nil {
		var round []*attempt
		if round, moves = sh.deal(moves); len(round) == 0 {
			return sh.best, true
		}
		var running sync.WaitGroup
		for _, a := range round {
			running.Go(func() { a.failed, a.judged = sh.fails(ctx, a.candidate) })
		}
		running.Wait()
		moves = sh.learn(round, moves)
	}
	return sh.best, false
}

// moves lists what to try, the boldest first. Most failures are about one node, so the first moves keep only that.
func (sh *shrinker) moves() []move {
	where := func(test func(cut) bool) move {
		var chosen move
		for i, c := range sh.cuts {
			if test(c) {
				chosen = append(chosen, i)
			}
		}
		return chosen
	}
	all := func(p part) move { return where(func(c cut) bool { return c.part == p }) }
	elsewhere, trouble := where(func(c cut) bool { return c.elsewhere }), where(func(c cut) bool { return c.trouble })
	calm := slices.Concat(elsewhere, trouble, all(waitPart))
	moves := []move{
		slices.Concat(calm, all(workloadPart), all(valuePart)),
		slices.Concat(calm, all(valuePart)),
		slices.Concat(calm, all(workloadPart)),
		calm, slices.Concat(elsewhere, trouble), slices.Concat(elsewhere, all(waitPart)), elsewhere,
		slices.Concat(trouble, all(waitPart)), trouble, all(waitPart), all(workloadPart), all(valuePart), all(detailPart),
	}
	for p := range detailPart + 1 {
		for _, i := range all(p) {
			moves = append(moves, move{i})
		}
	}
	return moves
}

// deal takes a round's worth of moves that change something. A move that gives no valid scenario
// goes to the back, since later cuts may clear its way.
func (sh *shrinker) deal(moves []move) (round []*attempt, rest []move) {
	dealt := map[string]bool{string(scenario.Marshal(sh.best)): true}
	var blocked []move
	for i, m := range moves {
		if len(round) == sh.parallel {
			return round, slices.Concat(moves[i:], blocked)
		}
		candidate, err := sh.with(m)
		if err != nil {
			blocked = append(blocked, m)
			continue
		}
		switch text := string(scenario.Marshal(candidate)); {
		case sh.tried[text]:
		case dealt[text]:
			blocked = append(blocked, m)
		default:
			dealt[text] = true
			round = append(round, &attempt{move: m, candidate: candidate})
		}
	}
	return round, blocked
}

func (sh *shrinker) with(m move) (*scenario.Scenario, error) {
	var cuts []cut
	for _, i := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(sh.made, m)))) {
		cuts = append(cuts, sh.cuts[i])
	}
	return cutDown(sh.original, cuts)
}

// learn takes the simplest candidate that failed, and returns the moves still worth trying.
func (sh *shrinker) learn(round []*attempt, rest []move) []move {
	var worked []*attempt
	var unjudged []move
	for _, a := range round {
		switch {
		case a.failed:
			worked = append(worked, a)
		case a.judged:
			sh.tried[string(scenario.Marshal(a.candidate))] = true
		default:
			unjudged = append(unjudged, a.move)
		}
	}
	if len(worked) == 0 {
		return slices.Concat(rest, unjudged)
	}
	slices.SortStableFunc(worked, func(a, b *attempt) int { return slices.Compare(size(a.candidate), size(b.candidate)) })
	sh.made, sh.best = slices.Concat(sh.made, worked[0].move), worked[0].candidate
	var together move
	var apart []move
	for _, a := range worked[1:] {
		together, apart = append(together, a.move...), append(apart, a.move)
	}
	return slices.Concat([]move{together}, rest, apart, unjudged)
}

// size orders scenarios by what a reader has to take in.
func size(s *scenario.Scenario) []int {
	text := scenario.Marshal(s)
	return []int{len(s.Steps), bytes.Count(text, []byte(":")), len(text)}
}
