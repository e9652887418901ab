package explore

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/drainlab/drainlab/harness/check"
	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/scenarios"
)

// signature tells one known defect by what it leaves in a history.
type signature struct {
	// scenario is the suite's scenario that lists the defect.
	scenario string
	// causes are the failures that the defect can explain.
	causes []string
	shows  func(scene) bool
}

type knownDefect struct {
	signature
	why string
}

// knownDefects are the suite's defects that one release has.
type knownDefects []knownDefect

// knownIn asks the suite which defects a release has, so that a fix noted there takes effect here.
func knownIn(version string) (knownDefects, error) {
	suite, err := scenarios.Select(scenarios.Selection{Profiles: scenarios.Profiles})
	if err != nil {
		return nil, err
	}
	var known knownDefects
	for _, sign := range signatures {
		i := slices.IndexFunc(suite, func(s *scenario.Scenario) bool { return s.Name == sign.scenario && len(s.KnownDefects) > 0 })
		if i < 0 {
			return nil, fmt.Errorf("the suite has no scenario %s with a known defect", sign.scenario)
		}
		listed := suite[i].KnownDefects[0]
		if listed.FixedIn == "" || semver.Compare(version, "v"+strings.TrimPrefix(listed.FixedIn, "v")) < 0 {
			known = append(known, knownDefect{sign, listed.Why})
		}
	}
	return known, nil
}

// recognise names the scenario whose defect accounts for the failure, or gives "".
func (k knownDefects) recognise(f check.Failure, events []history.Event) string {
	s := sceneOf(f, events)
	for _, defect := range k {
		if slices.Contains(defect.causes, f.Cause) && defect.shows(s) {
			return defect.scenario
		}
	}
	return ""
}

func (k knownDefects) why(name string) string {
	return k[slices.IndexFunc(k, func(d knownDefect) bool { return d.scenario == name })].why
}
