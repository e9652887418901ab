package main

import (
	"bytes"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/drainlab/drainlab/internal/cluster/kind/internal/guest/protocol"
)

const (
	logPoll = 50 * time.Millisecond
	// fullRecord is the size of the pieces in which containerd stores a long line.
	fullRecord = 16 << 10
	// longestLine is where a line that never ends is cut.
	longestLine = 64 << 10
)

// logShipper posts what containers write. That is the handler's output, because workloads print nothing.
// It reads containerd's files, which hold the last words of a container that has crashed.
type logShipper struct {
	pattern string
	url     string

	mu sync.Mutex
	// tails are in order of appearance, so a container's lines come before those of its restart.
	tails []*tail
	chunk []byte
}

// tail is one open file. It stays readable when the kubelet rotates or removes it.
type tail struct {
	file *os.File
	info os.FileInfo
	pod  string
	// unread is an unfinished record, and line an unfinished line.
	unread, line []byte
}

// newLogShipper skips what the files hold already: it was shipped before the reboot.
func newLogShipper(dir, url string) *logShipper {
	s := &logShipper{pattern: dir + "/*/*/*.log", url: url, chunk: make([]byte, 256<<10)}
	s.openNew()
	for _, t := range s.tails {
		_, _ = t.file.Seek(0, io.SeekEnd) // A regular file always allows it.
	}
	return s
}

// follow ends the agent if lines are lost, because a check on the log could then pass falsely.
func (s *logShipper) follow() {
	for range time.Tick(logPoll) {
		if err := s.ship(); err != nil {
			log.Fatalf("deliver the handler's log: %v", err)
		}
	}
}

func (s *logShipper) openNew() {
	paths, _ := filepath.Glob(s.pattern)
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || slices.ContainsFunc(s.tails, func(t *tail) bool { return os.SameFile(t.info, info) }) {
			continue
		}
		if file, err := os.Open(path); err == nil {
			// The path ends NAMESPACE_POD_UID/CONTAINER/RESTARTS.log.
			pod := filepath.Dir(filepath.Dir(path))
			s.tails = append(s.tails, &tail{file: file, info: info, pod: pod[strings.LastIndex(pod, "_")+1:]})
		}
	}
}

// ship posts every complete line that has been written so far.
func (s *logShipper) ship() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.openNew()
	var errs []error
	s.tails = slices.DeleteFunc(s.tails, func(t *tail) bool {
		info, err := t.file.Stat()
		errs = append(errs, err, s.drain(t))
		removed := err == nil && info.Sys().(*syscall.Stat_t).Nlink == 0
		if removed {
			errs = append(errs, t.file.Close())
		}
		return removed
	})
	return errors.Join(errs...)
}

func (s *logShipper) drain(t *tail) error {
	for {
		n, err := t.file.Read(s.chunk)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if lines := t.decode(s.chunk[:n]); len(lines) > 0 {
			if err := protocol.Post(s.url+"/"+t.pod+"/log", lines); err != nil {
				return err
			}
		}
	}
}

// decode turns records of the form "TIME STREAM TAG TEXT" into lines. The tag P marks a piece with no newline:
// part of a long line if it is full, and otherwise what a process wrote just before it ended.
func (t *tail) decode(chunk []byte) (lines []byte) {
	t.unread = append(t.unread, chunk...)
	for {
		record, rest, complete := bytes.Cut(t.unread, []byte("\n"))
		if !complete {
			return lines
		}
		t.unread = rest
		fields := bytes.SplitN(record, []byte(" "), 4)
		if len(fields) < 4 {
			continue
		}
		t.line = append(t.line, fields[3][:min(len(fields[3]), longestLine-len(t.line))]...)
		if string(fields[2]) != "P" || len(fields[3]) < fullRecord {
			lines = append(append(lines, t.line...), '\n')
			t.line = nil
		}
	}
}
