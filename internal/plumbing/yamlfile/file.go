// Package yamlfile reads users' YAML and JSON into a tree that remembers its lines, within limits that
// keep a hostile file cheap. Every error that it returns is a Problems.
package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/drainlab/drainlab/internal/plumbing/utf8text"
)

// The limits on every file. The caller chooses the one on its size.
const (
	// MaxDepth is how deep lists and mappings may nest, aliases included.
	MaxDepth = 64
	// MaxAliasBytes is how much text a file's aliases may repeat.
	MaxAliasBytes = 1 << 20
	// MaxKeys is the most keys in one mapping.
	MaxKeys = 1000
	// MaxPathBytes is the most text in the keys that lead to one value.
	MaxPathBytes = 1024
	// MaxRun is the most blank lines in a row, and the most tabs or << on one line.
	MaxRun = 200
)

// File is a parsed file.
type File struct {
	Name string
	// Text is the content in UTF-8, with LF line ends and no byte order mark.
	Text []byte
	// Docs holds the documents that are not empty.
	Docs []*Node

	lines func() [][]rune
	// private says that no problem may quote the file.
	private func() bool
}

// Read parses the file at path, which may hold at most maxBytes.
func Read(path string, maxBytes int) (*File, error) {
	text, err := ReadText(path, maxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, maxBytes)
}

// ReadText reads just enough of a file for Parse to tell whether it is too large.
func ReadText(path string, maxBytes int) ([]byte, error) {
	text, err := readAtMost(path, maxBytes+1)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, Problems{AtStart(path, "%v", err)}
	}
	return text, nil
}

func readAtMost(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Parse parses text, which may hold at most maxBytes. Problems call the file by name.
func Parse(name string, text []byte, maxBytes int) (*File, error) {
	if len(text) > maxBytes {
		return nil, Problems{AtStart(name, "the file is larger than the limit of %d KiB", maxBytes>>10)}
	}
	decoded, err := io.ReadAll(utf8text.NewReader(bytes.NewReader(text)))
	if err != nil {
		return nil, Problems{AtStart(name, "%v", err)}
	}
	f := &File{Name: name, Text: []byte(lineEnds.Replace(string(decoded)))}
	f.lines = sync.OnceValue(func() (lines [][]rune) {
		for line := range bytes.SplitSeq(f.Text, []byte("\n")) {
			lines = append(lines, bytes.Runes(line))
		}
		return lines
	})
	f.private = sync.OnceValue(func() bool { return MayHoldSecrets(string(f.Text)) })
	problems := f.checkCharacters()
	if problems == nil {
		problems = f.parseDocuments()
	}
	for i := 0; i < len(problems) && f.private(); i++ {
		problems[i] = problems[i].Unquoted()
	}
	if problems != nil {
		return nil, problems.Err()
	}
	return f, nil
}

// checkCharacters refuses what is not text, and the runs on which the scanner's time grows with their square.
func (f *File) checkCharacters() Problems {
	var line, blankLines int
	for text := range bytes.Lines(f.Text) {
		line++
		if blankLines++; len(bytes.TrimSpace(text)) > 0 {
			blankLines = 0
		}
		if blankLines > MaxRun || bytes.Count(text, []byte("\t")) > MaxRun || bytes.Count(text, []byte("<<")) > MaxRun {
			return Problems{f.Problem(line, 1, "there are more than %d blank lines in a row, or tabs or << on one line", MaxRun)}
		}
		for column := 1; len(text) > 0; column++ {
			r, size := utf8.DecodeRune(text)
			text = text[size:]
			switch {
			case r == 0 || r == utf8.RuneError && size == 1:
				return Problems{f.Problem(line, column, "this is not UTF-8 text; save the file as UTF-8")}
			case r == colonMask || unicode.IsControl(r) && r != '\t' && r != '\n':
				return Problems{f.Problem(line, column, "YAML does not allow the character %U", r)}
			}
		}
	}
	return nil
}
