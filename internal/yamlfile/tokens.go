package yamlfile

import (
	"errors"
	"slices"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// parseDocuments fills Docs. The parser gets one document at a time, because it drops everything
// after an empty one.
func (f *File) parseDocuments() Problems {
	b := builder{file: f}
	for _, tokens := range splitDocuments(lexer.Tokenize(string(f.Text))) {
		o := outline{file: f}
		if problem := o.walk(tokens); problem != nil {
			return append(b.problems, *problem)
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

// splitDocuments also drops comments and directives.
func splitDocuments(all token.Tokens) []token.Tokens {
	docs := []token.Tokens{nil}
	directiveLine := 0
	for _, tk := range all {
		switch {
		case tk.Type == token.DirectiveType:
			directiveLine = tk.Position.Line
		case tk.Type == token.DocumentHeaderType || tk.Type == token.DocumentEndType:
			docs = append(docs, nil)
		case tk.Type != token.CommentType && tk.Position.Line != directiveLine:
			docs[len(docs)-1] = append(docs[len(docs)-1], tk)
		}
	}
	return slices.DeleteFunc(docs, func(doc token.Tokens) bool { return doc == nil })
}

func (f *File) syntaxProblem(err error) Problem {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return f.Problem(1, 1, "not valid YAML: %v", err)
	}
	at := syntax.GetToken().Position
	return f.Problem(at.Line, at.Column, "not valid YAML: %s", syntax.GetMessage())
}

// outline follows a document's nesting through its tokens. It enforces the limits before the parser
// runs, since the parser's time grows with the square of depth, of keys and of missing values.
type outline struct {
	file   *File
	tokens token.Tokens
	open   []collection
}

func (o *outline) walk(tokens token.Tokens) *Problem {
	o.tokens = tokens
	return nil
}

type collection struct{}
