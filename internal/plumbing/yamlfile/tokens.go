package yamlfile

import (
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/scanner"
	"github.com/goccy/go-yaml/token"
)

// parseDocuments fills Docs. The parser gets one document at a time, because it drops everything
// after an empty one.
func (f *File) parseDocuments() Problems {
	b := builder{file: f}
	for _, tokens := range splitDocuments(tokenize(f.Text)) {
		o := outline{file: f}
		if problems := o.walk(tokens); problems != nil {
			return append(b.problems, problems...)
		}
		parsed, err := parser.Parse(o.tokens, 0, parser.AllowDuplicateMapKey())
		if err != nil {
			return append(b.problems, f.syntaxProblem(err))
		}
		b.anchors = map[string]*Node{}
		if doc := b.build(parsed.Docs[0].Body); doc.Kind != Null {
			f.Docs = append(f.Docs, doc)
		}
	}
	return b.problems
}

// colonMask stands in for a colon inside a word, at which the scanner would split {tag:Name: web} or
// {roles: [arn:aws:iam]}. No file may hold this character.
const colonMask = '\uFFFE'

// tokenize stops after the first token that is invalid.
func tokenize(text []byte) token.Tokens {
	runes := []rune(string(text))
	for i := 1; i < len(runes)-1; i++ {
		if runes[i] == ':' && !strings.ContainsRune(" \t\n\"'", runes[i-1]) && !strings.ContainsRune(" \t\n,[]{}", runes[i+1]) {
			runes[i] = colonMask
		}
	}
	var s scanner.Scanner
	s.Init(string(runes))
	scanned, _ := s.Scan() // an error is also the last token
	var tokens token.Tokens
	for _, tk := range scanned {
		tk.Value = strings.ReplaceAll(tk.Value, string(colonMask), ":")
		tokens.Add(tk)
	}
	return tokens
}

// splitDocuments also drops comments and directives.
func splitDocuments(all token.Tokens) []token.Tokens {
	docs := []token.Tokens{nil}
	directiveLine := 0
	for _, tk := range all {
		switch {
		case tk.Type == token.DirectiveType && tk.Position.Column == 1 && tk.Next != nil && (tk.Next.Value == "YAML" || tk.Next.Value == "TAG"):
			directiveLine = tk.Position.Line
		case tk.Type == token.DocumentHeaderType || tk.Type == token.DocumentEndType:
			docs = append(docs, nil)
		case tk.Type == token.InvalidType || tk.Type != token.CommentType && tk.Position.Line != directiveLine:
			docs[len(docs)-1] = append(docs[len(docs)-1], tk)
		}
	}
	return slices.DeleteFunc(docs, func(doc token.Tokens) bool { return doc == nil })
}

// plainWords replaces those of the parser's messages that do not name the usual cause.
var plainWords = map[string]string{
	"mapping value is not allowed in this context":                       "a second colon follows this key; text that holds \": \" needs quotes",
	"value is not allowed in this context":                               "this is not indented like the entries before it",
	"value is not allowed in this context. map key-value is pre-defined": "this is indented more than the key before it, or follows a value that has ended",
	"non-map value is specified":                                         "a key and a colon belong here; a colon needs a space after it",
	"unexpected key name":                                                "a key runs over two lines; check the indentation, and that each key has a colon and a space",
}

func (f *File) syntaxProblem(err error) Problem {
	problem := f.Problem(1, 1, "not valid YAML: %v", err)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		at, message := syntax.GetToken().Position, syntax.GetMessage()
		if words, ok := plainWords[message]; ok {
			return f.Problem(at.Line, at.Column, "not valid YAML: %s", words)
		}
		problem = f.Problem(at.Line, at.Column, "not valid YAML: %s", message)
	}
	problem.plain = "not valid YAML" // The parser's own messages may quote anything.
	return problem
}
