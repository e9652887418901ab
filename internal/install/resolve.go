package install

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
)

// Resolve reads the files in a scenario's handler.install, and puts values or manifests in their place, so that the
// scenario stands alone and holds none of their secrets. With no such files, the install is the scenario's own.
func Resolve(s *scenario.Scenario) (*Install, scenario.Problems) {
	if len(s.Handler.Install) == 0 {
		s = Conceal(s)
		place := func(path ...string) Place {
			at := s.Problem(strings.Join(append([]string{"handler"}, path...), "."), "")
			return Place{File: at.File, Line: at.Line}
		}
		return &Install{At: place(), Values: s.Handler.Values, Manifests: s.Handler.Manifests, inline: place}, nil
	}
	return resolve(s)
}

func resolve(s *scenario.Scenario) (*Install, scenario.Problems) {
	h := &s.Handler
	input := Input{Overrides: h.Values}
	for _, name := range h.Install {
		path := filepath.Join(filepath.Dir(s.Source.File), name)
		if info, err := os.Stat(path); err != nil || filepath.IsAbs(name) || !info.IsDir() && !info.Mode().IsRegular() {
			return nil, scenario.Problems{s.Problem("handler.install", "there is no file or folder %s, relative to the scenario", name)}
		}
		input.Paths = append(input.Paths, path)
	}
	found, problems := read(input)
	if problems != nil {
		return nil, problems
	}
	if found.Patch != nil {
		return nil, scenario.Problems{found.At.Problem("this release patches its chart's output, which only drainlab check applies; name a file of the rendered manifests")}
	}
	h.Install = nil
	found.Apply(h)
	if pin := found.Pin.String(); pin != "" {
		s.Description = strings.TrimSpace(s.Description + " Its install pins " + pin + ", unless --handler says otherwise.")
	}
	// An install has one mode. A scenario that names only the other one asks for it to be changed.
	if mode := found.Mode(); slices.Contains(h.Mode, mode) {
		h.Mode = slices.DeleteFunc(h.Mode, func(other scenario.Mode) bool { return other != mode && other != scenario.None })
	}
	// What is saved must be fit to judge again.
	if _, err := scenario.Reload(s.Source.File, s); err != nil {
		problems, _ := errors.AsType[scenario.Problems](err)
		return nil, scenario.Problems{s.Problem("handler.install", "with this install, which runs in %s mode: %s", found.Mode(), problems[0].Message)}
	}
	return found, nil
}

// Apply makes a scenario's handler this install. A namespace and ConfigMaps of the scenario's own stay.
func (i *Install) Apply(h *scenario.Handler) {
	h.Values, h.Manifests = i.Values, i.Manifests
	if i.Namespace != "" && h.Namespace == scenario.Default[scenario.Handler]().Namespace {
		h.Namespace = i.Namespace
	}
	own := h.ConfigMaps
	if h.ConfigMaps = maps.Clone(i.ConfigMaps); h.ConfigMaps == nil {
		h.ConfigMaps = own
	}
	maps.Copy(h.ConfigMaps, own)
}
