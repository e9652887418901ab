package yamlfile

import (
	"cmp"
)

// At follows keys, and gives nil where they lead nowhere or to a null. A list on the way stands for its
// first item, as a Terraform block does.
func (n *Node) At(keys ...string) *Node {
	for _, key := range keys {
		if n != nil && len(n.Items) > 0 {
			n = n.Items[0]
		}
		n = n.Get(key)
	}
	if n == nil || n.Kind == Null {
		return nil
	}
	return n
}

// TextAt gives the scalar that the keys lead to, or nothing.
func (n *Node) TextAt(keys ...string) string { return cmp.Or(n.At(keys...), &Node{}).Text }

// ItemsAt gives the list that the keys lead to, or nothing.
func (n *Node) ItemsAt(keys ...string) []*Node { return cmp.Or(n.At(keys...), &Node{}).Items }

// FieldsAt gives the mapping that the keys lead to, or nothing.
func (n *Node) FieldsAt(keys ...string) []Field { return cmp.Or(n.At(keys...), &Node{}).Fields }

// Walk visits a node and all that is under it, keys included. An alias shares what is under its anchor.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, item := range n.Items {
		item.Walk(visit)
	}
	for _, field := range n.Fields {
		field.Key.Walk(visit)
		field.Value.Walk(visit)
	}
}
