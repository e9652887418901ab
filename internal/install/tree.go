package install

import (
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

type node = yamlfile.Node

var (
	get    = (*node).At
	text   = (*node).TextAt
	items  = (*node).ItemsAt
	fields = (*node).FieldsAt
	walk   = (*node).Walk
)

// textMap reads a mapping of texts.
func textMap(n *node, path ...string) map[string]string {
	texts := map[string]string{}
	for _, field := range fields(n, path...) {
		texts[field.Key.Text] = field.Value.Text
	}
	return texts
}

func texts(list []*node) (all []string) {
	for _, item := range list {
		all = append(all, item.Text)
	}
	return all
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

// embedded parses the YAML or JSON that a scalar holds.
func (r *reading) embedded(holder *node, content string) []*node {
	docs, problems := holder.Embedded(content)
	r.problems = append(r.problems, unquoted(problems)...)
	return docs
}

// firstEmbedded is embedded for text of which only one document counts.
func (r *reading) firstEmbedded(holder *node, content string) *node {
	if docs := r.embedded(holder, content); len(docs) > 0 {
		return docs[0]
	}
	return nil
}
