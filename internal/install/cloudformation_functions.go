package install

import (
	"cmp"
	"regexp"
	"strings"
)

var substitution = regexp.MustCompile(`\$\{([^}]*)\}`)

// text works a value out as far as it can be before deployment. What is left is marked as unresolved.
func (t stack) text(n *node, path ...string) string {
	if n = get(n, path...); n == nil {
		return ""
	}
	function, argument := strings.TrimPrefix(n.Tag, "!"), n
	if len(n.Fields) == 1 && function != "Base64" {
		function, argument = strings.TrimPrefix(n.Fields[0].Key.Text, "Fn::"), n.Fields[0].Value
	} else if function == "Base64" && len(n.Fields) == 1 {
		return t.text(&node{Kind: n.Kind, Fields: n.Fields})
	}
	switch arguments := argument.Items; {
	case function == "Ref":
		return t.ref(argument.Text)
	case function == "GetAtt" && len(arguments) > 0:
		return unresolved(arguments[0].Text)
	case function == "GetAtt":
		return unresolved(argument.Text)
	case function == "Base64" && argument != n:
		return t.text(argument)
	case function == "Join" && len(arguments) == 2 && arguments[1].Fields == nil:
		return t.join(arguments[0].Text, arguments[1].Items)
	case function == "Sub":
		return t.substitute(argument)
	case function == "ImportValue" && argument != n && !t.importing:
		return t.imported(t.text(argument))
	case function == "" || function == "Base64" || strings.HasPrefix(function, "!"):
		return n.Text
	}
	return unknown
}

func (t stack) ref(name string) string {
	parameter := get(t.doc, "Parameters", name)
	if value := get(parameter, "Default"); value != nil && !strings.HasPrefix(text(parameter, "Type"), "AWS::SSM") {
		return value.Text
	}
	return unresolved(name)
}

func (t stack) substitute(argument *node) string {
	pattern, variables := argument.Text, map[string]string{}
	if len(argument.Items) == 2 {
		pattern = argument.Items[0].Text
		for _, variable := range argument.Items[1].Fields {
			variables[variable.Key.Text] = t.text(variable.Value)
		}
	}
	return substitution.ReplaceAllStringFunc(pattern, func(match string) string {
		name := match[2 : len(match)-1]
		if literal, escaped := strings.CutPrefix(name, "!"); escaped {
			return "${" + literal + "}"
		}
		return t.counted(cmp.Or(variables[name], t.ref(name)))
	})
}

func (t stack) join(separator string, parts []*node) string {
	var joined strings.Builder
	for i, part := range parts {
		if i > 0 {
			joined.WriteString(t.counted(separator))
		}
		joined.WriteString(t.counted(t.text(part)))
	}
	return joined.String()
}

// maxExpandedBytes bounds functions in one another, which multiply their text. AWS takes no template over 1 MB.
const maxExpandedBytes = 16 << 20

// counted gives the text, or nothing once the limit is passed.
func (t stack) counted(text string) string {
	if *t.expanded += len(text); *t.expanded > maxExpandedBytes {
		return ""
	}
	return text
}

// export is an output that other stacks can import.
type export struct{ doc, output *node }

func (r *reading) noteExports(doc *node) {
	for _, output := range fields(doc, "Outputs") {
		if name := text(output.Value, "Export", "Name"); name != "" && r.exports[name].doc == nil {
			r.exports[name] = export{doc, output.Value}
		}
	}
}

// imported finds another stack's export.
func (t stack) imported(name string) string {
	if found, ok := t.exports[name]; ok {
		t.doc, t.importing = found.doc, true
		return t.text(found.output, "Value")
	}
	return unknown
}
