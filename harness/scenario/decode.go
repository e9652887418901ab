package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/suggest"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// reader fills the types from a file's nodes. It goes on after a problem, so that all are reported at once.
type reader struct {
	problems Problems
	// invalid holds the paths that could not be read, about which validation has nothing more to say.
	// Their ancestors are in it too, as false.
	invalid map[string]bool
}

func (r *reader) report(n *yamlfile.Node, path, format string, args ...any) {
	r.problems = append(r.problems, n.Problem(format, args...))
	r.markInvalid(path)
}

func (r *reader) markInvalid(path string) {
	if r.invalid == nil {
		r.invalid = map[string]bool{}
	}
	r.invalid[path] = true
	for path != "" {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
		r.invalid[path] = r.isInvalid(path)
	}
}

func (r *reader) isInvalid(path string) bool { return r.invalid[path] }

// isReadable reports that the path and everything under it could be read.
func (r *reader) isReadable(path string) bool {
	_, marked := r.invalid[path]
	return !marked
}

func child(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func item(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}

// decode sets v from n. The field is the key that n, or the list or mapping that holds n, is under.
func (r *reader) decode(n *yamlfile.Node, v reflect.Value, f field, path string) {
	if n.Tag != "" && !slices.Contains(standardTags, n.Tag) {
		r.report(n, path, "%s has the tag %s, which means nothing here; text that begins with ! needs quotes", f.key, n.Tag)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		r.decode(n, v.Elem(), f, path)
	case reflect.Struct:
		r.decodeStruct(n, v, f, path)
	case reflect.Slice:
		r.decodeList(n, v, f, path)
	case reflect.Map:
		r.decodeMap(n, v, f, path)
	default:
		if !r.expect(n, yamlfile.Scalar, f, path) {
			return
		}
		if err := setScalar(n, v, f); err != nil {
			r.report(n, path, "%v", err)
		}
	}
}

func (r *reader) expect(n *yamlfile.Node, want yamlfile.Kind, f field, path string) bool {
	switch n.Kind {
	case want:
		return true
	case yamlfile.Null:
		r.report(n, path, "%s has no value", f.key)
	default:
		r.report(n, path, "%s takes %s, not %s", f.key, want, n.Kind)
	}
	return false
}

func (r *reader) decodeList(n *yamlfile.Node, v reflect.Value, f field, path string) {
	items := n.Items
	if n.Kind == yamlfile.Scalar && isScalar(v.Type().Elem()) {
		items = []*yamlfile.Node{n}
	} else if !r.expect(n, yamlfile.List, f, path) {
		return
	}
	v.SetZero()
	switch least := f.leastEntries(); {
	case len(items) < least && least == 1:
		r.report(n, path, "%s must not be empty", f.key)
	case len(items) < least:
		r.report(n, path, "%s needs at least %d entries", f.key, least)
	}
	if len(items) == 0 {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	entry := field{key: "an entry of " + f.key, enum: f.enum}
	for i, node := range items {
		r.decode(node, v.Index(i), entry, item(path, i))
	}
}

// leastEntries is 0 for a list that means the same whether it is empty or absent.
func (f field) leastEntries() int {
	if least, err := strconv.Atoi(f.min); err == nil {
		return least
	}
	if f.required || f.preset != "" {
		return 1
	}
	return 0
}

func (r *reader) decodeMap(n *yamlfile.Node, v reflect.Value, f field, path string) {
	if !r.expect(n, yamlfile.Mapping, f, path) || len(n.Fields) == 0 {
		return
	}
	if v.Type() == objectType {
		v.Set(reflect.ValueOf(n.Value()))
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, entry := range n.Fields {
		key := entry.Key.Text
		value := reflect.New(v.Type().Elem()).Elem()
		r.decode(entry.Value, value, field{key: fmt.Sprintf("%q", key), blankOK: true}, child(path, key))
		v.SetMapIndex(reflect.ValueOf(key), value)
	}
}

func (r *reader) decodeStruct(n *yamlfile.Node, v reflect.Value, holder field, path string) {
	setDefaults(v)
	if line := v.FieldByName("Line"); line.IsValid() {
		line.SetInt(int64(n.Line))
	}
	fields := fieldsOf(v.Type())
	if n.Kind != yamlfile.Mapping {
		if n.Kind != yamlfile.Null || !isBareVerb(v.Type()) {
			r.report(n, path, "%s takes a mapping, not %s%s", holder.key, n.Kind, mappingAdvice(n, fields))
		}
		return
	}
	for _, entry := range n.Fields {
		f, ok := r.fieldFor(entry.Key, n, fields, holder, path)
		if ok && (entry.Value.Kind != yamlfile.Null || !f.nullMeansAbsent()) {
			r.decode(entry.Value, v.FieldByIndex(f.index), f, child(path, f.key))
		}
	}
	for _, f := range fields {
		if f.required && n.Get(f.key) == nil {
			r.report(n, child(path, f.key), "%s needs the key %s", holder.key, f.key)
		}
	}
	r.requireExactlyOne(n, exactlyOneOf(v.Type()), holder, path)
}

func (r *reader) requireExactlyOne(n *yamlfile.Node, choices []string, holder field, path string) {
	given := slices.DeleteFunc(slices.Clone(n.Fields), func(entry yamlfile.Field) bool { return !slices.Contains(choices, entry.Key.Text) })
	switch {
	case len(given) > 1:
		r.report(given[1].Key, path, "%s has both %s and %s, and takes only one", holder.key, given[0].Key.Text, given[1].Key.Text)
	case len(given) == 0 && len(choices) > 0 && !r.isInvalid(path):
		r.report(n, path, "%s needs one of %s", holder.key, strings.Join(choices, ", "))
	}
}

// isBareVerb reports that the type's key may stand with no value after it.
func isBareVerb(t reflect.Type) bool {
	return t == reflect.TypeFor[KillHandler]() || t == reflect.TypeFor[UpgradeHandler]() || t == reflect.TypeFor[NoticesHandled]()
}

// nullMeansAbsent is true of text that may be empty, and of a section whose entries may all be commented out.
func (f field) nullMeansAbsent() bool {
	return f.blankOK || !isScalar(f.typ) && f.typ.Kind() != reflect.Pointer && f.leastEntries() == 0
}

// mappingAdvice shows what to write in place of a node that should have been a mapping.
func mappingAdvice(n *yamlfile.Node, fields []field) string {
	keys := keysOf(fields)
	switch {
	case n.Kind == yamlfile.Scalar && slices.Contains(keys, n.Text):
		return fmt.Sprintf("; write %s: {...}", n.Text)
	case len(keys) == 0:
		return "; write {}"
	}
	return "; its keys are " + strings.Join(keys, ", ")
}

// fieldFor looks a key up. It reads a near miss as the key that was meant, so that what lies under it is
// checked too, and nothing is reported missing on its account.
func (r *reader) fieldFor(key, mapping *yamlfile.Node, fields []field, holder field, path string) (field, bool) {
	isKey := func(f field) bool { return f.key == key.Text }
	if i := slices.IndexFunc(fields, isKey); i >= 0 {
		return fields[i], true
	}
	for _, f := range fields {
		if mapping.Get(f.key) != nil && slices.Contains(keysOf(fieldsUnder(f.typ)), key.Text) {
			r.report(key, path, "unknown key %q in %s; if it belongs to %s, indent it under that", key.Text, holder.key, f.key)
			return field{}, false
		}
	}
	keys := keysOf(fields)
	message := fmt.Sprintf("unknown key %q in %s%s", key.Text, holder.key, suggest.Hint(key.Text, keys))
	meant := suggest.Closest(key.Text, keys)
	if meant == "" || mapping.Get(meant) != nil {
		r.report(key, path, "%s", message)
		return field{}, false
	}
	r.problems = append(r.problems, key.Problem("%s", message))
	key.Text = meant
	return fields[slices.IndexFunc(fields, isKey)], true
}
