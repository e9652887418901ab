package scenario

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// Problem is one thing wrong with a file, at a line and a column.
type Problem = yamlfile.Problem

// Problems is the error for bad input. Its Err method sorts it, and gives nil for none.
type Problems = yamlfile.Problems

// Source is the file that a scenario was read from.
type Source struct {
	File string
	// Text is in UTF-8, with LF line ends.
	Text []byte

	root *yamlfile.Node
}

// Problem describes something wrong at a path such as handler.values.extraEnv[0]. It points at the
// nearest ancestor if the file has nothing there.
func (s *Scenario) Problem(path, format string, args ...any) Problem {
	problem := Problem{File: cmp.Or(s.Source.File, s.Name), Message: fmt.Sprintf(format, args...)}
	if s.Source.root != nil {
		node, _ := s.Source.root.Locate(path)
		problem = node.Problem(format, args...)
	}
	problem.Path = path
	return s.Source.discreet(problem)
}

// discreet keeps a problem from quoting a file that the scenario names, which may hold anything.
func (s Source) discreet(p Problem) Problem {
	if p.File != s.File {
		return p.Unquoted()
	}
	return p
}

// Digest identifies what is written under a top-level key, whatever its layout. It is "" if nothing is.
func (s Source) Digest(key string) string {
	if s.root == nil || s.root.Get(key) == nil {
		return ""
	}
	text, _ := json.Marshal(s.root.Get(key).Value()) // YAML's values are JSON's.
	return fmt.Sprintf("%.6x", sha256.Sum256(text))
}
