package scenario

import (
	"reflect"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// The limits on a scenario, beside yamlfile's on any file.
const (
	// MaxFileBytes is the size of the file, and of each file that it names.
	MaxFileBytes = 1 << 20
	// MaxIncludedFiles is how many files karpenter may name, and manifests too.
	MaxIncludedFiles = 32
	// MaxNodes counts the nodes at the start and those that steps add.
	MaxNodes = 5000
	// MaxPods counts every workload at its largest.
	MaxPods = 50000
	// MaxDuration keeps sums of durations from overflowing.
	MaxDuration = 365 * 24 * time.Hour
)

// Load reads and checks a scenario file. Its error is a Problems that holds everything wrong with it.
func Load(path string) (*Scenario, error) {
	file, err := yamlfile.Read(path, MaxFileBytes)
	if err != nil {
		return nil, err
	}
	return read(file)
}

// Parse is Load for a file's text. The files that it names are relative to name's folder.
func Parse(name string, text []byte) (*Scenario, error) {
	file, err := yamlfile.Parse(name, text, MaxFileBytes)
	if err != nil {
		return nil, err
	}
	return read(file)
}

func read(file *yamlfile.File) (*Scenario, error) {
	if len(file.Docs) == 0 {
		return nil, Problems{file.Problem(1, 1, "the file is empty; a scenario needs version, name, and steps or expect")}
	}
	root := file.Docs[0]
	if problems := checkFormat(root); problems != nil {
		return nil, problems
	}
	s := &Scenario{Source: Source{File: file.Name, Text: file.Text, root: root}}
	var r reader
	r.decode(root, reflect.ValueOf(s).Elem(), field{key: "the scenario"}, "")
	r.includeKarpenterFiles(s)
	r.includeManifests(s)
	validate(s, &r)
	if len(file.Docs) > 1 {
		r.problems = append(r.problems, file.Docs[1].Problem("a second document begins here; give each scenario a file of its own"))
	}
	for i, problem := range r.problems {
		r.problems[i] = s.Source.discreet(problem)
	}
	if err := r.problems.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

// checkFormat refuses a file in some other format, of which every key would be a problem.
func checkFormat(root *yamlfile.Node) Problems {
	version := root.Get("version")
	switch {
	case root.Kind != yamlfile.Mapping:
		return Problems{root.Problem("a scenario is a mapping that begins with version: %d, not %s", FormatVersion, root.Kind)}
	case version == nil && root.Get("apiVersion") != nil:
		return Problems{root.Problem("this is a Kubernetes object, not a scenario")}
	case version != nil:
		if number, _ := version.Value().(float64); number > FormatVersion {
			return Problems{version.Problem("version %s needs a newer drainlab; this one reads version %d", version.Text, FormatVersion)}
		}
	}
	return nil
}
