package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// Marshal writes a short file, with no defaults in it, that parses back to the same scenario.
func Marshal(s *Scenario) []byte {
	return yamlfile.Format(encode(reflect.ValueOf(s)))
}

// Reload returns the scenario as a file of that name would give it: validated, with lines, and sharing nothing with s.
func Reload(name string, s *Scenario) (*Scenario, error) { return Parse(name, Marshal(s)) }

func encode(v reflect.Value) *yamlfile.Node {
	switch v.Kind() {
	case reflect.Invalid:
		return &yamlfile.Node{}
	case reflect.Pointer, reflect.Interface:
		return encode(v.Elem())
	case reflect.Struct:
		return encodeStruct(v)
	case reflect.Slice:
		list := &yamlfile.Node{Kind: yamlfile.List}
		for _, entry := range v.Seq2() {
			list.Items = append(list.Items, encode(entry))
		}
		return list
	case reflect.Map:
		mapping := &yamlfile.Node{Kind: yamlfile.Mapping}
		for key, value := range v.Seq2() {
			mapping.Fields = append(mapping.Fields, yamlfile.Field{Key: encode(key), Value: encode(value)})
		}
		slices.SortFunc(mapping.Fields, func(a, b yamlfile.Field) int { return strings.Compare(a.Key.Text, b.Key.Text) })
		return mapping
	}
	return &yamlfile.Node{Kind: yamlfile.Scalar, Text: scalarText(v), Quoted: v.Kind() == reflect.String && v.Type() != amountType}
}

func scalarText(v reflect.Value) string {
	switch {
	case v.Type() == shutdownType && Shutdown(v.Int()) == Never:
		return neverText
	case v.Type() == shutdownType || v.Type() == durationType:
		return formatDuration(time.Duration(v.Int()))
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	}
	return fmt.Sprint(v.Interface())
}

func encodeStruct(v reflect.Value) *yamlfile.Node {
	mapping := &yamlfile.Node{Kind: yamlfile.Mapping}
	for _, f := range fieldsOf(v.Type()) {
		value := v.FieldByIndex(f.index)
		if f.omits(value) {
			continue
		}
		if node := encode(value); f.typ.Kind() != reflect.Struct || len(node.Fields) > 0 {
			mapping.Fields = append(mapping.Fields, yamlfile.Field{Key: encode(reflect.ValueOf(f.key)), Value: node})
		}
	}
	return mapping
}

// omits reports that the value is the default, or a zero that no file can give and so means the default.
func (f field) omits(value reflect.Value) bool {
	switch kind := value.Kind(); {
	case f.required:
		return false
	case (kind == reflect.String || kind == reflect.Slice || kind == reflect.Map) && value.Len() == 0:
		return true
	case f.min != "" && value.IsZero():
		return true
	}
	return reflect.DeepEqual(value.Interface(), f.defaultValue().Interface())
}
