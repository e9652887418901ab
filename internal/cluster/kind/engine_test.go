package kind

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAvailable(t *testing.T) {
	const (
		works = "echo 4 8589934592"
		down  = "echo 0 0; echo Cannot connect to the daemon >&2"
	)
	for name, test := range map[string]struct {
		scripts           map[string]string
		chosen, want, err string
	}{
		"both":           {scripts: map[string]string{docker: works, podman: works}, want: docker},
		"chosen":         {scripts: map[string]string{docker: works, podman: works}, chosen: podman, want: podman},
		"docker is down": {scripts: map[string]string{docker: down, podman: works}, want: podman},
		"chosen is down": {scripts: map[string]string{docker: down, podman: works}, chosen: docker, err: "docker: not working: Cannot connect"},
		"unknown":        {chosen: "nerdctl", err: "use docker or podman"},
		"neither":        {err: "needs a running Docker or Podman"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for program, script := range test.scripts {
				must(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
			}
			t.Setenv("PATH", dir)
			t.Setenv(engineEnv, test.chosen)
			got, err := Available(t.Context())
			if got != test.want || (err == nil) != (test.err == "") || err != nil && !strings.Contains(err.Error(), test.err) {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}
