package yamlfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Kind is the shape of a node.
type Kind int

// The kinds.
const (
	Null Kind = iota
	Scalar
	List
	Mapping
)

// String names the kind as a message would.
func (k Kind) String() string {
	return [...]string{"nothing", "a single value", "a list", "a mapping"}[k]
}

// Node is a value and its place in a file. Aliases and merge keys are already resolved.
type Node struct {
	Kind Kind
	// Text is a scalar as it was written, less its quotes and escapes: 1.10 stays 1.10.
	Text string
	// Quoted marks a scalar that is text whatever it looks like.
	Quoted bool
	// Literal marks a | block, whose lines are the file's own, from the one after Line.
	Literal bool
	// Tag is an explicit tag, such as !!str or !Ref.
	Tag    string
	Items  []*Node
	Fields []Field

	File         *File
	Line, Column int

	// size and height measure the node with its aliases expanded.
	size, height int
}

// Field is one entry of a mapping.
type Field struct {
	Key, Value *Node

	// merged is what a later merge key offers for this key. YAML says that it loses; in Helm it wins.
	merged *Node
}

// Problem describes something wrong with the node.
func (n *Node) Problem(format string, args ...any) Problem {
	return n.File.Problem(n.Line, n.Column, format, args...)
}

// Get returns the value of a mapping's key. It returns nil if there is none, or if n is nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, field := range n.Fields {
		if field.Key.Text == key {
			return field.Value
		}
	}
	return nil
}

// Locate follows a path such as spec.taints[0].key, whose keys may hold dots. It returns the node to
// show for it: a scalar itself, or the key of anything else. If the path leads nowhere, found is false
// and the node is that of the nearest ancestor.
func (n *Node) Locate(path string) (shown *Node, found bool) {
	shown = n
	for path != "" {
		var key *Node
		if key, n, path = n.descend(path); n == nil {
			return shown, false
		}
		if shown = n; key != nil && n.Kind != Scalar {
			shown = key
		}
	}
	return shown, true
}

// descend takes the first index or the longest key off the path.
func (n *Node) descend(path string) (key, value *Node, rest string) {
	if inside, ok := strings.CutPrefix(path, "["); ok {
		digits, after, _ := strings.Cut(inside, "]")
		i, err := strconv.Atoi(digits)
		switch {
		case err == nil && i >= 0 && i < len(n.Items):
			return nil, n.Items[i], strings.TrimPrefix(after, ".")
		case digits == "0" && n.Kind == Scalar: // a single value that stands for a list of one
			return nil, n, after
		}
	}
	for _, field := range n.Fields {
		after, ok := strings.CutPrefix(path, field.Key.Text)
		whole := ok && (after == "" || after[0] == '.' || after[0] == '[')
		if whole && (key == nil || len(field.Key.Text) > len(key.Text)) {
			key, value, rest = field.Key, field.Value, strings.TrimPrefix(after, ".")
		}
	}
	return key, value, rest
}

// Value converts the node as Helm reads a values file: to nil, bool, float64, string, []any or
// map[string]any, by the rules of YAML 1.1, in which yes is true and 010 is 8.
func (n *Node) Value() any {
	switch n.Kind {
	case Scalar:
		if n.Quoted {
			return n.Text
		}
		return resolve(n.Text)
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case Mapping:
		fields := make(map[string]any, len(n.Fields))
		for _, field := range n.Fields {
			if field.merged != nil {
				field.Value = field.merged
			}
			fields[keyText(field.Key)] = field.Value.Value()
		}
		return fields
	}
	return nil
}

// keyText spells a key that is not text as Helm does: a whole number exactly, and any other as a float32.
func keyText(key *Node) string {
	number, isNumber := key.Value().(float64)
	if !isNumber {
		return fmt.Sprint(key.Value())
	}
	if whole, err := strconv.ParseInt(strings.ReplaceAll(key.Text, "_", ""), 0, 64); err == nil {
		return strconv.FormatInt(whole, 10)
	}
	return strings.NewReplacer("+Inf", ".inf", "-Inf", "-.inf").Replace(strconv.FormatFloat(number, 'g', -1, 32))
}

var decimal = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)

// resolve reads a scalar that has no quotes.
func resolve(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF":
		return false
	}
	if !strings.ContainsAny(text[:1], "+-.0123456789") {
		return text
	}
	digits := strings.ReplaceAll(text, "_", "")
	if whole, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return float64(whole)
	}
	if whole, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return float64(whole)
	}
	if number, err := strconv.ParseFloat(digits, 64); err == nil && decimal.MatchString(digits) {
		return number
	}
	return text
}
