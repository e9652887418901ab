package suite

import "runtime/debug"

const module = "github.com/drainlab/drainlab"

// version is set by the Makefile.
var version string

// Version is drainlab's version. After go install, or in another program, it is the module's.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
