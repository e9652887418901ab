package reports

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Harmless spells out, as Go would, every character that could move a terminal's cursor, start a new
// line or reorder the text around it.
func Harmless(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// HarmlessLines splits text of several lines, and makes each harmless.
func HarmlessLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, Harmless(strings.TrimRight(line, "\r\n")))
	}
	return lines
}

// style paints text for a terminal, or leaves it plain. Either way it makes the text harmless.
type style struct {
	colour bool
	// width is the terminal's, or 0 where lines may be of any length.
	width int
}

// Select Graphic Rendition codes.
const (
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	purple = "35"
	cyan   = "36"
)

var verdictColours = map[Verdict]string{
	Pass: green, Fail: red, KnownDefect: yellow,
	Inconclusive: purple, Error: purple, Skipped: dim,
}

var exitColours = map[int]string{ExitPassed: green, ExitFailed: red, ExitNoVerdict: purple}

func styleFor(w io.Writer) style {
	screen := terminal(w)
	if screen == nil {
		return style{}
	}
	width, _, _ := term.GetSize(int(screen.Fd())) // 0 if it is unknown
	return style{colour: os.Getenv("NO_COLOR") == "", width: width}
}

// terminal returns w if it is a terminal that can move its cursor.
func terminal(w io.Writer) *os.File {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return file
	}
	return nil
}

func (s style) paint(code, text string) string {
	if !s.colour {
		return Harmless(text)
	}
	return "\x1b[" + code + "m" + Harmless(text) + "\x1b[0m"
}

// wrap splits text into harmless lines, which fit beside a margin where their words allow.
func (s style) wrap(text string, margin int) []string {
	const narrowest = 30
	room := s.width - margin
	var lines []string
	for _, line := range HarmlessLines(text) {
		for room >= narrowest && len(line) > room {
			cut := strings.LastIndexByte(line[:room+1], ' ')
			if cut <= 0 {
				break
			}
			lines, line = append(lines, line[:cut]), line[cut+1:]
		}
		lines = append(lines, line)
	}
	return lines
}

func writeLines(w io.Writer, lines []string) error {
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}
