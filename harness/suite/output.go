package suite

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// DefaultOutput holds a new folder for each command that is given no --out.
const DefaultOutput = "drainlab-out"

// manifestFile lists what drainlab wrote in an output folder, so that overwriting removes nothing else.
// A lock on it keeps a second process out.
const manifestFile = ".drainlab-files"

// ErrOccupied means that the output folder holds something already.
var ErrOccupied = errors.New("this folder is not empty")

// Output is an output folder. It never replaces a file that drainlab did not write. It is safe for concurrent use.
type Output struct {
	// Dir is the folder's path.
	Dir  string
	root *os.Root

	mu       sync.Mutex
	manifest *os.File
	// stale lists an earlier command's files. They stay until there is something to put in their place.
	stale []string
}

// NewOutput claims a folder that is new or empty, or with overwrite any folder. With no dir it makes a new one.
func NewOutput(dir string, overwrite bool) (*Output, error) {
	o := &Output{Dir: dir}
	err := o.claim(overwrite)
	if err == nil {
		return o, nil
	}
	err = fmt.Errorf("%s: cannot hold the results: %w", o.Dir, bare(err))
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return nil, err
	}
	return nil, inputError{err}
}

func (o *Output) claim(overwrite bool) (err error) {
	if err := o.makeDir(); err != nil {
		return err
	}
	entries, err := os.ReadDir(o.Dir)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == manifestFile })
	if len(entries) > 0 && !overwrite {
		return ErrOccupied
	}
	if err := unix.Access(o.Dir, unix.W_OK); err != nil {
		return err
	}
	if o.root, err = os.OpenRoot(o.Dir); err != nil {
		return err
	}
	if o.manifest, err = o.root.OpenFile(manifestFile, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return errors.Join(err, o.root.Close())
	}
	if err := unix.Flock(int(o.manifest.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return errors.Join(errors.New("another drainlab is writing to it"), o.manifest.Close(), o.root.Close())
	}
	listed, err := io.ReadAll(o.manifest)
	if err != nil {
		return errors.Join(err, o.Close())
	}
	o.stale = strings.FieldsFunc(string(listed), func(r rune) bool { return r == '\n' })
	for _, entry := range entries {
		if isReportFile(entry.Name()) && !slices.Contains(o.stale, entry.Name()) {
			return errors.Join(fmt.Errorf("its %s is not one that drainlab wrote there", entry.Name()), o.Close())
		}
	}
	return nil
}

func (o *Output) makeDir() error {
	if o.Dir != "" {
		return os.MkdirAll(o.Dir, 0o777)
	}
	stamped := filepath.Join(DefaultOutput, time.Now().Format("2006-01-02-150405"))
	o.Dir = stamped
	if err := os.MkdirAll(DefaultOutput, 0o777); err != nil {
		return err
	}
	for n := 2; ; n++ {
		if err := os.Mkdir(o.Dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return err
		}
		o.Dir = fmt.Sprintf("%s-%d", stamped, n)
	}
}

// WriteFile makes a new file, and the folders that it lies in. A file that cannot be finished is removed.
func (o *Output) WriteFile(name string, write func(io.Writer) error) error {
	file, err := o.create(name)
	if err == nil {
		if err = errors.Join(write(file), file.Close()); err != nil {
			_ = o.root.Remove(name) // The cause of the failed write is the one to report.
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", filepath.Join(o.Dir, name), bare(err))
	}
	return nil
}

func (o *Output) create(name string) (*os.File, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.removeStale(); err != nil {
		return nil, err
	}
	if err := o.root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return nil, err
	}
	file, err := o.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintln(o.manifest, name); err != nil {
		return nil, errors.Join(err, file.Close(), o.root.Remove(name))
	}
	return file, nil
}

func (o *Output) removeStale() error {
	if len(o.stale) == 0 {
		return nil
	}
	for _, name := range o.stale {
		if err := o.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			_ = o.root.Remove(dir) // This fails, rightly, while the folder holds anything.
		}
	}
	o.stale = nil
	return o.manifest.Truncate(0)
}

// Close gives the folder up. If nothing was ever written, it is left empty.
func (o *Output) Close() error {
	info, err := o.manifest.Stat()
	if err == nil && info.Size() == 0 {
		err = o.root.Remove(manifestFile)
	}
	return errors.Join(err, o.manifest.Close(), o.root.Close())
}

// bare drops the operation and the path from a file's error, for messages that name the file themselves.
func bare(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
