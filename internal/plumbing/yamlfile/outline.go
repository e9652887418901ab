package yamlfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/goccy/go-yaml/token"
)

// outline follows a document's nesting through its tokens, before the parser sees them. The parser's
// time grows with the square of the depth, of a mapping's keys and of the missing values, so this
// enforces the limits and spells missing values out. It also refuses the slips that the parser would
// take for something else.
type outline struct {
	file *File
	// tokens is the document as the parser should get it.
	tokens token.Tokens
	open   []collection
	// awaiting is the dash or colon whose value has not begun.
	awaiting *token.Token
	// properties counts the tags and anchors in a row, each of which the parser nests in the one before.
	properties int
}

// collection is a list or mapping that has not ended.
type collection struct {
	list bool
	// bracket is the token that opened it, if indentation did not.
	bracket *token.Token
	column  int
	keys    int
	// keyed reports that the current entry in brackets has had its colon.
	keyed bool
	// pathBytes counts the keys that lead to the current entry; outerBytes leaves its own key out.
	pathBytes, outerBytes int
}

// walk stops at the first problem, since what follows it cannot be understood.
func (o *outline) walk(tokens token.Tokens) Problems {
	o.open = []collection{{}} // the document itself
	for _, tk := range tokens {
		if !o.isVerbatim() {
			if at, message := o.step(tk); message != "" {
				return Problems{o.file.Problem(at.Position.Line, at.Position.Column, "%s", message)}
			}
		}
		o.tokens = append(o.tokens, tk)
	}
	if bracket := o.top().bracket; bracket != nil {
		return Problems{o.file.Problem(bracket.Position.Line, bracket.Position.Column, neverClosed, bracket.Value)}
	}
	o.supplyNull()
	return nil
}

const neverClosed = "this %s is never closed"

func (o *outline) top() *collection { return &o.open[len(o.open)-1] }

func (o *outline) previous() *token.Token {
	if len(o.tokens) == 0 {
		return &token.Token{Position: &token.Position{}}
	}
	return o.tokens[len(o.tokens)-1]
}

// isVerbatim reports that the next token is an anchor's name or the text of a | or > block.
func (o *outline) isVerbatim() bool {
	return slices.Contains([]token.Type{token.AnchorType, token.LiteralType, token.FoldedType}, o.previous().Type)
}

// step takes in one token. It returns a message, and the token that it is about, if there is a problem.
func (o *outline) step(tk *token.Token) (*token.Token, string) {
	if message := o.misread(tk); message == runsOn {
		return cmp.Or(o.awaiting, tk), message // the scanner loses the place where such text begins
	} else if message != "" {
		return tk, message
	}
	if o.awaiting != nil && o.endsEntry(tk) {
		o.supplyNull()
	}
	if o.properties++; tk.Type != token.AnchorType && tk.Type != token.TagType {
		o.awaiting, o.properties = nil, 0
	}
	switch {
	case tk.Type == token.SequenceStartType || tk.Type == token.MappingStartType:
		o.push(collection{list: tk.Type == token.SequenceStartType, bracket: tk})
	case o.top().bracket != nil:
		if at, message := o.stepInBrackets(tk); message != "" {
			return at, message
		}
	case tk.Type == token.SequenceEntryType:
		o.indent(tk.Position.Column, true)
		o.awaiting = tk
	case tk.Type == token.MappingValueType:
		o.indent(o.keyColumn(tk), false)
		o.addKey(tk)
	}
	switch top := o.top(); {
	case len(o.open)-1 > MaxDepth:
		return tk, fmt.Sprintf(tooDeep, MaxDepth)
	case o.properties > MaxDepth:
		return tk, "a value takes one tag and one anchor; text that begins with ! or & needs quotes"
	case top.keys > MaxKeys && !top.list:
		return o.previous(), fmt.Sprintf("this mapping has more than the limit of %d keys", MaxKeys)
	case top.pathBytes > MaxPathBytes:
		return o.previous(), fmt.Sprintf("the keys that lead here are longer than the limit of %d bytes", MaxPathBytes)
	}
	return nil, ""
}

// endsEntry reports that the token cannot be the value of the awaiting dash or colon.
func (o *outline) endsEntry(tk *token.Token) bool {
	top := o.top()
	switch {
	case top.bracket != nil:
		return isSeparator(tk)
	case tk.Position.Line == o.awaiting.Position.Line:
		return false
	case tk.Type == token.SequenceEntryType && !top.list:
		return tk.Position.Column < top.column // a list may be level with its key
	}
	return tk.Position.Column <= top.column
}

func isSeparator(tk *token.Token) bool {
	return tk.Type == token.CollectEntryType || tk.Type == token.SequenceEndType || tk.Type == token.MappingEndType
}

func (o *outline) supplyNull() {
	if o.awaiting != nil {
		at := *o.previous().Position
		at.Column++
		o.tokens = append(o.tokens, &token.Token{Type: token.ImplicitNullType, Position: &at})
		o.awaiting = nil
	}
}

func (o *outline) stepInBrackets(tk *token.Token) (*token.Token, string) {
	top, previous := o.top(), o.previous()
	switch {
	case isSeparator(tk):
		if !top.list && !top.keyed && previous != top.bracket && previous.Type != token.CollectEntryType {
			return previous, "this has no key or no value; a colon needs a space after it, and text that holds a comma or braces needs quotes"
		}
		top.keyed = false
		if tk.Type != token.CollectEntryType {
			o.open = o.open[:len(o.open)-1]
		}
	case tk.Type == token.SequenceEntryType:
		return top.bracket, fmt.Sprintf(neverClosed, top.bracket.Value)
	case tk.Type == token.MappingValueType && !top.keyed:
		top.keyed = true
		o.addKey(tk)
	case tk.Type == token.MappingValueType:
		return tk, missingComma
	}
	return nil, ""
}

// keyColumn is where the key before a colon begins, with its anchor or tag.
func (o *outline) keyColumn(colon *token.Token) int {
	column := colon.Position.Column
	for _, tk := range slices.Backward(o.tokens) {
		if tk.Position.Line != colon.Position.Line || tk.Type == token.SequenceEntryType || tk.Type == token.MappingValueType {
			break
		}
		column = tk.Position.Column
	}
	return column
}

// indent makes the list or mapping at this column the innermost.
func (o *outline) indent(column int, list bool) {
	for top := o.top(); len(o.open) > 1 && (top.column > column || top.column == column && top.list && !list); top = o.top() {
		o.open = o.open[:len(o.open)-1]
	}
	if top := o.top(); len(o.open) == 1 || top.column != column || top.list != list {
		o.push(collection{list: list, column: column})
	}
}

func (o *outline) push(c collection) {
	c.outerBytes, c.pathBytes = o.top().pathBytes, o.top().pathBytes
	o.open = append(o.open, c)
}

func (o *outline) addKey(colon *token.Token) {
	top := o.top()
	top.keys++
	top.pathBytes = top.outerBytes + len(o.previous().Value)
	o.awaiting = colon
}
