package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newRoot() *cobra.Command { return (&app{stdout: io.Discard, stderr: io.Discard}).root() }

// readManual returns the README and every page of the docs.
func readManual(t *testing.T) (manual string) {
	pages, err := filepath.Glob("../../docs/*.md")
	ok(t, err)
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		ok(t, err)
		manual += string(text)
	}
	return manual
}

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	manual := readManual(t)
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

var (
	shellCode = regexp.MustCompile("(?sm)^```sh\n.*?^```|^    [^\n]*$")
	example   = regexp.MustCompile(`(?m)(?:^ *|&& |')(?:bin/)?(drainlab [^#;>\n]*)`)
)

func TestExamplesParse(t *testing.T) {
	examples := strings.Join(shellCode.FindAllString(readManual(t), -1), "\n")
	for _, cmd := range newRoot().Commands() {
		examples += "\n" + cmd.Example
	}
	parsed := 0
	for _, found := range example.FindAllStringSubmatch(examples, -1) {
		words := strings.Fields(found[1])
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
