package yamlfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/token"
)

const (
	missingComma = `a comma or a closing bracket is missing, or text that holds ": " needs quotes`
	runsOn       = "this text runs on into the lines below, which are indented too far"
)

var (
	// swallowedKey finds a key that the scanner ran into the text before it.
	swallowedKey = regexp.MustCompile(`:\s`)
	// falseSpace finds a no-break space, as web pages have, where YAML needs a real one.
	falseSpace = regexp.MustCompile(`(^-?|:)\x{00A0}`)
)

// misread describes a token that is invalid, or that would be taken for something that its writer did not mean.
func (o *outline) misread(tk *token.Token) string {
	plain, inBrackets := tk.Indicator == token.NotIndicator, o.top().bracket != nil
	switch {
	case !inBrackets && tk.Type != token.SequenceStartType && tk.Type != token.MappingStartType && o.indentedByTab(tk):
		return "this line is indented with a tab; YAML needs spaces"
	case tk.Type == token.InvalidType && strings.HasSuffix(tk.Origin, "`") && tk.Position.Column == 1:
		return "this is a Markdown fence, not YAML; remove it"
	case tk.Type == token.InvalidType:
		return "not valid YAML: " + tk.Error
	case tk.Type == token.MappingKeyType || tk.Type == token.DirectiveType:
		return fmt.Sprintf("text that begins with %s needs quotes", tk.Value)
	case (plain || tk.Type == token.DoubleQuoteType) && strings.Contains(strings.Trim(tk.Origin, " \t\n"), "\t"):
		return `this text holds a tab; indent with spaces, and write a tab as \t in double quotes`
	case !plain:
	case falseSpace.MatchString(tk.Value):
		return "a no-break space (U+00A0) stands where YAML needs an ordinary space"
	case strings.HasPrefix(tk.Value, "// "):
		return "a comment begins with #, not //"
	case swallowedKey.MatchString(tk.Value) && inBrackets:
		return missingComma
	case swallowedKey.MatchString(tk.Value):
		return runsOn
	}
	return ""
}

// indentedByTab is true of the first token on a line whose indentation holds a tab.
func (o *outline) indentedByTab(tk *token.Token) bool {
	lines, line := o.file.lines(), tk.Position.Line
	if line == o.previous().Position.Line || line < 1 || line > len(lines) {
		return false
	}
	first := slices.IndexFunc(lines[line-1], func(r rune) bool { return r != ' ' })
	return first >= 0 && lines[line-1][first] == '\t'
}
