package reports

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// Part is a report, and the file that it was read from.
type Part struct {
	File string
	*Report
}

// Merge joins the shards of one selection. It refuses shards that are missing, repeated or from another test.
func Merge(parts []Part) (*Report, error) {
	if len(parts) == 0 {
		return nil, errors.New("there are no shards to merge")
	}
	first := parts[0]
	merged := *first.Report
	merged.Shard, merged.Results, merged.Coverage = Shard{}, nil, nil
	var problems []error
	var harnessErrors []string
	var ended time.Time
	files := map[string]string{}
	// Parts agree with each other if they agree with the first, and with the first that knows its Kubernetes version.
	var standards []Part
	for i, part := range parts {
		refuse := func(format string, args ...any) {
			problems = append(problems, fmt.Errorf("%s:1: %s", part.File, fmt.Sprintf(format, args...)))
		}
		if difference := mismatch(part, standards); difference != "" {
			refuse("%s", difference)
		} else if other, repeated := files[part.Shard.String()]; repeated {
			refuse("shard %s is repeated; %s is the same shard", part.Shard, other)
		}
		if i == 0 || merged.Kubernetes == "" && part.Kubernetes != "" {
			standards = append(standards, part)
		}
		files[part.Shard.String()] = part.File
		merged.Results = append(merged.Results, part.Results...)
		merged.Kubernetes = cmp.Or(merged.Kubernetes, part.Kubernetes)
		if part.Clock != first.Clock {
			merged.Clock = "mixed"
		}
		if part.Error != "" {
			harnessErrors = append(harnessErrors, fmt.Sprintf("shard %s: %s", part.Shard, part.Error))
		}
		if part.Started.Before(merged.Started) {
			merged.Started = part.Started
		}
		if end := part.Started.Add(time.Duration(part.Seconds * float64(time.Second))); end.After(ended) {
			ended = end
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	merged.Seconds, merged.Error = ended.Sub(merged.Started).Seconds(), strings.Join(harnessErrors, "\n")
	merged.Sort()
	if err := complete(&merged, first.Shard.Count, files); err != nil {
		return nil, fmt.Errorf("%s:1: %w", first.File, err)
	}
	return &merged, nil
}

// identity lists what shards must agree on. Paths may differ between machines, so the handler counts by its digest, and a file by its name.
func (r *Report) identity() []Fact {
	var profiles []string
	for _, profile := range r.Profiles {
		profiles = append(profiles, profile.Name)
	}
	flags := r.Flags.Args()
	for i := range flags {
		flags[i] = filepath.Base(flags[i])
	}
	return []Fact{
		{"number of shards", fmt.Sprint(max(r.Shard.Count, 1))},
		{"drainlab version", r.Drainlab},
		{"handler version", r.Handler.Version},
		{"handler digest", r.Handler.Digest},
		{"chart version", r.Chart.Version},
		{"cluster", r.Cluster},
		{"seed", fmt.Sprint(r.Seed)},
		{"--repeat", fmt.Sprint(r.Selection.Repeat)},
		{"--strict", fmt.Sprint(r.Strict)},
		{"list of other flags", strings.Join(flags, " ")},
		{"list of profiles", strings.Join(profiles, ",")},
		{"selection of scenarios", r.Selection.Digest},
	}
}

// mismatch describes the first way in which the part is of a different test than one of the others.
func mismatch(part Part, others []Part) string {
	for _, other := range others {
		ours, theirs := part.identity(), other.identity()
		// A shard that started no cluster does not know the version.
		if part.Kubernetes != "" && other.Kubernetes != "" {
			ours, theirs = append(ours, Fact{"Kubernetes version", part.Kubernetes}), append(theirs, Fact{Value: other.Kubernetes})
		}
		for i, fact := range ours {
			if fact.Value != theirs[i].Value {
				return fmt.Sprintf("this shard does not match: its %s is %q, and that of %s is %q", fact.Name, fact.Value, other.File, theirs[i].Value)
			}
		}
	}
	return ""
}

// complete checks that the merged report holds every run of the selection once.
func complete(merged *Report, shards int, files map[string]string) error {
	for index := 1; index <= shards; index++ {
		if shard := (Shard{index, shards}); files[shard.String()] == "" {
			return fmt.Errorf("shard %s is missing; %d of %d were given", shard, len(files), shards)
		}
	}
	distinct := slices.CompactFunc(slices.Clone(merged.Results), func(a, b Result) bool { return a.Title() == b.Title() })
	if len(distinct) != len(merged.Results) || len(distinct) != merged.Selection.Runs {
		return fmt.Errorf("the selection has %s, but the shards hold %s for %d",
			words.Count(merged.Selection.Runs, "run"), words.Count(len(merged.Results), "result"), len(distinct))
	}
	return nil
}
