package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newRoot() *cobra.Command { return (&app{stdout: io.Discard, stderr: io.Discard}).root() }

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	ok(t, err)
	var manual string
	for _, page := range pages {
		text, err := os.ReadFile(page)
		ok(t, err)
		manual += string(text)
	}
	for _, cmd := range newRoot().Commands() {
		if !strings.Contains(manual, "`"+cmd.Name()+"`") && !strings.Contains(manual, "drainlab "+cmd.Name()) {
			t.Errorf("the docs lack the command %s", cmd.Name())
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(manual, "--"+flag.Name) {
				t.Errorf("the docs lack %s --%s", cmd.Name(), flag.Name)
			}
		})
	}
}

func TestExamplesParse(t *testing.T) {
	page, err := os.ReadFile("../../docs/cli.md")
	ok(t, err)
	examples := string(page)
	for _, cmd := range newRoot().Commands() {
		examples += "\n" + cmd.Example
	}
	parsed := 0
	for line := range strings.Lines(examples) {
		words := strings.Fields(line)
		if len(words) < 2 || words[0] != "drainlab" {
			continue
		}
		cmd, args, err := newRoot().Find(words[1:])
		if err == nil {
			err = cmd.ParseFlags(args)
		}
		if err == nil {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil {
			t.Errorf("%s: %v", words, err)
		}
		parsed++
	}
	if parsed == 0 {
		t.Error("no example was found")
	}
}
