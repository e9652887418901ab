package yamlfile

import (
	"slices"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// builder turns the parser's syntax tree into nodes.
type builder struct {
	file       *File
	anchors    map[string]*Node
	aliasBytes int
	problems   Problems
}

func (b *builder) report(at *Node, format string, args ...any) {
	b.problems = append(b.problems, at.Problem(format, args...))
}

func (b *builder) build(syntax ast.Node) *Node {
	tk := syntax.GetToken()
	n := &Node{File: b.file, Line: tk.Position.Line, Column: tk.Position.Column, size: len(", ")}
	switch syntax := syntax.(type) {
	case *ast.AnchorNode:
		name := syntax.Name.GetToken().Value
		delete(b.anchors, name)
		n = b.build(syntax.Value)
		b.anchors[name] = n
	case *ast.AliasNode:
		return b.alias(n, syntax.Value.GetToken().Value)
	case *ast.TagNode:
		if syntax.Value != nil {
			n = b.build(syntax.Value)
		}
		n.setTag(tk.Value)
	case *ast.MappingNode:
		b.mapping(n, syntax)
	case *ast.SequenceNode:
		n.Kind, n.height = List, 1
		for _, item := range syntax.Values {
			n.Items = append(n.Items, n.adopt(b.build(item)))
		}
	case *ast.LiteralNode:
		n.setScalar(syntax.Value.Value, true)
		n.Literal = tk.Type == token.LiteralType
	default:
		n.setScalar(tk.Value, tk.Type == token.SingleQuoteType || tk.Type == token.DoubleQuoteType)
	}
	if n.height == MaxDepth+1 {
		b.report(n, tooDeep, MaxDepth)
	}
	return n
}

const tooDeep = "lists and mappings nest deeper than the limit of %d"

func (n *Node) setScalar(text string, quoted bool) {
	n.Text, n.Quoted, n.size = text, quoted, n.size+len(text)
	if quoted || resolve(text) != nil {
		n.Kind = Scalar
	}
}

func (n *Node) setTag(tag string) {
	n.Tag = tag
	if n.Kind == Null || n.Kind == Scalar {
		n.Kind = Null
		n.setScalar(n.Text, !slices.Contains([]string{"!!int", "!!float", "!!bool", "!!null"}, tag))
	}
}

func (n *Node) adopt(child *Node) *Node {
	n.size += child.size
	n.height = max(n.height, child.height+1)
	return child
}

// alias shares the anchor's content, so that nothing is expanded before it has been counted.
func (b *builder) alias(at *Node, name string) *Node {
	target := b.anchors[name]
	if target == nil {
		b.report(at, "no anchor &%s ends before this alias; text that begins with * needs quotes", name)
		b.problems[len(b.problems)-1].plain = "no anchor ends before this alias; text that begins with * needs quotes"
		return at
	}
	if b.aliasBytes > MaxAliasBytes {
		return at
	}
	if b.aliasBytes += target.size; b.aliasBytes > MaxAliasBytes {
		b.report(at, "aliases repeat more than the limit of %d KiB", MaxAliasBytes>>10)
	}
	shared := *target
	shared.Line, shared.Column, shared.Literal = at.Line, at.Column, false
	return &shared
}

func (b *builder) mapping(n *Node, syntax *ast.MappingNode) {
	n.Kind, n.height = Mapping, 1
	index := map[string]int{}
	written := map[string]*Node{}
	for i, entry := range syntax.Values {
		key, value := n.adopt(b.build(entry.Key)), n.adopt(b.build(entry.Value))
		if i == 0 && !syntax.IsFlowStyle {
			n.Line, n.Column = key.Line, key.Column
		}
		switch first := written[key.Text]; {
		case key.Kind != Scalar:
			b.report(key, "a key must be text, not %s", key.Kind)
		case key.Text == "<<" && !key.Quoted:
			b.merge(n, index, value)
		case first != nil:
			b.report(key, "the key %q is already on line %d", key.Text, first.Line)
		default:
			written[key.Text] = key
			if at, merged := index[key.Text]; merged {
				n.Fields[at] = Field{Key: key, Value: value}
			} else {
				index[key.Text] = len(n.Fields)
				n.Fields = append(n.Fields, Field{Key: key, Value: value})
			}
		}
	}
}

// merge adds the keys of a mapping, or of a list of them in which the earlier ones win.
func (b *builder) merge(n *Node, index map[string]int, from *Node) {
	sources := []*Node{from}
	if from.Kind == List {
		sources = from.Items
	}
	seen := map[string]bool{}
	for _, source := range sources {
		if source.Kind != Mapping && b.problems == nil {
			b.report(source, "<< merges mappings, not %s", source.Kind)
		}
		for _, field := range source.Fields {
			key := field.Key.Text
			if at, present := index[key]; !present {
				index[key] = len(n.Fields)
				n.Fields = append(n.Fields, field)
			} else if !seen[key] {
				n.Fields[at].merged = field.Value
			}
			seen[key] = true
		}
	}
}
