package scenario

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// The types that a file writes differently from others of their kind.
var (
	durationType = reflect.TypeFor[time.Duration]()
	shutdownType = reflect.TypeFor[Shutdown]()
	amountType   = reflect.TypeFor[Amount]()
	objectType   = reflect.TypeFor[Object]()
)

// field is one key of a mapping, as a struct field's tags describe it.
type field struct {
	key, doc string
	index    []int
	typ      reflect.Type
	required bool
	blankOK  bool
	enum     []string
	// preset, min and max are written as in a file. Each may be empty.
	preset, min, max string
	// hint is advice for a value below min.
	hint string
}

var fieldsByType sync.Map

// fieldsOf lists a struct's keys in order, those of inline structs among them.
func fieldsOf(t reflect.Type) []field {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for sf := range t.Fields() {
		switch key := sf.Tag.Get("yaml"); key {
		case "-":
		case ",inline":
			for _, inner := range fieldsOf(sf.Type) {
				inner.index = append([]int{sf.Index[0]}, inner.index...)
				fields = append(fields, inner)
			}
		default:
			tag := sf.Tag.Get
			fields = append(fields, field{
				key: key, doc: tag("doc"), index: sf.Index, typ: sf.Type,
				required: tag("required") == "true", blankOK: tag("blank") == "ok",
				enum:   choices(tag("enum")),
				preset: tag("default"), min: tag("min"), max: tag("max"), hint: tag("hint"),
			})
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

func choices(enum string) []string {
	if enum == "@notices" {
		return history.NoticeNames(func(k history.NoticeKind) bool { return k.Source != "" })
	}
	return strings.FieldsFunc(enum, func(r rune) bool { return r == ',' })
}

// fieldsUnder lists the keys of a struct, or of the one that t points to. Other types have none.
func fieldsUnder(t reflect.Type) []field {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return fieldsOf(t)
}

// enumOf lists the choices of one of a struct's keys.
func enumOf[T any](key string) []string {
	fields := fieldsOf(reflect.TypeFor[T]())
	return fields[slices.Index(keysOf(fields), key)].enum
}

// exactlyOneOf lists the keys of a struct that needs one of them and no more: for a step or a check, its verbs.
func exactlyOneOf(t reflect.Type) []string {
	var keys []string
	for _, f := range fieldsOf(t) {
		switch t {
		case reflect.TypeFor[Budget](), reflect.TypeFor[Message]():
			keys = append(keys, f.key)
		case reflect.TypeFor[Step](), reflect.TypeFor[Check]():
			if f.typ.Kind() == reflect.Pointer || f.typ.Kind() == reflect.Slice {
				keys = append(keys, f.key)
			}
		}
	}
	return keys
}

func keysOf(fields []field) []string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return keys
}

// isScalar reports that a file writes the type as a single value.
func isScalar(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct, reflect.Map, reflect.Slice:
		return false
	case reflect.Pointer:
		return isScalar(t.Elem())
	}
	return true
}

// Default returns one of this package's structs as a file that sets none of its keys would give it.
func Default[T any]() T {
	var value T
	setDefaults(reflect.ValueOf(&value).Elem())
	return value
}

func setDefaults(v reflect.Value) {
	for _, f := range fieldsOf(v.Type()) {
		if f.preset != "" || f.typ.Kind() == reflect.Struct {
			v.FieldByIndex(f.index).Set(f.defaultValue())
		}
	}
}

// defaultValue makes a fresh copy of the field's value when absent.
func (f field) defaultValue() reflect.Value {
	switch {
	case f.preset != "":
		return f.parseTag(f.preset)
	case f.typ.Kind() == reflect.Struct:
		v := reflect.New(f.typ).Elem()
		setDefaults(v)
		return v
	}
	return reflect.Zero(f.typ)
}

var tagNodes sync.Map

// parseTag reads a tag's text as a value of the field's type. A bad tag is a bug, which any test shows.
func (f field) parseTag(text string) reflect.Value {
	node, ok := tagNodes.Load(text)
	if !ok {
		file, err := yamlfile.Parse("tag of "+f.key, []byte(text), len(text))
		if err != nil {
			panic(err)
		}
		node, _ = tagNodes.LoadOrStore(text, file.Docs[0])
	}
	v := reflect.New(f.typ).Elem()
	var r reader
	if r.decode(node.(*yamlfile.Node), v, field{key: f.key}, f.key); r.problems != nil {
		panic(r.problems)
	}
	return v
}
