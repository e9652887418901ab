package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

// Judge gives the verdict on a run: on its awaits, its expectations and the standing rules.
func Judge(s *scenario.Scenario, events []history.Event) Judgement { return Stance{}.Judge(s, events) }

// Judge is the function of that name, for a repository with this stance.
func (stance Stance) Judge(s *scenario.Scenario, events []history.Event) Judgement {
	broke := slices.IndexFunc(events, func(e event) bool { return e.Kind == history.HarnessError })
	var harnessError string
	if broke >= 0 {
		// Nothing after the harness broke is evidence about the handler.
		events, harnessError = events[:broke], cmp.Or(events[broke].Text, "the harness failed")
	}
	r := newRun(index.New(s, events))
	r.stance = stance
	complete := len(r.ByKind[history.Ended]) > 0

	var results []Result
	for i, step := range s.Steps {
		if step.Await != nil {
			results = append(results, r.judgeAwait(events, i))
		}
	}
	for _, c := range s.Expect {
		results = append(results, r.judgeExpectation(c, complete))
	}
	asked := len(results)
	for _, rule := range rules {
		found := skip("waived by the scenario")
		if !slices.Contains(s.Waive, rule.name) {
			found = r.applyRule(rule)
		}
		results = append(results, r.conclude(Result{Name: rule.name}, found, complete))
	}
	j := summarise(results, asked, harnessError)
	j.run, j.Warnings = r, r.warnings(results)
	return j
}

// judgeAwait judges a step's check on the history as it stood when the step ended.
func (r *run) judgeAwait(events []event, step int) Result {
	c := *r.Scenario.Steps[step].Await
	find := func(kind history.Kind) *event {
		for _, e := range r.ByKind[kind] {
			if e.Name == "await" && e.Value == strconv.Itoa(step+1) {
				return e
			}
		}
		return nil
	}
	began, ended := find(history.StepBegan), find(history.StepEnded)
	if r.Ready == index.Forever && len(r.ByKind[history.Ended]) > 0 {
		return r.judgeExpectation(c, true)
	}
	if began == nil || ended == nil {
		return Result{Name: c.Verb(), ID: c.ID, Line: c.Line, Verdict: Inconclusive, Message: "the history does not reach the end of this step"}
	}
	end, _ := slices.BinarySearchFunc(events, ended.At+1, func(e event, at time.Duration) int { return cmp.Compare(e.At, at) })
	then := newRun(index.New(r.Scenario, events[:end]))
	then.Horizon, then.stance = began.At+r.Scenario.Timeout, r.stance
	return then.conclude(Result{Name: c.Verb(), ID: c.ID, Line: c.Line}, then.evaluate(c), true)
}

// judgeExpectation judges a check on the whole story. The run waited for its own checks, but these may have been edited since.
func (r *run) judgeExpectation(c scenario.Check, complete bool) Result {
	found, pending := r.evaluate(c), r.leftPending()
	coming := r.threat(pending, found, false)
	for i, f := range found.failures {
		if f.Until == r.Horizon && (coming != nil || !complete) {
			found.failures[i].Until = index.Forever
		}
	}
	result := r.conclude(Result{Name: c.Verb(), ID: c.ID, Line: c.Line}, found, complete)
	switch endless := r.threat(pending, found, true); {
	case result.Verdict != Pass:
	case coming != nil:
		result.Verdict, result.Message = Inconclusive, "the history ends before "+coming.What
	case endless != nil:
		limit := fmt.Sprintf("for the %s that were watched, but %s had no end", history.Short(r.Now-r.Ready), endless.What)
		result.Message += " " + limit
		result.warnings = append(result.warnings, result.Name+" passed "+limit)
	}
	return result
}

// evaluate is the one implementation of each check; the engine waits on it and Judge reports it.
func (r *run) evaluate(c scenario.Check) outcome {
	switch {
	case c.Mode != "" && c.Mode != r.Mode:
		return skip(fmt.Sprintf("applies in %s mode only", c.Mode))
	case r.Ready == index.Forever && len(r.ByKind[history.Ended]) > 0:
		return skip("the steps never began")
	case r.Ready == index.Forever:
		return outcome{failures: []failure{failf(NothingToJudge, "the steps never began").Waiting(0, index.Forever)}}
	case c.HandlerRunsOn != nil:
		return r.handlerRunsOn(*c.HandlerRunsOn)
	case c.Cordoned != nil:
		return r.latency(*c.Cordoned, nth.Cordon)
	case c.Drained != nil:
		return r.latency(*c.Drained, nth.Drain)
	case c.EvictedGracefully != nil:
		return r.evictedGracefully(*c.EvictedGracefully)
	case c.NotEvicted != nil:
		return r.notEvicted(*c.NotEvicted)
	case c.NoPodLost != nil:
		return r.noPodLost(*c.NoPodLost)
	case c.Untouched != nil:
		return r.untouched(*c.Untouched)
	case c.Available != nil:
		return r.available(*c.Available)
	case c.RequestsLost != nil:
		return r.requestsLost(*c.RequestsLost)
	case c.NoWorkLost != nil:
		return r.noWorkLost(c.NoWorkLost.Workload)
	case c.Happens != nil:
		return r.happens(*c.Happens)
	case c.Never != nil:
		return r.never(*c.Never)
	case c.Order != nil:
		return r.order(c.Order)
	case c.NoticesHandled != nil:
		return r.noticesHandled()
	}
	return outcome{failures: []failure{failf(NothingToJudge, "the check has no verb")}}
}

// conclude turns what a check found into its verdict.
func (r *run) conclude(result Result, found outcome, complete bool) Result {
	result.Expected, result.Message, result.Latencies, result.Nodes = found.expected, found.observed, found.latencies, found.timed
	defects := r.applicable(result, slices.Concat(r.Scenario.KnownDefects, r.stance.Accepted))
	found.failures = slices.DeleteFunc(found.failures, func(f failure) bool { return r.handler.ByDesign(f, r.History) })
	decided := found.decided(r.Now)
	certain := slices.DeleteFunc(slices.Clone(decided), func(f failure) bool { return f.Unknowable || r.starved(f) })
	unexcused := slices.DeleteFunc(slices.Clone(certain), func(f failure) bool { return r.isExcused(defects, f) })
	result.found = certain
	switch {
	case found.skipped:
		result.Verdict = Skipped
	case len(unexcused) > 0:
		result.Verdict = Fail
		r.explain(&result, unexcused)
		if d, returned := r.defectOf(defects, unexcused[0]); returned {
			result.name(d)
			result.Defect = "This was marked as fixed, and is back. " + d.Why
		}
	case len(certain) > 0:
		d, _ := r.defectOf(defects, certain[0])
		result.name(d)
		result.Verdict, result.Accepted = KnownDefect, !slices.ContainsFunc(certain, func(f failure) bool { return !r.isAccepted(result, defects, f) })
		r.explain(&result, certain)
	case len(decided) > 0:
		result.Verdict = Inconclusive
		r.explain(&result, decided)
		if result.Starved = r.starved(decided[0]); result.Starved {
			result.Message += r.whyStarved(decided[0])
		}
	case len(found.failures) > 0:
		result.SoFar = found.failures[0].Message
		result.Verdict, result.Message = Inconclusive, "the history ends too soon; so far "+result.SoFar
	case !complete && !found.lasting:
		result.Verdict, result.Message = Inconclusive, "the history ends too soon"
	default:
		result.Verdict, result.warnings = Pass, found.warnings
		if i := slices.IndexFunc(defects, func(d scenario.KnownDefect) bool { return d.Check != "" && !slices.Contains(r.stance.Fixed, d.ID) }); i >= 0 {
			result.name(defects[i])
		}
	}
	return result
}

// summarise gives the run's verdict. The first asked results are the scenario's own checks.
func summarise(results []Result, asked int, harnessError string) Judgement {
	find := func(verdict Verdict) int {
		return slices.IndexFunc(results, func(r Result) bool { return r.Verdict == verdict })
	}
	own := results
	if asked > 0 {
		own = results[:asked]
	}
	j := Judgement{Verdict: Pass, Checks: results}
	switch {
	case find(Fail) >= 0:
		j.Verdict, j.Message = Fail, harnessError
	case harnessError != "":
		j.Verdict, j.Message = Error, harnessError
	case find(Inconclusive) >= 0:
		doubt := results[find(Inconclusive)]
		j.Verdict, j.Message = Inconclusive, doubt.Name+": "+doubt.Message
	case find(KnownDefect) >= 0:
		j.Verdict = KnownDefect
	case !slices.ContainsFunc(own, func(r Result) bool { return r.Verdict == Pass }):
		j.Verdict, j.Message = Skipped, "none of the scenario's checks applies in this mode"
	}
	return j
}
