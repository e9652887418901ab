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
	// Folder holds a copy of the chart, which is what gets installed.
	Folder string
	// Missing says that the chart's repository has no such version.
	Missing bool
}

// The chart's first repository, and the last chart that it got.
const (
	firstRepository = "aws.github.io/eks-charts"
	lastChartThere  = "0.21.0"
	ownRepository   = "the OCI repository public.ecr.aws/aws-ec2/helm"
)

// pin works out which versions a release would really install.
func (r *reading) pin(chosen *release, values scenario.Object) {
	r.Pin = Pin{Chart: chosen.version, At: cmp.Or(chosen.versionAt, chosen.at), Folder: chosen.folder}
	tag, digest, _ := strings.Cut(digText(values, "image", "tag"), "@")
	if r.Pin.Handler = cmp.Or(tag, digest); r.Pin.Handler != "" {
		r.Pin.HandlerAt = r.Locate("image", "tag")
	}
	if tag != "" && digest != "" {
		r.assume("The image's digest is that of its tag.")
	}
	last := semver.MustParse(lastChartThere)
	wanted, err := semver.NewConstraint(cmp.Or(r.Pin.Chart, "*"))
	exact, _ := semver.NewVersion(r.Pin.Chart)
	switch first := strings.Contains(chosen.repository, firstRepository); {
	case chosen.folder != "":
	case first && exactVersion.MatchString(r.Pin.Chart) && exact.GreaterThan(last):
		r.Pin.Missing = true
		r.Findings.Add(Error, "no-such-chart", r.Pin.At, fmt.Sprintf("The repository %s ends at chart %s, so %s cannot be installed from it.", firstRepository, last, exact),
			"Take the chart from "+ownRepository+".")
	case first && err == nil && wanted.Check(last) && !exactVersion.MatchString(r.Pin.Chart):
		r.Pin.Chart = lastChartThere
		r.assume("The chart is %s, the last in the repository %s.", last, firstRepository)
	case !first && strings.Contains(chosen.repository, "://") && !strings.Contains(chosen.repository, "aws-ec2/helm") && !strings.Contains(chosen.repository, "github.com/aws/"):
		r.assume("The chart's repository is a mirror of the handler's own.")
	}
}

// pinGit takes a chart from AWS's own Git repositories. A tag of the handler's is a release, and any other revision names none.
func (r *release) pinGit(url string, revision *node) {
	r.version, r.repository = "HEAD", url
	if r.pinAt(revision); strings.Contains(url, "eks-charts") {
		if r.repository = firstRepository; r.version == "HEAD" || r.version == "master" {
			r.version = ""
		} else {
			r.version = "at " + r.version
		}
	}
}

// isUpstream reports that a Git repository is one in which AWS keeps the handler's chart or Karpenter's.
var isUpstream = regexp.MustCompile(`(?i)github\.com[/:]aws/(eks-charts|aws-node-termination-handler|karpenter)`).MatchString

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
	pins = slices.DeleteFunc(slices.Clone(pins), func(p Pin) bool { return p.String() == "" && p.Folder == "" })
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
	if p.Folder != "" && flags.Chart == "" {
		flags.Chart, p.Chart = p.Folder, ""
	}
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
	case p.Missing:
		return source, "", scenario.Problems{p.At.Problem("%s ends at chart %s, so this cannot be installed; take it from %s, or%s", firstRepository, lastChartThere, ownRepository, choose[1:])}
	case exactVersion.MatchString(p.Chart):
	case err == nil && versions.Check(semver.MustParse(nth.DefaultChart)):
		source.Chart = nth.DefaultChart
		note = fmt.Sprintf("The install takes any chart in %q (%s); %s is the newest that drainlab knows.", p.Chart, p.At, nth.DefaultChart)
	default:
		return source, "", scenario.Problems{p.At.Problem("the chart's version is a placeholder, a digest, a Git revision that is no release, or a range that leaves out %s"+choose, nth.DefaultChart)}
	}
	return source, note, nil
}
