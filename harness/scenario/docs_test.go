package scenario

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

var update = flag.Bool("update", false, "rewrite the generated files under docs")

func TestGeneratedDocsAreFresh(t *testing.T) {
	for path, want := range map[string][]byte{
		"../../docs/scenario.schema.json":  Schema(),
		"../../docs/scenario-reference.md": referencePage(t),
	} {
		if *update {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is stale or missing; run go test ./harness/scenario -update", path)
		}
	}
}

func referencePage(t *testing.T) []byte {
	t.Helper()
	page, err := template.New("reference.md.tmpl").Funcs(template.FuncMap{"code": code, "fields": strings.Fields}).ParseFiles("testdata/reference.md.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	calls := map[string][]string{}
	for _, call := range history.Calls {
		service, _, _ := strings.Cut(call, ":")
		calls[service] = append(calls[service], call)
	}
	var text bytes.Buffer
	if err := page.Execute(&text, map[string]any{
		"Sections": sections(), "Kinds": history.Kinds, "NoticeKinds": noticeKinds, "Calls": calls, "NodelessCalls": nodelessCalls,
		"Limits": [][2]any{
			{"Size of a file", fmt.Sprint(MaxFileBytes>>20, " MiB")},
			{"Files in `karpenter.files`", MaxIncludedFiles},
			{"Nesting of lists and mappings", yamlfile.MaxDepth},
			{"Text that aliases repeat", fmt.Sprint(yamlfile.MaxAliasBytes>>20, " MiB")},
			{"Keys in one mapping", yamlfile.MaxKeys},
			{"Bytes in the keys that lead to a value", yamlfile.MaxPathBytes},
			{"Blank lines in a row, and tabs or `<<` on one line", yamlfile.MaxRun},
			{"Nodes, at the start and from `scaleOut`", MaxNodes},
			{"Pods, with each workload at its largest", MaxPods},
			{"Any duration", formatDuration(MaxDuration)},
		},
	}); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func code(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

// section documents one struct.
type section struct {
	Name, Intro string
	Keys        []keyRow
}

type keyRow struct{ Key, Takes, Default, Doc string }

// sections lists the structs, each before those that it holds.
func sections() []section {
	var all []section
	var visit func(t reflect.Type)
	visit = func(t reflect.Type) {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || slices.ContainsFunc(all, func(s section) bool { return s.Name == t.Name() }) {
			return
		}
		all = append(all, sectionOf(t))
		for _, f := range fieldsOf(t) {
			visit(f.typ)
		}
	}
	visit(reflect.TypeFor[Scenario]())
	return all
}

func sectionOf(t reflect.Type) section {
	s := section{Name: t.Name()}
	var intro []string
	for sf := range t.Fields() {
		if sf.Anonymous {
			intro = append(intro, fmt.Sprintf("Takes the keys of %s.", link(sf.Type)))
		}
	}
	for _, f := range fieldsOf(t) {
		if len(f.index) > 1 {
			continue
		}
		row := keyRow{Key: f.key, Takes: takes(f.typ, f), Doc: f.doc}
		if f.required {
			row.Default = "required"
		} else if f.preset != "" {
			row.Default = "`" + f.preset + "`"
		}
		s.Keys = append(s.Keys, row)
	}
	switch choices := exactlyOneOf(t); {
	case len(choices) > 0 && len(choices) == len(s.Keys):
		intro = append(intro, "Takes exactly one of these keys.")
	case len(choices) > 0:
		intro = append(intro, fmt.Sprintf("Takes exactly one of the keys from `%s` to `%s`.", choices[0], choices[len(choices)-1]))
	case len(intro)+len(s.Keys) == 0:
		intro = append(intro, "Takes no keys.")
	}
	s.Intro = strings.Join(intro, " ")
	return s
}

func link(t reflect.Type) string {
	return fmt.Sprintf("[%s](#%s)", t.Name(), strings.ToLower(t.Name()))
}

func takes(t reflect.Type, f field) string {
	switch {
	case t == objectType:
		return "object"
	case t == reflect.TypeFor[history.Kind]():
		return "an [event](#events)"
	case t.Kind() == reflect.Pointer:
		return takes(t.Elem(), f)
	case t.Kind() == reflect.Struct:
		return link(t)
	case t.Kind() == reflect.Slice && f.leastEntries() > 1:
		return fmt.Sprintf("list of %s, at least %s", takes(t.Elem(), field{}), f.min)
	case t.Kind() == reflect.Slice:
		return "list of " + takes(t.Elem(), field{enum: f.enum})
	case t.Kind() == reflect.Map:
		return "map of " + takes(t.Elem(), field{})
	case len(f.enum) > 0:
		return code(f.enum)
	case f.max != "" && f.min == f.max:
		return f.max
	case f.max != "":
		return fmt.Sprintf("%s to %s", f.min, f.max)
	case f.min != "":
		return fmt.Sprintf("%s, from %s", describeType(t), f.min)
	}
	return describeType(t)
}
