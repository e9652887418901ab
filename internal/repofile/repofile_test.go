package repofile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheNearestFileInTheCheckoutIsFound(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.MkdirAll("repo/.git", 0o700), os.MkdirAll("repo/a/b", 0o700),
		os.WriteFile("repo/"+Name, []byte("\ufeffwaivers:\r\n- {rule: a, reason: b}\r\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	file, err := Find("", []string{"repo/a/b/values.yaml"})
	if err != nil || len(file.Waivers) != 1 || file.Relative("repo/a/b/values.yaml") != "a/b/values.yaml" {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestMistakesHaveALine(t *testing.T) {
	for text, want := range map[string]string{
		"waivers:\n- rule: a\n":                         ":2:3: this entry needs a reason",
		"waiver: []\n":                                  `:1:1: there is no key "waiver"`,
		"waivers: {rule: a}\n":                          "must be a list",
		"waivers:\n- {rule: a, reason: b, file: [c]}\n": "file must be text",
	} {
		name := filepath.Join(t.TempDir(), Name)
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
