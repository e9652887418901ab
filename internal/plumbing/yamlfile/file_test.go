package yamlfile

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	helm "sigs.k8s.io/yaml"
)

const mebibyte = 1 << 20

func mustParse(t *testing.T, text string) *File {
	t.Helper()
	f, err := Parse("f.yaml", []byte(text), mebibyte)
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, text)
	}
	return f
}

// agreeWithHelm compares with the library through which Helm reads values.
func agreeWithHelm(t *testing.T, text string) {
	t.Helper()
	var want any
	if err := helm.Unmarshal([]byte(text), &want); err != nil {
		t.Fatalf("Helm: %v\nin\n%s", err, text)
	}
	if got := mustParse(t, text).Docs[0].Value(); !reflect.DeepEqual(got, want) {
		t.Errorf("%q\n got %#v\nHelm %#v", text, got, want)
	}
}

var helmSamples = []string{
	"[yes, No, on, OFF, y, n, true, tRue, 'yes', ~, null, Null, '', \"null\"]",
	"[1, -1, +1, 010, 0o17, 08, 0x1F, 0b11, 1_000, 1.10, .5, 1., 1e3, 1.2.3, 1:30, 2024-01-02, 5s, 50%, 12345678901234567890]",
	"{on: a, 1: b, 1.5: c, 'no': d}",
	"{55555555555555555: a, 0x10: b, 8e14: c, 1.23456789: d, 1e99: 0xFFFFFFFFFFFFFFFF}",
	"[!!str 1, !!int '2', !!float 3, !Ref name, !Ref 4, !!null , !!str true]",
	"a: !Sub\n  - b\nc: !!null\nd: 1\n",
	"{tag:Name: web, roles: [arn:aws:iam::1:role/x], url: http://a:80/b}",
	`{"a":1,"b":{"c":[true,null,"x:y\u00e9"]}}`,
	"{\n\t\"a\": [\n\t\t1\n\t]\n}\n",
	"a:\tb\t# comment\nc: 1\n",
	"a:\n-\nb: 1\n",
	"a:\n- b:\n-\n- - \n  - c\nd:\n",
	"a: &x\nb: *x\nc: &y",
	"a: {b: , c: 1, }\nd: [e: , f: 1]\n",
	"a: |\n  one\n  \ttwo: # three\n\nb: >-\n  one\n  two\nc: |-\n  end",
	"a: one\n  two\nb: 'it''s'\n",
	"%YAML 1.1\n---\na: 1\n...\n",
	"a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\nd:\n  <<: *a\n  x:\n",
	"a: &a {x: 1}\nb:\n  x: 2\n  <<: *a\n",
	"a: &a 1\nb: &a 2\nc: *a\n&k d: 3\ne: *k\n'<<': 4\n",
}

func TestValuesAreHelms(t *testing.T) {
	for _, text := range helmSamples {
		agreeWithHelm(t, text)
	}
}

var awkwardWords = []string{
	"a", "two words", "yes", "null", "1.10", "-", "- ", ": ", ":", "#", " #", ",", "[", "]", "{", "}", `"`, "'", `\`, "*", "&", "!", "%", "?", "|", "---", "é", "\n",
}

func randomValue(r *rand.Rand, depth int) any {
	text := func() string {
		// The parser refuses a | block that has only blank lines, so text does not begin with a line end.
		return strings.TrimLeft(awkwardWords[r.IntN(len(awkwardWords))]+awkwardWords[r.IntN(len(awkwardWords))], "\n")
	}
	key := func() string { return strings.ReplaceAll(text(), "\n", "k") }
	switch r.IntN(max(3, 8-depth)) {
	case 0:
		return []any{nil, true, 12.0, -0.5, "", []any{}, map[string]any{}}[r.IntN(7)]
	case 1, 2:
		return text()
	case 3, 4:
		return []any{randomValue(r, depth+1), randomValue(r, depth+1)}
	}
	return map[string]any{key(): randomValue(r, depth+1), key(): randomValue(r, depth+1)}
}

func TestRandomValuesSurviveEveryWriter(t *testing.T) {
	writers := map[string]func(any) ([]byte, error){
		"JSON":          json.Marshal,
		"indented JSON": func(v any) ([]byte, error) { return json.MarshalIndent(v, "", "\t") },
		"Helm":          helm.Marshal,
	}
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		want := map[string]any{"first": randomValue(r, 0), "last": randomValue(r, 0)}
		for name, write := range writers {
			text, err := write(want)
			if err != nil {
				t.Fatal(err)
			}
			doc := mustParse(t, string(text)).Docs[0]
			if got := doc.Value(); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, %s:\n%s\n got %#v\nwant %#v", seed, name, text, got, want)
			}
			formatted := string(Format(doc))
			if agreeWithHelm(t, formatted); !reflect.DeepEqual(mustParse(t, formatted).Docs[0].Value(), want) {
				t.Fatalf("seed %d: Format changed %#v to\n%s", seed, want, formatted)
			}
		}
	}
}

func TestAWrittenKeyBeatsAMergedOne(t *testing.T) {
	doc := mustParse(t, "a: &a {x: 1, y: 1}\nb:\n  x: 2\n  <<: *a\n").Docs[0]
	if x, y := doc.Get("b").Get("x"), doc.Get("b").Get("y"); x.Text != "2" || x.Line != 3 || y.Text != "1" || y.Line != 1 {
		t.Errorf("x is %+v and y is %+v", x, y)
	}
}

func TestEmptyDocumentsHideNothing(t *testing.T) {
	var got []string
	for _, doc := range mustParse(t, "---\n---\na: 1\n---\n# nothing\n---\n---\nb: 2\n...\n---\n").Docs {
		got = append(got, fmt.Sprint(doc.Line, doc.Value()))
	}
	if want := []string{"3 map[a:1]", "8 map[b:2]"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEncodingsAndLineEndsChangeNothing(t *testing.T) {
	const text = "# é\na: |\n  one\n  two\n\nb: [c] # d\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), utf16} {
		f := mustParse(t, saved)
		c := f.Docs[0].Get("b").Items[0]
		if string(f.Text) != text || f.Docs[0].Get("a").Text != "one\ntwo\n" || c.Line != 6 || c.Column != 5 {
			t.Errorf("%q: got %v, with c at %d:%d", saved, f.Docs[0].Value(), c.Line, c.Column)
		}
	}
}

func numbered(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i))
	}
	return text.String()
}

func nested(depth int, inside string) string {
	return strings.Repeat("[", depth) + inside + strings.Repeat("]", depth)
}

func TestBadFilesNameTheirCause(t *testing.T) {
	laughs := "l0: &l0 lol\n" + numbered(30, func(i int) string { return fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d, *l%[2]d]\n", i+1, i) })
	for text, want := range map[string]string{
		"a: 1\nb: 2\n'a': 3\n":       `3:1: the key "a" is already on line 1`,
		"a:\n\tb: 1\n":               "2:1: this line is indented with a tab",
		"a:\n  b: 1\n  \tc: 1\n":     "3:3: this line is indented with a tab",
		"a: 1\n\tb: 1\n":             "2:1: this line is indented with a tab",
		"a: \"b\tc\"\nd: 1\n":        "1:4: this text holds a tab",
		"a: b\tc\n":                  "1:4: this text holds a tab",
		"a: {b: c d: e}\n":           "1:8: a comma or a closing bracket is missing",
		"a: b\n  - c: d\n":           "1:2: this text runs on",
		"a:\n\u00a0\u00a0b: 1\n":     "2:1: a no-break space",
		"a:\u00a01\nb: 2\n":          "1:1: a no-break space",
		"```yaml\na: 1\n```\n":       "1:1: this is a Markdown fence",
		"// saved\n{\"a\": 1}":       "1:1: a comment begins with #",
		"%a: 1\nb: 2\n":              "1:1: text that begins with %",
		"a: {b:c}\n":                 "1:5: this has no key or no value",
		"a: {{ .Values.b }}\n":       "1:7: this has no key or no value",
		"a:\n  - {b: [c]\n  - d\n":   "2:5: this { is never closed",
		"a: [b, c\n":                 "1:4: this [ is never closed",
		"a: 'b\n":                    "1:4: not valid YAML: could not find end character",
		"a: b: c\n":                  "1:4: not valid YAML: a second colon",
		"a:\n    b: 1\n  c: 2\n":     "3:3: not valid YAML: this is not indented like",
		"a: *\n":                     "1:4: not valid YAML",
		"a: *b\n":                    "1:4: no anchor &b",
		"a: &a [*a]\n":               "1:8: no anchor &a",
		"a: &a 1\n---\nb: *a\n":      "3:4: no anchor &a",
		"a: {<<: 1}\n":               "1:9: << merges mappings",
		"? a\n: b\n":                 "1:1: text that begins with ? needs quotes",
		"a: caf\xe9\n":               "1:7: this is not UTF-8",
		"a\x00:\x00":                 "1:2: this is not UTF-8",
		"a: \x1b[2J\n":               "1:4: YAML does not allow the character U+001B",
		nested(MaxDepth+1, ""):       "1:65: lists and mappings nest deeper",
		strings.Repeat("- ", 50000):  "1:129: lists and mappings nest deeper",
		strings.Repeat("{a: ", 9000): "1:257: lists and mappings nest deeper",
		numbered(70, func(i int) string { return strings.Repeat(" ", i) + "a:\n" }): "65:66: lists and mappings nest deeper",
		"a: &a " + nested(40, "") + "\nb: " + nested(40, "*a"):                      "2:19: lists and mappings nest deeper",
		strings.Repeat("!a\n", 50000):                                               "65:1: a value takes one tag",
		strings.Repeat("&a ", 50000):                                                "1:193: a value takes one tag",
		laughs:                                                                      "12:18: aliases repeat more than",
		numbered(MaxKeys+1, func(i int) string { return fmt.Sprint("k", i, ":\n") }): "1001:1: this mapping has more than",
		strings.Repeat("k", MaxPathBytes) + ":\n  k: 1":                              "2:3: the keys that lead here",
		"a: |\n  b" + strings.Repeat("\n", 50000):                                    "203:1: there are more than 200 blank lines",
	} {
		if _, err := Parse("f.yaml", []byte(text), mebibyte); err == nil || !strings.HasPrefix(err.Error(), "f.yaml:"+want) {
			t.Errorf("%.60q: got %.200v, want %s", text, err, want)
		}
	}
	mustParse(t, nested(MaxDepth, ""))
}

func TestExcerptsAreShortAndHarmless(t *testing.T) {
	f := mustParse(t, "["+strings.Repeat("a, ", 1000)+"\"\u202e\\e[2J\", "+strings.Repeat("b, ", 1000)+"]")
	node := f.Docs[0].Items[1000]
	lines := strings.Split(node.Problem("%s", node.Text).Error(), "\n")
	if len(lines) != 3 || len(lines[1]) > 200 || strings.ContainsAny(lines[0]+lines[1], "\x1b\u202e") || lines[1][len(lines[2])-1] != '"' {
		t.Errorf("got %q", lines)
	}
}

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.yaml")
	if _, err := Read(path, 1024); err == nil || err.Error() != path+":1:1: no such file or directory" {
		t.Errorf("absent: got %v", err)
	}
	if err := os.WriteFile(path, []byte("a: "+strings.Repeat("b", 2045)), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, 2048); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := Read(path, 1024); err == nil || err.Error() != path+":1:1: the file is larger than the limit of 1 KiB" {
		t.Errorf("over the limit: got %v", err)
	}
}

func BenchmarkRefuseDeepNesting(b *testing.B) {
	text := []byte(strings.Repeat("[", mebibyte))
	for b.Loop() {
		if _, err := Parse("f.yaml", text, mebibyte); err == nil {
			b.Fatal("accepted")
		}
	}
}
