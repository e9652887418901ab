package kustomize

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// located points each part of a rendered object at the patch that last set it, or else at the resource's own file.
func (b *build) located(doc *node, originals []*node) *node {
	// An overlay may have added to the name, so the longest that fits is taken.
	var original *node
	name := func(n *node) string { return n.TextAt("metadata", "name") }
	for _, other := range originals {
		if other.TextAt("kind") == doc.TextAt("kind") && strings.Contains(name(doc), name(other)) && len(name(other)) >= len(name(original)) {
			original = other
		}
	}
	var sources []yamlfile.Field
	for _, patch := range slices.Backward(b.patches) {
		if kind := patch.TextAt("kind"); kind == "" || kind == doc.TextAt("kind") && strings.Contains(name(doc), name(patch)) {
			sources = append(sources, yamlfile.Field{Key: patch, Value: patch})
		}
	}
	if original != nil {
		doc.MoveTo(original)
		sources = append(sources, yamlfile.Field{Key: original, Value: original})
	}
	b.locateWithin(doc, sources)
	return doc
}

func (b *build) locateWithin(n *node, sources []yamlfile.Field) {
	for _, field := range n.Fields {
		var below []yamlfile.Field
		for _, source := range sources {
			below = append(below, slices.DeleteFunc(slices.Clone(source.Value.Fields), func(f yamlfile.Field) bool { return f.Key.Text != field.Key.Text })...)
		}
		b.locate(field, below, n)
	}
	for i, item := range n.Items {
		var below []yamlfile.Field
		for _, source := range sources {
			for j, other := range source.Value.Items {
				if name := item.TextAt("name"); name == other.TextAt("name") && (name != "" || i == j) {
					below = append(below, yamlfile.Field{Key: other, Value: other})
				}
			}
			if other := source.Value.Get(strconv.Itoa(i)); other != nil { // From a JSON patch.
				below = slices.Insert(below, 0, yamlfile.Field{Key: other, Value: other})
			}
		}
		b.locate(yamlfile.Field{Key: item, Value: item}, below, n)
	}
}

func (b *build) locate(field yamlfile.Field, sources []yamlfile.Field, parent *node) {
	n, chosen := field.Value, yamlfile.Field{Key: parent, Value: parent}
	// A patch may be for another object, so it counts only where it says what came out: a value, or a variable with its value.
	own := cmp.Or(n.At("value"), n)
	if i := slices.IndexFunc(sources, func(s yamlfile.Field) bool {
		return own.Kind == yamlfile.Scalar && cmp.Or(s.Value.At("value"), s.Value).Text == own.Text
	}); i >= 0 {
		chosen, n.Literal = sources[i], sources[i].Value.Literal
	} else if sources != nil {
		chosen = sources[len(sources)-1]
	}
	field.Key.MoveTo(chosen.Key)
	n.MoveTo(chosen.Value)
	if i := slices.IndexFunc(b.texts, func(whole *node) bool { return sources == nil && n.Text != "" && whole.Text == n.Text }); i >= 0 {
		n.File, n.Line, n.Literal = b.texts[i].File, 0, true
	}
	b.locateWithin(n, sources)
}

// asMergePatches gives each operation of a JSON patch the shape of the object that it changes.
func asMergePatches(patch *node) (patches []*node) {
	if patch.Kind != yamlfile.List {
		return []*node{patch}
	}
	for _, operation := range patch.Items {
		value := operation.At("value")
		if value == nil {
			continue
		}
		for _, key := range slices.Backward(strings.Split(operation.TextAt("path"), "/")[1:]) {
			outer := operation.Make(map[string]any{strings.NewReplacer("~1", "/", "~0", "~").Replace(key): nil})
			outer.Fields[0].Value, value = value, outer
		}
		patches = append(patches, value)
	}
	return patches
}
