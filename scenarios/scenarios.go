// Package scenarios holds the suite that is built into drainlab, and chooses among it and users' files.
package scenarios

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sync"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

//go:embed */*.yaml
var files embed.FS

// Profiles lists the labels that are reserved to name a part of the suite. A scenario may have several.
var Profiles = []string{DefaultProfile, "upstream", "extended", "regressions", "churn", "applications"}

// DefaultProfile is what an empty Selection means.
const DefaultProfile = "core"

// embeddedPaths lists the suite's files as TOPIC/NAME.yaml.
var embeddedPaths = sync.OnceValue(func() []string {
	paths, _ := fs.Glob(files, "*/*.yaml") // only a bad pattern is an error
	return paths
})

// loadEmbedded names the file as it lies in the repository.
func loadEmbedded(file string) (*scenario.Scenario, error) {
	text, err := files.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading the built-in suite: %w", err)
	}
	return scenario.Parse(path.Join("scenarios", file), text)
}

// problemsIn gives any error the form of the others.
func problemsIn(file string, err error) scenario.Problems {
	if problems, ok := errors.AsType[scenario.Problems](err); ok {
		return problems
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		file, err = pathErr.Path, pathErr.Err
	}
	return scenario.Problems{yamlfile.AtStart(file, "%v", err)}
}
