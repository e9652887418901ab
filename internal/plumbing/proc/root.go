package proc

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	rootPrefix = "drainlab-"
	// lockName marks a folder as a root. It stays locked for as long as the owner lives.
	lockName = "drainlab-owner.lock"
)

// root is the folder that holds all of one process's temporary folders.
type root struct {
	path string
	lock *os.File
}

func newRoot() (*root, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(temp, rootPrefix)
	if err != nil {
		return nil, err
	}
	r := &root{path: path}
	// The lock gets its name only once it is held, so that Sweep never sees a living owner's lock free.
	if r.lock, err = os.CreateTemp(path, ""); err == nil {
		err = errors.Join(tryLock(r.lock), os.Rename(r.lock.Name(), filepath.Join(path, lockName)))
	}
	if err != nil {
		return nil, errors.Join(err, r.remove())
	}
	return r, nil
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func (r *root) remove() error {
	defer r.lock.Close()
	return removeFolder(r.path)
}

// removeFolder tries a few times, because a process that was just killed may still finish one write.
func removeFolder(path string) (err error) {
	for range 5 {
		if err = os.RemoveAll(path); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}

// isRoot reports whether path is a root of this user's, and not a link to one.
func isRoot(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() || !strings.HasPrefix(info.Name(), rootPrefix) ||
		int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return false
	}
	_, err = os.Lstat(filepath.Join(path, lockName))
	return err == nil
}

// Sweep removes the folders that this user's dead drainlab processes left, as after a power cut, and
// returns their paths.
func Sweep() ([]string, error) {
	entries, err := os.ReadDir(os.TempDir())
	if err != nil {
		return nil, err
	}
	var removed []string
	var errs []error
	for _, entry := range entries {
		r := root{path: filepath.Join(os.TempDir(), entry.Name())}
		if !isRoot(r.path) {
			continue
		}
		if r.lock, err = os.Open(filepath.Join(r.path, lockName)); err != nil {
			continue // Its owner has just removed it.
		}
		if tryLock(r.lock) != nil {
			_ = r.lock.Close()
		} else if err := r.remove(); err != nil {
			errs = append(errs, err)
		} else {
			removed = append(removed, r.path)
		}
	}
	return removed, errors.Join(errs...)
}
