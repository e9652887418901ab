package yamlfile

import (
	"regexp"
	"strconv"
	"strings"
)

// lineWidth is how long a line may get before its list or mapping is broken up.
const lineWidth = 100

// Format writes a mapping as a YAML document, with each small list or mapping on one line. Text gets
// quotes only if it needs them.
func Format(doc *Node) []byte {
	var out strings.Builder
	writeBlock(&out, doc, "", "")
	return []byte(out.String())
}

// writeBlock writes a line for each entry. The first begins with lead and the others with indent.
func writeBlock(out *strings.Builder, n *Node, lead, indent string) {
	deeper := indent + "  "
	for _, item := range n.Items {
		if text, ok := oneLine(item, len(deeper)); ok && len(item.Fields) == 0 {
			out.WriteString(lead + "- " + text + "\n")
		} else {
			writeBlock(out, item, lead+"- ", deeper)
		}
		lead = indent
	}
	for _, field := range n.Fields {
		key := lead + flow(field.Key) + ":"
		if text, ok := oneLine(field.Value, len(key)+1); ok {
			out.WriteString(key + " " + text + "\n")
		} else {
			out.WriteString(key + "\n")
			writeBlock(out, field.Value, deeper, deeper)
		}
		lead = indent
	}
}

// oneLine gives the node in flow style, if that reads well from the given column.
func oneLine(n *Node, column int) (text string, ok bool) {
	if len(n.Items) > 0 && n.Items[0].Kind == Mapping {
		return "", false
	}
	text = flow(n)
	return text, column+len(text) <= lineWidth || len(n.Items)+len(n.Fields) == 0
}

// safe matches text that means nothing to YAML, in or out of brackets, unless it resolves to another type.
var safe = regexp.MustCompile(`^[A-Za-z0-9/]([ :]?[A-Za-z0-9_./%=()+-])*$`)

func flow(n *Node) string {
	var parts []string
	switch n.Kind {
	case Scalar:
		if _, isText := n.Value().(string); !isText || safe.MatchString(n.Text) && resolve(n.Text) == n.Text {
			return n.Text
		}
		// Go's escapes are a subset of YAML's, once no lone byte is left to become \xNN.
		return strconv.Quote(strings.ToValidUTF8(n.Text, "\uFFFD"))
	case List:
		for _, item := range n.Items {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Mapping:
		for _, field := range n.Fields {
			parts = append(parts, flow(field.Key)+": "+flow(field.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}
