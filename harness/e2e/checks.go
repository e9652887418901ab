package e2e

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/drainlab/drainlab/reports"
)

// checksOf makes a feature with one assessment for each check. Only a pass passes.
func checksOf(result reports.Result, strict bool) features.Feature {
	feature := features.New("checks")
	for _, c := range result.Checks {
		feature.Assess(cmp.Or(c.ID, c.Name), func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			fmt.Fprint(t.Output(), describe(result, c))
			switch {
			case c.Verdict == reports.Pass:
			case c.Verdict == reports.Skipped, c.Verdict == reports.KnownDefect && !strict:
				t.SkipNow()
			default:
				t.Fail() // FailNow would keep e2e-framework from the checks that follow.
			}
			return ctx
		})
	}
	return feature.Feature()
}

func describe(result reports.Result, c reports.Check) string {
	var text strings.Builder
	field := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&text, "    %-9s %s\n", label, reports.Harmless(value))
		}
	}
	place := reports.Harmless(result.File)
	if c.Line > 0 {
		place += fmt.Sprintf(":%d", c.Line)
	}
	fmt.Fprintf(&text, "%s: %s: %s\n", place, c.Name, c.Verdict)
	field("expected", c.Expected)
	field("observed", c.Message)
	if c.Verdict == reports.Pass && c.Defect != "" {
		field("defect", "did not show: "+c.Defect)
	} else {
		field("defect", c.Defect)
	}
	for _, e := range c.Evidence {
		field(fmt.Sprintf("%+.2fs", (e.At-result.ReadyAt).Seconds()), e.String())
	}
	return text.String()
}
