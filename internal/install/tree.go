package install

import (
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

type node = yamlfile.Node

// get follows keys, and gives nil where they lead nowhere or to a null. A list on the way stands for its
// first item, as a Terraform block does.
func get(n *node, path ...string) *node {
	for _, key := range path {
		if n != nil && len(n.Items) > 0 {
			n = n.Items[0]
		}
		n = n.Get(key)
	}
	if n == nil || n.Kind == yamlfile.Null {
		return nil
	}
	return n
}

func text(n *node, path ...string) string {
	if n = get(n, path...); n == nil {
		return ""
	}
	return n.Text
}

func items(n *node, path ...string) []*node {
	if n = get(n, path...); n == nil {
		return nil
	}
	return n.Items
}

func fields(n *node, path ...string) []yamlfile.Field {
	if n = get(n, path...); n == nil {
		return nil
	}
	return n.Fields
}

// textMap reads a mapping of texts.
func textMap(n *node, path ...string) map[string]string {
	texts := map[string]string{}
	for _, field := range fields(n, path...) {
		texts[field.Key.Text] = field.Value.Text
	}
	return texts
}

func isTrue(text string) bool {
	on, _ := strconv.ParseBool(text)
	return on
}

// isObject reports that the document is a Kubernetes object of one of the kinds, in an API group that ends with group.
func isObject(doc *node, group string, kinds ...string) bool {
	ownGroup, _, _ := strings.Cut(text(doc, "apiVersion"), "/")
	for _, kind := range kinds {
		if text(doc, "kind") == kind && strings.HasSuffix(ownGroup, group) {
			return true
		}
	}
	return false
}

// walk visits a node and all that is under it, keys included.
func walk(n *node, visit func(*node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, item := range n.Items {
		walk(item, visit)
	}
	for _, field := range n.Fields {
		walk(field.Key, visit)
		walk(field.Value, visit)
	}
}

// embedded parses the YAML or JSON that a scalar holds. Its nodes keep their own lines if the scalar is
// a block, and else take the scalar's.
func (r *reading) embedded(holder *node, content string) []*node {
	file, err := yamlfile.Parse(holder.File.Name, []byte(content), maxFileBytes)
	lineOf := func(int) int { return holder.Line }
	if holder.Literal && strings.Contains(content, "\n") {
		lineOf = func(inner int) int { return holder.Line + inner }
	}
	if err != nil {
		r.unreadable(err, lineOf)
		return nil
	}
	moved := map[*node]bool{} // Aliases share their anchor's nodes.
	for _, doc := range file.Docs {
		walk(doc, func(n *node) {
			if !moved[n] {
				moved[n], n.Line, n.File = true, lineOf(n.Line), holder.File
				n.Literal = n.Literal && holder.Literal
			}
		})
	}
	return file.Docs
}

// firstEmbedded is embedded for text of which only one document counts.
func (r *reading) firstEmbedded(holder *node, content string) *node {
	if docs := r.embedded(holder, content); len(docs) > 0 {
		return docs[0]
	}
	return nil
}
