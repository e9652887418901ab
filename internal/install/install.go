// Package install reads the files that people install the handler from, whichever tool they are for,
// into one model. Nothing that it returns, errors included, holds a webhook address, a key or a role.
package install

import (
	"fmt"
	"slices"
	"text/template"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// Install is one install of the handler, and as much of its surroundings as the files describe.
type Install struct {
	// Format names the tool that the install is for.
	Format string
	At     Place
	// From is the file from which it is applied, which tells overlays of one base apart.
	From string
	// Absent is set if no handler is installed after all.
	Absent *Absence
	// Prefix leads to the handler's values in the user's files, as nth. does under an umbrella chart.
	Prefix string
	// Either Values or Manifests is set.
	Values    scenario.Object
	Manifests []scenario.Object
	// ConfigMaps holds those that the install names.
	ConfigMaps map[string]map[string]string
	// Namespace is empty if the files name none.
	Namespace string
	Pin       Pin

	Groups    []Group
	Karpenter Karpenter
	// Shipped holds the applications among the files.
	scenario.Shipped
	// Named lists the files that the user gave one by one.
	Named []string `json:"-"`
	// HasQueue says that the install names a queue.
	HasQueue bool
	// Feed is nil if the files do not say what reaches the handler's queue.
	Feed *Feed

	// Assumptions says what stood in for whatever the files leave out.
	Assumptions []string
	// Findings holds the mistakes that only a reader can see.
	Findings Findings

	// Patch, if set, applies the patches that the files make to the chart's output. It gives nil if they change no pod.
	Patch func(render func(values scenario.Object, release, namespace string) (map[string]string, error)) (*Install, error) `json:"-"`

	layers     []layer
	variables  []Setting
	manifestAt []Place
	// inline finds a path below handler, for an install that is written in a scenario.
	inline func(path ...string) Place
}

// Absence is why there is no handler.
type Absence struct {
	// At and Fix are set if the files hold the handler, and turn it off.
	At       Place
	Why, Fix string
}

// WithoutHandler gives the same nodes and applications, and no handler.
func (i *Install) WithoutHandler() *Install {
	return &Install{
		Format: i.Format, At: i.At, From: i.From, Groups: i.Groups, Karpenter: i.Karpenter, Shipped: i.Shipped, Named: i.Named,
		Absent: &Absence{Why: "the handler is left out"},
	}
}

// Setting is a top-level Helm value, or the variable or flag that stands for one in a manifest.
type Setting struct {
	// Name is written as in the file.
	Name  string
	Value any
	At    Place
}

// Setting finds what the files say for a Helm value such as cordonOnly. If they say nothing, the place
// is the install's.
func (i *Install) Setting(key string) (setting Setting, given bool) {
	if value, given := i.Values[key]; given {
		return Setting{key, value, i.Locate(key)}, true
	}
	for _, variable := range slices.Backward(i.variables) {
		if Fold(variable.Name) == Fold(key) {
			return variable, true
		}
	}
	return Setting{Name: key, At: i.At}, false
}

// Locate finds the line that decides the Helm value at a path of keys.
func (i *Install) Locate(path ...string) Place {
	if i.inline != nil {
		return i.inline(append([]string{"values"}, path...)...)
	}
	for ; len(path) > 0; path = path[:len(path)-1] {
		for _, layer := range slices.Backward(i.layers) {
			if at, found := layer.locate(path); found {
				return at
			}
		}
	}
	return i.At
}

// LocateManifest finds the first line of one of Manifests.
func (i *Install) LocateManifest(index int) Place { return i.manifestAt[index] }

// Mode is the mode that the install runs in.
func (i *Install) Mode() scenario.Mode {
	if i.Absent != nil {
		return scenario.None
	}
	setting, _ := i.Setting(nth.ModeValue)
	// The chart tests its value as a template does, so that any text at all chooses queue mode.
	queue, _ := template.IsTrue(setting.Value)
	if i.Manifests != nil {
		queue = isTrue(fmt.Sprint(setting.Value))
	}
	if queue {
		return scenario.QueueMode
	}
	return scenario.IMDS
}

// Place is a line of a user's file.
type Place struct {
	File string `json:"file"`
	// Line is 0 for a command-line flag.
	Line int `json:"line,omitempty"`
	// Resource is the Terraform address or the logical id, since a whole plan may be one line.
	Resource string `json:"resource,omitempty"`
}

func placeOf(n *yamlfile.Node) Place { return Place{File: n.File.Name, Line: n.Line} }

// String gives file:line.
func (p Place) String() string { return words.Place(p.File, p.Line) }

// Problem is bad input at the place. It has no excerpt, since the line may hold a secret.
func (p Place) Problem(format string, args ...any) scenario.Problem {
	message := fmt.Sprintf(format, args...)
	if p.Resource != "" {
		message = p.Resource + ": " + message
	}
	return scenario.Problem{File: p.File, Line: p.Line, Column: min(p.Line, 1), Message: withoutAddresses(message)}
}

// Severity says whether a finding fails the check.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is something wrong with an install.
type Finding struct {
	Severity Severity `json:"severity"`
	// Rule is a fixed name for the kind of finding.
	Rule string `json:"rule"`
	Place
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
	// Waived is the reason that a waiver gives for accepting it.
	Waived string `json:"waived,omitempty"`
}

// Findings is a list with no repeats.
type Findings []Finding

// Add adds a finding, unless it is there already.
func (fs *Findings) Add(severity Severity, rule string, at Place, cause, fix string) {
	if found := (Finding{Severity: severity, Rule: rule, Place: at, Cause: cause, Fix: fix}); !slices.Contains(*fs, found) {
		*fs = append(*fs, found)
	}
}
