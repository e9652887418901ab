package scenario

import (
	"encoding/json"
	"reflect"

	"github.com/drainlab/drainlab/harness/history"
)

// schema is the part of JSON Schema that scenarios need.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Default     any                `json:"default,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	MinLength   int                `json:"minLength,omitempty"`
	Minimum     json.Number        `json:"minimum,omitempty"`
	Maximum     json.Number        `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	MinItems    int                `json:"minItems,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	// Others is false, or the schema of the keys that Properties does not list.
	Others any                `json:"additionalProperties,omitempty"`
	AnyOf  []*schema          `json:"anyOf,omitempty"`
	OneOf  []*schema          `json:"oneOf,omitempty"`
	Defs   map[string]*schema `json:"$defs,omitempty"`
}

// Schema returns the JSON Schema of a scenario file, for editors. It knows keys, types and choices;
// only Parse knows whether a name refers to anything.
func Schema() []byte {
	defs := definitions{}
	root := defs.object(reflect.TypeFor[Scenario]())
	root.Dialect = "https://json-schema.org/draft/2020-12/schema"
	root.Title = "drainlab scenario"
	root.Defs = defs
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // only a bad min or max tag can cause this
	}
	return append(text, '\n')
}

// definitions holds the schema of each struct, by its name.
type definitions map[string]*schema

func (defs definitions) object(t reflect.Type) *schema {
	object := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Others: false}
	if isBareVerb(t) {
		object.Type = append(object.Type, "null")
	}
	for _, f := range fieldsOf(t) {
		property := defs.of(f.typ, f)
		if f.nullMeansAbsent() {
			property = property.orNull()
		}
		property.Description = f.doc
		if f.preset != "" {
			property.Default = encode(f.defaultValue()).Value()
		}
		object.Properties[f.key] = property
		if f.required {
			object.Required = append(object.Required, f.key)
		}
	}
	for _, key := range exactlyOneOf(t) {
		object.OneOf = append(object.OneOf, &schema{Required: []string{key}})
	}
	if t == reflect.TypeFor[KnownDefect]() {
		object.AnyOf = []*schema{{Required: []string{"id"}}, {Required: []string{"check", "why"}}}
	}
	return object
}

func (s *schema) orNull() *schema {
	if s.Type == nil {
		return &schema{AnyOf: []*schema{s, {Type: []string{"null"}}}}
	}
	s.Type = append(s.Type, "null")
	return s
}

func (defs definitions) of(t reflect.Type, f field) *schema {
	switch t.Kind() {
	case reflect.Pointer:
		return defs.of(t.Elem(), f)
	case reflect.Struct:
		if defs[t.Name()] == nil {
			defs[t.Name()] = defs.object(t)
		}
		return &schema{Ref: "#/$defs/" + t.Name()}
	case reflect.Slice:
		list := &schema{Type: []string{"array"}, Items: defs.of(t.Elem(), field{enum: f.enum}), MinItems: f.leastEntries()}
		if isScalar(t.Elem()) {
			return &schema{AnyOf: []*schema{list, list.Items}}
		}
		return list
	case reflect.Map:
		if t == objectType {
			return &schema{Type: []string{"object"}}
		}
		return &schema{Type: []string{"object"}, Others: defs.of(t.Elem(), field{blankOK: true})}
	}
	return scalarSchema(t, f)
}

func scalarSchema(t reflect.Type, f field) *schema {
	switch {
	case t == durationType:
		return &schema{Type: []string{"string", "integer"}, Pattern: durationSyntax.String(), Minimum: "0", Maximum: "0"}
	case t == shutdownType:
		return &schema{AnyOf: []*schema{scalarSchema(durationType, f), {Enum: []string{neverText}}}}
	case t == amountType:
		return &schema{Type: []string{"string", "integer"}, Pattern: amountSyntax.String(), Minimum: "0"}
	case t == reflect.TypeFor[history.Kind]():
		return &schema{Enum: kindNames()}
	case t.Kind() == reflect.Int:
		return &schema{Type: []string{"integer"}, Minimum: json.Number(max(f.min, "0")), Maximum: json.Number(f.max)}
	case t.Kind() == reflect.Float64:
		return &schema{Type: []string{"number"}}
	case t.Kind() == reflect.Bool:
		return &schema{Type: []string{"boolean"}}
	case len(f.enum) > 0 && f.blankOK:
		return &schema{Enum: append([]string{""}, f.enum...)}
	case len(f.enum) > 0:
		return &schema{Enum: f.enum}
	}
	text := &schema{Type: []string{"string", "number", "boolean"}}
	if !f.blankOK {
		text.MinLength = 1
	}
	return text
}

func kindNames() []string {
	names := make([]string, len(history.Kinds))
	for i, info := range history.Kinds {
		names[i] = string(info.Kind)
	}
	return names
}
