package install_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/install"
)

func sampleTexts(f *testing.F) (texts [][]byte) {
	for _, path := range slices.Concat(samples(f, "*/*.[jy]*"), samples(f, "*/cdk.out/*.template.json")) {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		texts = append(texts, text)
	}
	return texts
}

// checkRead asks for an error that begins with file:line, or else an install, and for no webhook's address in either.
func checkRead(t *testing.T, path string, text []byte) {
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	found, err := install.Read(install.Input{Paths: []string{path}})
	if err != nil {
		if rest, _ := strings.CutPrefix(err.Error(), path); !lineNumber.MatchString(rest) || strings.Contains(rest, "https://hooks") {
			t.Fatalf("the error is %v", err)
		}
		return
	}
	if kept := asJSON(t, []any{found.Values, found.Manifests, found.ConfigMaps, found.Assumptions}); strings.Contains(kept, "https://hooks.example.com/services/") {
		t.Fatalf("a webhook's address is in %s", kept)
	}
}

var lineNumber = regexp.MustCompile(`^:[1-9]\d*:`)

func FuzzRead(f *testing.F) {
	for _, text := range sampleTexts(f) {
		f.Add(text)
	}
	path := filepath.Join(f.TempDir(), "install.yaml")
	f.Fuzz(func(t *testing.T, text []byte) { checkRead(t, path, text) })
}

// FuzzReadOneValueChanged reaches further than FuzzRead, most of whose texts do not parse.
func FuzzReadOneValueChanged(f *testing.F) {
	value := regexp.MustCompile(`: ("[^"\\]*"|\{[^{}]*\}|\[[^\[\]]*\]|[\w./-]+)`)
	var around [][2][]byte
	for _, text := range sampleTexts(f) {
		for _, at := range value.FindAllSubmatchIndex(text, -1) {
			around = append(around, [2][]byte{text[:at[2]], text[at[3]:]})
		}
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, shape := range []string{
		"null", "[]", "{}", "[null]", "[[1]]", `{"a": null}`, "1", `""`, `"${x}"`, `"{{x}}"`, "https://hooks.example.com/services/x",
		`{"Ref": "a"}`, `{"Fn::Sub": ["${a}", {"a": 1}]}`, `!Join ["", [a]]`, `{"Fn::ImportValue": "a"}`, `{"https://hooks.example.com/services/x": 1}`,
	} {
		for range 20 {
			f.Add(random.Uint(), []byte(shape))
		}
	}
	path := filepath.Join(f.TempDir(), "install.yaml")
	f.Fuzz(func(t *testing.T, place uint, replacement []byte) {
		parts := around[place%uint(len(around))]
		checkRead(t, path, slices.Concat(parts[0], replacement, parts[1]))
	})
}
