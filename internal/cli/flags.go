package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
	"github.com/drainlab/drainlab/reports"
	"github.com/drainlab/drainlab/scenarios"
)

// maxCount keeps a slip of the keyboard from planning more runs than memory holds.
const maxCount = 10000

func selectionFlags(cmd *cobra.Command, selection *scenarios.Selection) {
	cmd.Flags().StringSliceVar(&selection.Profiles, "profile", nil, "only the scenarios of this `profile`: "+strings.Join(scenarios.Profiles, ", "))
	complete(cmd, "profile", scenarios.Profiles)
	cmd.Flags().StringSliceVar(&selection.Labels, "label", nil, "only scenarios with this `label`")
}

func sourceFlags(cmd *cobra.Command, source *build.Source) {
	usage := "the handler `build`: a release, a checkout's folder, or on kind an image (default " + nth.DefaultVersion + ")"
	cmd.Flags().Func("handler", usage, func(text string) error {
		// A gate whose variable came out empty must not pass by testing the default.
		if source.Handler = text; text == "" {
			return errors.New("name a build, or leave the flag out")
		}
		return nil
	})
	cmd.Flags().StringVar(&source.Chart, "chart", "", "a Helm `chart` in place of the handler's own: a version, a folder or an archive")
}

// labFlags adds the flags that say what is tested, and where.
func (a *app) labFlags(cmd *cobra.Command, config *suite.Config) {
	config.Command = a.name
	sourceFlags(cmd, &config.Source)
	clusterFlag(cmd, &config.Cluster)
	cmd.Flags().BoolVar(&config.RealTime, "real-time", false, "wait for every timer, instead of skipping idle time")
	cmd.Flags().StringVar(&config.NodeImage, "node-image", os.Getenv("DRAINLAB_NODE_IMAGE"), "kind's node `image`; also $DRAINLAB_NODE_IMAGE")
}

func clusterFlag(cmd *cobra.Command, cluster *string) {
	*cluster = suite.Local
	choiceFlag(cmd, "cluster", "the `cluster`: local (the default) or kind", suite.Clusters, func(choice string) { *cluster = choice })
}

func strictFlag(cmd *cobra.Command, strict *bool) {
	cmd.Flags().BoolVar(strict, "strict", false, "fail on known defects too")
}

func outFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "out", "", "a new or empty `folder` for the results (default "+suite.DefaultOutput+"/TIME)")
	must(cmd.MarkFlagDirname("out"))
}

func choiceFlag(cmd *cobra.Command, name, usage string, choices []string, set func(choice string)) {
	cmd.Flags().Func(name, usage, func(text string) error {
		if !slices.Contains(choices, text) {
			return errors.New("no such " + name + suggest.Hint(text, choices))
		}
		set(text)
		return nil
	})
	complete(cmd, name, choices)
}

func countFlag(cmd *cobra.Command, count *int, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*count, err = parseCount(text)
		return err
	})
}

func shardFlag(cmd *cobra.Command, shard *reports.Shard) {
	cmd.Flags().Func("shard", "run only part `I/N` of the selection, such as 2/4", func(text string) error {
		indexText, countText, _ := strings.Cut(text, "/")
		index, indexErr := parseCount(indexText)
		count, countErr := parseCount(countText)
		if indexErr != nil || countErr != nil || index > count {
			return errors.New("write I/N, where I is from 1 to N")
		}
		*shard = reports.Shard{Index: index, Count: count}
		return nil
	})
}

func parseCount(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 || count > maxCount {
		return 0, fmt.Errorf("write a whole number from 1 to %d", maxCount)
	}
	return count, nil
}

func complete(cmd *cobra.Command, flag string, choices []string) {
	must(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// must is for cobra's errors that only a misspelt flag name in this package can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
