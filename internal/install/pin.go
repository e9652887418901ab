package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/build"
)

// Pin is the versions that an install asks for. Either may be empty.
type Pin struct {
	// Chart is a version or a range.
	Chart string
	At    Place
	// Handler is the image's tag.
	Handler   string
	HandlerAt Place
}

// String names what is pinned, or is empty.
func (p Pin) String() string {
	var parts []string
	if p.Chart != "" {
		parts = append(parts, "chart "+p.Chart)
	}
	if p.Handler != "" {
		parts = append(parts, "handler "+p.Handler)
	}
	return filledAndSafe(strings.Join(parts, " and "))
}

func (p Pin) place() Place {
	if p.Chart == "" {
		return p.HandlerAt
	}
	return p.At
}

var exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)

// Choice is the one build for some installs.
type Choice struct {
	Build  *build.Build
	Source build.Source
	// Notes tell how the build differs from what the installs pin.
	Notes []string
}

// Choose gets the build that the flags name, or else the one that the installs pin. It never substitutes another.
func Choose(ctx context.Context, pins []Pin, flags build.Source, progress func(string)) (Choice, error) {
	choice := Choice{Source: flags}
	pins = slices.DeleteFunc(slices.Clone(pins), func(p Pin) bool { return p.String() == "" })
	for i, pin := range pins {
		source, note, err := pin.Source(flags)
		if err != nil {
			return choice, err
		}
		if i > 0 && source != choice.Source {
			return choice, scenario.Problems{pin.place().Problem(
				"this install pins %s, and the one at %s pins %s; run them apart, or choose one version with --handler", pin, pins[0].place(), pins[0])}
		}
		if choice.Source = source; note != "" && !slices.Contains(choice.Notes, note) {
			choice.Notes = append(choice.Notes, note)
		}
	}
	var err error
	choice.Build, err = build.Get(ctx, choice.Source, progress)
	if refusal, refused := errors.AsType[*build.InputError](err); refused && len(pins) > 0 && flags == (build.Source{}) {
		reason := cmp.Or(refusal.Brief, err.Error())
		err = scenario.Problems{pins[0].place().Problem("the install pins %s, but %s; choose another version with --handler", pins[0], reason)}
	}
	return choice, err
}

// Source says which build the pin and the flags call for. The note, if any, tells how that differs from the pin.
func (p Pin) Source(flags build.Source) (source build.Source, note string, err error) {
	if p.String() == "" {
		return flags, "", nil
	}
	if flags.Handler != "" {
		return flags, fmt.Sprintf("--handler %s overrides the install's own %s (%s).", flags.Handler, p, p.place()), nil
	}
	const choose = "; choose a version with --handler"
	if p.Handler != "" && !exactVersion.MatchString(p.Handler) {
		return source, "", scenario.Problems{p.HandlerAt.Problem("the image's tag does not name a release of the handler" + choose)}
	}
	source = build.Source{Handler: p.Handler, Chart: p.Chart}
	switch versions, err := semver.NewConstraint(p.Chart); {
	case p.Chart == "" || flags.Chart != "":
		source.Chart = flags.Chart
		if p.Chart != "" {
			note = fmt.Sprintf("--chart %s overrides the install's own chart %s (%s).", flags.Chart, Fill(p.Chart), p.At)
		}
	case exactVersion.MatchString(p.Chart):
	case err == nil && versions.Check(semver.MustParse(nth.DefaultChart)):
		source.Chart = nth.DefaultChart
		note = fmt.Sprintf("The install takes any chart in %q (%s); %s is the newest that drainlab knows.", p.Chart, p.At, nth.DefaultChart)
	default:
		return source, "", scenario.Problems{p.At.Problem("the chart's version is a placeholder, or a range that leaves out %s"+choose, nth.DefaultChart)}
	}
	return source, note, nil
}
