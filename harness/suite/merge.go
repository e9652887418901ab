package suite

import (
	"errors"
	"maps"
	"os"
	"path/filepath"

	"github.com/drainlab/drainlab/reports"
)

// Merge joins the output folders of a selection's shards.
func Merge(dirs []string) (*Saved, error) {
	merged := &Saved{folders: map[string]string{}}
	var parts []reports.Part
	for _, dir := range dirs {
		shard, err := readOutput(dir)
		if err != nil {
			return nil, inputError{err}
		}
		parts = append(parts, reports.Part{File: filepath.Join(dir, reports.FileName), Report: shard.Report})
		maps.Copy(merged.folders, shard.folders)
	}
	var err error
	if merged.Report, err = reports.Merge(parts); err != nil {
		return nil, inputError{err}
	}
	return merged, nil
}

// Compare compares two reports. Each is given as its file or its output folder.
func Compare(base, candidate string) (reports.Comparison, error) {
	before, baseErr := readReport(base)
	after, candidateErr := readReport(candidate)
	if err := errors.Join(baseErr, candidateErr); err != nil {
		return reports.Comparison{}, inputError{err}
	}
	return reports.Compare(before, after), nil
}

func readReport(path string) (*reports.Report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, reports.FileName)
	}
	return reports.ReadFile(path)
}
