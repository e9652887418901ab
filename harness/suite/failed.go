package suite

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
	"github.com/drainlab/drainlab/reports"
)

// OnlyFailed narrows the job to the runs that failed or had no verdict the last time that drainlab ran
// in this folder. So that they test the same thing, each setting comes from that time too, unless given
// says that its flag is set.
func (j *Job) OnlyFailed(given func(flag string) bool) error {
	dir, last, err := readLast()
	if err != nil {
		return err
	}
	chooseScenarios := isEmpty(j.Selection)
	for _, result := range last.Results {
		if last.Failed(result) || result.Undecided() {
			j.Plan.Only = append(j.Plan.Only, result.Title())
			if chooseScenarios {
				j.Selection.Args = append(j.Selection.Args, result.Selector)
			}
		}
	}
	if len(j.Plan.Only) == 0 {
		return fmt.Errorf("nothing to run: the last run, in %s, had no failures", dir)
	}
	inherit(given("cluster"), &j.Lab.Cluster, last.Cluster)
	inherit(given("node-image") || last.NodeImage == "", &j.Lab.NodeImage, last.NodeImage)
	inherit(given("handler"), &j.Lab.Source.Handler, last.Handler.Flag)
	inherit(given("chart"), &j.Lab.Source.Chart, last.Chart.Flag)
	inherit(given("strict"), &j.Lab.Strict, last.Strict)
	inherit(given("real-time") || last.Cluster == Kind, &j.Lab.RealTime, last.Clock == history.RealClock)
	inherit(given("seed"), &j.Plan.Seed, last.Seed)
	inherit(given("repeat"), &j.Plan.Repeat, last.Selection.Repeat)
	return nil
}

func inherit[T any](given bool, setting *T, last T) {
	if !given {
		*setting = last
	}
}

// lastFile is in the cache. It names the output folder of the last run in the working folder.
func lastFile() (string, error) {
	cache, err := gobuild.CacheDir()
	if err != nil {
		return "", err
	}
	here, err := os.Getwd()
	return filepath.Join(cache, "last-run", fmt.Sprintf("%.16x", sha256.Sum256([]byte(here)))), err
}

func rememberLast(dir string) error {
	path, err := lastFile()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(dir), 0o600)
}

func readLast() (dir string, report *reports.Report, err error) {
	path, err := lastFile()
	if err != nil {
		return "", nil, err
	}
	name, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil, inputErrorf("--failed needs an earlier run from this folder, and there has been none")
	} else if err != nil {
		return "", nil, err
	}
	if report, err = readReport(string(name)); err != nil {
		return "", nil, inputErrorf("%w; --failed needs the last run's report", err)
	}
	return string(name), report, nil
}
