package install

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/drainlab/drainlab/harness/handler"
	"github.com/drainlab/drainlab/harness/scenario"
)

// Resolve reads the files in the scenario's handler.install, and puts values or manifests in their place,
// so that the scenario stands alone and holds none of their secrets. Its error is scenario.Problems.
func Resolve(s *scenario.Scenario) (Pin, error) {
	h := &s.Handler
	if len(h.Install) == 0 {
		return Pin{}, nil
	}
	input := Input{Overrides: h.Values}
	for _, name := range h.Install {
		if filepath.IsAbs(name) {
			return Pin{}, scenario.Problems{s.Problem("handler.install", "name each file relative to the scenario")}
		}
		input.Paths = append(input.Paths, filepath.Join(filepath.Dir(s.Source.File), name))
	}
	found, err := Read(input)
	if err != nil {
		return Pin{}, err
	}
	h.Install = nil
	found.Apply(h)
	// An install has one mode. A scenario that names only the other one asks for it to be changed.
	if slices.Contains(h.Mode, found.Mode()) {
		h.Mode = slices.DeleteFunc(h.Mode, func(mode scenario.Mode) bool { return mode != found.Mode() && mode != scenario.None })
	}
	return found.Pin, nil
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

// Source chooses the one build for scenarios whose installs have these pins.
func Source(pins []Pin, flags handler.Source) (source handler.Source, notes []string, err error) {
	source = flags
	var first *Pin
	for _, pin := range pins {
		if pin.String() == "" {
			continue
		}
		own, note, err := pin.Source(flags)
		if err != nil {
			return source, nil, err
		}
		if first != nil && own != source {
			return source, nil, scenario.Problems{pin.Place().Problem(
				"this install pins %s, and the one at %s pins %s; run them apart, or choose one version with --handler", pin, first.Place(), first)}
		}
		if first, source = &pin, own; note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return source, notes, nil
}
