package suite

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/reports"
)

// Saved is a report that was made from folders on disk, and has no folder of its own yet.
type Saved struct {
	Report *reports.Report
	// folders maps the name of each run folder to where it lies.
	folders map[string]string
	// judged holds new results, by folder.
	judged map[string]*Outcome
}

// WriteTo copies the runs' folders and writes the report. A failure becomes the report's Error.
func (s *Saved) WriteTo(out *Output) {
	for name, from := range s.folders {
		if err := s.copy(out, from, name); err != nil {
			s.Report.Error = cmp.Or(s.Report.Error, err.Error())
			break
		}
	}
	out.WriteReport(s.Report)
}

func (s *Saved) copy(out *Output, from, name string) error {
	outcome := s.judged[name]
	if outcome == nil {
		return out.copyFolder(from, name)
	}
	if err := out.copyFolder(from, name, runFile); err != nil {
		return err
	}
	return out.writeRunFile(outcome)
}

// readSaved reads a run's folder, an output folder, or the run folders that a killed command left.
func readSaved(dir string) (*Saved, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, inputErrorf("%s:1: %w", dir, bare(err))
	}
	if isRunFolder(dir) {
		return readRunFolders([]string{dir})
	}
	if exists(filepath.Join(dir, reports.FileName)) {
		return readOutput(dir)
	}
	var runs []string
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() && isRunFolder(path) {
			runs = append(runs, path)
		}
	}
	if len(runs) == 0 {
		return nil, inputErrorf("%s:1: this folder holds no %s and no %s", dir, reports.FileName, history.FileName)
	}
	saved, err := readRunFolders(runs)
	if err == nil && exists(filepath.Join(dir, manifestFile)) {
		saved.Report.Error = "the command that wrote " + dir + " did not finish, so runs may be missing"
	}
	return saved, err
}

func isRunFolder(dir string) bool {
	return exists(filepath.Join(dir, history.FileName)) || exists(filepath.Join(dir, runFile))
}

func readOutput(dir string) (*Saved, error) {
	report, err := reports.ReadFile(filepath.Join(dir, reports.FileName))
	if err != nil {
		return nil, err
	}
	saved := &Saved{Report: report, folders: map[string]string{}}
	for _, result := range report.Results {
		for _, folder := range result.Folders() {
			saved.folders[folder] = filepath.Join(dir, folder)
		}
	}
	return saved, checkFolders(dir, report)
}

func readRunFolders(dirs []string) (*Saved, error) {
	saved := &Saved{Report: &reports.Report{}, folders: map[string]string{}}
	var superseded []string
	for _, dir := range dirs {
		var result reports.Result
		if path := filepath.Join(dir, runFile); exists(path) {
			alone, err := reports.ReadFile(path)
			if err != nil {
				return nil, err
			}
			if len(alone.Results) != 1 {
				return nil, inputErrorf("%s:1: a run's file holds one result, not %d", path, len(alone.Results))
			}
			result, saved.Report.Tested, saved.Report.Strict = alone.Results[0], alone.Tested, alone.Strict
		}
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		superseded = append(superseded, result.StarvedFolder)
		result.Folder, result.StarvedFolder = filepath.Base(absolute), ""
		saved.folders[result.Folder] = dir
		saved.Report.Results = append(saved.Report.Results, result)
	}
	saved.Report.Results = slices.DeleteFunc(saved.Report.Results, func(r reports.Result) bool { return slices.Contains(superseded, r.Folder) })
	return saved, nil
}

// copyFolder copies the plain files of a run's folder. It follows no link, since the folder may be a stranger's.
func (o *Output) copyFolder(from, to string, except ...string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || slices.Contains(except, entry.Name()) {
			continue
		}
		err := o.WriteFile(filepath.Join(to, fileName(entry.Name())), func(w io.Writer) error {
			file, err := os.Open(filepath.Join(from, entry.Name()))
			if err != nil {
				return err
			}
			_, err = io.Copy(w, file)
			return errors.Join(err, file.Close())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkFolders makes sure that the folders which a report names are beside it.
func checkFolders(dir string, report *reports.Report) error {
	for _, result := range report.Results {
		for _, folder := range result.Folders() {
			path := filepath.Join(dir, folder)
			if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeDir {
				return inputErrorf("%s:1: the folder of %s, %s, is missing", filepath.Join(dir, reports.FileName), result.Title(), path)
			}
		}
	}
	return nil
}
