package render

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/nth"
)

// flagName is the flag that stands for a variable.
func flagName(variable string) string {
	switch variable {
	case nth.MetadataURLEnv:
		return "metadata-url"
	case nth.NamespaceEnv:
		return "pod-namespace"
	case nth.KeyIDEnv, nth.SecretKeyEnv:
		return ""
	}
	return strings.ReplaceAll(strings.ToLower(variable), "_", "-")
}

func variableFor(flag, version string) (string, bool) {
	for name, s := range nth.Variables {
		if flag != "" && flagName(name) == flag && s.ReadBy(version) {
			return name, true
		}
	}
	return "", false
}

// applyFlags turns the container's arguments into variables, which they outrank, so that one allowlist
// serves both. Its messages quote no value, since one may be a webhook's address.
func (r *renderer) applyFlags(given givenWorkload, vars *variables) {
	at, args := given.document.path, given.container.Args
	if command := given.container.Command; len(command) > 0 {
		if path.Join("/", command[0]) != "/"+nth.Program {
			r.problem(at, "the container's command must be /%s or absent: drainlab runs no other program", nth.Program)
			return
		}
		args = slices.Concat(command[1:], args)
	}
	// Every argument sees the environment as it was before any of them.
	flags := map[string]variable{}
	for i := 0; i < len(args); i++ {
		flag, value, hasValue := strings.Cut(args[i], "=")
		if !strings.HasPrefix(flag, "-") {
			r.problem(at, "the container's argument %d is not a flag", i+1)
			return
		}
		name, known := variableFor(strings.TrimPrefix(flag[1:], "-"), r.version)
		switch {
		case !known:
			r.problem(at, "%s is not a flag that drainlab knows in handler %s", flag, r.version)
			return
		case hasValue:
		case nth.Variables[name].IsBool():
			value = "true"
		case i+1 == len(args):
			r.problem(at, "flag %s needs a value", flag)
		default:
			i++
			value = args[i]
		}
		flags[name] = vars.expand(value)
	}
	maps.Copy(vars.byName, flags)
}
