package install

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/drainlab/drainlab/harness/handler"
	"github.com/drainlab/drainlab/harness/scenario"
)

// defaultChart is the chart of handler.DefaultVersion.
const defaultChart = "0.27.6"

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

// Place is where the pin is.
func (p Pin) Place() Place {
	if p.Chart == "" {
		return p.HandlerAt
	}
	return p.At
}

var exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)

// Source chooses the build: what the flags say, else what the pin says. The note, if any, tells the user
// how that differs from the pin. The error is scenario.Problems.
func (p Pin) Source(flags handler.Source) (source handler.Source, note string, err error) {
	if p.String() == "" {
		return flags, "", nil
	}
	if flags.Handler != "" {
		return flags, fmt.Sprintf("--handler %s overrides the install's own %s (%s).", flags.Handler, p, p.Place()), nil
	}
	const choose = "; choose a version with --handler"
	if p.Handler != "" && !exactVersion.MatchString(p.Handler) {
		return source, "", scenario.Problems{p.HandlerAt.Problem("the image's tag does not name a release of the handler" + choose)}
	}
	source = handler.Source{Handler: p.Handler, Chart: p.Chart}
	switch versions, err := semver.NewConstraint(p.Chart); {
	case p.Chart == "" || flags.Chart != "":
		source.Chart = flags.Chart
		if p.Chart != "" {
			note = fmt.Sprintf("--chart %s overrides the install's own chart %s (%s).", flags.Chart, Fill(p.Chart), p.At)
		}
	case exactVersion.MatchString(p.Chart):
	case err == nil && versions.Check(semver.MustParse(defaultChart)):
		source.Chart = defaultChart
		note = fmt.Sprintf("The install takes any chart in %q (%s); %s is the newest that drainlab knows.", p.Chart, p.At, defaultChart)
	default:
		return source, "", scenario.Problems{p.At.Problem("the chart's version is a placeholder, or a range that leaves out %s"+choose, defaultChart)}
	}
	return source, note, nil
}
