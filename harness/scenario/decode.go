package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/suggest"
	"github.com/drainlab/drainlab/internal/yamlfile"
)

// reader fills the types from a file's nodes. It goes on after a problem, so that all are reported at once.
type reader struct {
	problems Problems
	// spoilt holds the paths that could not be read, about which validation has nothing more to say.
	spoilt map[string]bool
}

func (r *reader) report(n *yamlfile.Node, path, format string, args ...any) {
	r.problems = append(r.problems, n.Problem(format, args...))
	if r.spoilt == nil {
		r.spoilt = map[string]bool{}
	}
	r.spoilt[path] = true
}

func child(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func item(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// decode sets v from n. The field is the key that n, or the list or mapping that holds n, is under.
func (r *reader) decode(n *yamlfile.Node, v reflect.Value, f field, path string) {
	if n.Tag != "" && !strings.HasPrefix(n.Tag, "!!") {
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
	switch {
	case n.Kind == want:
		return true
	case n.Kind == yamlfile.Null:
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
	if len(items) == 0 {
		if f.needsEntries() {
			r.report(n, path, "%s must not be empty", f.key)
		}
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	entry := field{key: "an entry of " + f.key, enum: f.enum}
	for i, node := range items {
		r.decode(node, v.Index(i), entry, item(path, i))
	}
}

// needsEntries reports that an empty list or mapping here would be a mistake, not just the same as none.
func (f field) needsEntries() bool { return f.required || f.preset != "" || f.min != "" }

func (r *reader) decodeMap(n *yamlfile.Node, v reflect.Value, f field, path string) {
	if !r.expect(n, yamlfile.Mapping, f, path) {
		return
	}
	if len(n.Fields) == 0 {
		if f.needsEntries() {
			r.report(n, path, "%s must not be empty", f.key)
		}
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
}

// isBareVerb reports that the type's key may stand with no value after it.
func isBareVerb(t reflect.Type) bool {
	return t == reflect.TypeFor[KillHandler]() || t == reflect.TypeFor[NoticesHandled]()
}

// nullMeansAbsent is true of a section whose entries may all have been commented out.
func (f field) nullMeansAbsent() bool {
	return !isScalar(f.typ) && f.typ.Kind() != reflect.Pointer && !f.needsEntries()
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
	keys := keysOf(fields)
	if before, after, ok := strings.Cut(key.Text, ":"); ok && slices.Contains(keys, before) {
		r.report(key, path, "a colon needs a space after it: write %s: %s", before, after)
		return field{}, false
	}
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
