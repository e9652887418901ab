package yamlfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Copy makes a tree that shares nothing with this one. change may alter each new node.
func (n *Node) Copy(change func(*Node)) *Node {
	if n == nil {
		return nil
	}
	copied := *n
	copied.Items, copied.Fields = nil, nil
	for _, item := range n.Items {
		copied.Items = append(copied.Items, item.Copy(change))
	}
	for _, f := range n.Fields {
		copied.Fields = append(copied.Fields, Field{f.Key.Copy(change), f.Value.Copy(change), f.merged.Copy(change)})
	}
	change(&copied)
	return &copied
}

// MoveTo gives the node the place of another.
func (n *Node) MoveTo(other *Node) { n.File, n.Line, n.Column = other.File, other.Line, other.Column }

// Make turns plain data into a tree, all of which is at this node's place.
func (n *Node) Make(value any) *Node {
	made := &Node{Kind: Scalar}
	made.MoveTo(n)
	switch value := value.(type) {
	case nil:
		made.Kind = Null
	case string:
		made.Text, made.Quoted = value, true
	case []any:
		made.Kind = List
		for _, item := range value {
			made.Items = append(made.Items, n.Make(item))
		}
	case map[string]any:
		made.Kind = Mapping
		for _, key := range slices.Sorted(maps.Keys(value)) {
			made.Fields = append(made.Fields, Field{Key: n.Make(key), Value: n.Make(value[key])})
		}
	default:
		made.Text = fmt.Sprint(value)
	}
	return made
}

// Embedded parses the YAML or JSON that a scalar holds. Its nodes keep their own lines if the scalar is
// a block, and else take the scalar's. No problem quotes the text.
func (n *Node) Embedded(content string) (docs []*Node, problems Problems) {
	lineOf := func(int) int { return n.Line }
	if n.Literal && strings.Contains(content, "\n") {
		lineOf = func(inner int) int { return n.Line + inner }
	}
	file, err := Parse(n.File.Name, []byte(content), len(content))
	if err != nil {
		problems, _ = errors.AsType[Problems](err)
		for i, p := range problems {
			problems[i] = p.Unquoted()
			problems[i].Line = lineOf(p.Line)
		}
		return nil, problems
	}
	for _, doc := range file.Docs {
		docs = append(docs, doc.Copy(func(inner *Node) {
			inner.File, inner.Line, inner.Literal = n.File, lineOf(inner.Line), inner.Literal && n.Literal
		}))
	}
	return docs, nil
}
