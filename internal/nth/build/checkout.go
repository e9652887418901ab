package build

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/drainlab/drainlab/internal/nth"
)

// compilerMessage matches an error in the source, and not a failure to fetch a dependency.
var compilerMessage = regexp.MustCompile(`(?m)^# \S+$|missing go\.sum entry|no required module|updates to go\.mod needed`)

func getCheckout(dir string) (*Build, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for _, part := range []string{"go.mod", "cmd", nth.ChartPath} {
		if _, err := os.Stat(filepath.Join(dir, part)); err != nil {
			return nil, badInput("%s is not a checkout of the handler: it has no %s", dir, part)
		}
	}
	own, err := loadChart(filepath.Join(dir, nth.ChartPath))
	if err != nil {
		return nil, err
	}
	codeHash, err := hashCode(dir)
	if err != nil {
		return nil, badInput("reading the checkout: %w", err)
	}
	compileCheckout := func(ctx context.Context, t target) error {
		if err := compile(ctx, dir, t); err != nil {
			if compilerMessage.MatchString(err.Error()) {
				return badInput("%s does not compile: %w", dir, err)
			}
			return err
		}
		// Otherwise the cache would hold one version's program under another's hash for ever.
		if now, err := hashCode(dir); err != nil || now != codeHash {
			return fmt.Errorf("%s changed while it was being built: run again", dir)
		}
		return nil
	}
	// The chart counts toward the digest, but an edit to it needs no new program.
	digest := sha256.New()
	fmt.Fprintln(digest, codeHash)
	for _, file := range own.Raw {
		fmt.Fprintf(digest, "%q %x\n", file.Name, sha256.Sum256(file.Data))
	}
	return &Build{
		Source: dir,
		Commit: commitOf(dir),
		Digest: fmt.Sprintf("sha256:%x", digest.Sum(nil)),
		chart:  own,
		code:   &code{key: checkoutsKey + "/" + codeHash, compile: compileCheckout},
	}, nil
}

// commitOf gives nothing for a folder that is not the top of a Git checkout.
func commitOf(dir string) string {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		return ""
	}
	described, _ := exec.Command("git", "-C", dir, "-c", "core.fsmonitor=false", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*").Output()
	return strings.TrimSpace(string(described))
}

// hashCode hashes all that `go build` can read in the module at dir, and in the folders that its go.mod
// puts in place of dependencies.
func hashCode(dir string) (string, error) {
	goMod := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(goMod)
	if err != nil {
		return "", err
	}
	module, err := modfile.Parse(goMod, text, nil)
	if err != nil {
		return "", err
	}
	roots := []string{dir}
	for _, replace := range module.Replace {
		if target := replace.New.Path; filepath.IsAbs(target) {
			roots = append(roots, target)
		} else if modfile.IsDirectoryPath(target) {
			roots = append(roots, filepath.Join(dir, target))
		}
	}
	sum := sha256.New()
	for _, root := range roots {
		if err := hashFolder(sum, os.DirFS(root), ".", false, nil); err != nil {
			return "", fmt.Errorf("%s: %w", root, err)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

var moduleFiles = []string{"go.mod", "go.sum", "vendor/modules.txt"}

// hashFolder hashes the files in and below each Go package, since a package can embed any of them. That
// leaves out binaries and reports that were written into the checkout. Like go, it follows links.
func hashFolder(sum io.Writer, module fs.FS, folder string, inPackage bool, parents []fs.FileInfo) error {
	self, err := fs.Stat(module, folder)
	if err != nil || slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, self) }) {
		return err // Nil for a link to a parent.
	}
	entries, err := fs.ReadDir(module, folder)
	if err != nil {
		return err
	}
	inPackage = inPackage || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return path.Ext(e.Name()) == ".go" })
	for _, entry := range entries {
		if entry.Name() == ".git" || !inPackage && strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		name := path.Join(folder, entry.Name())
		info, err := fs.Stat(module, name)
		if err != nil {
			continue // A dangling link, such as an editor's lock.
		}
		switch {
		case info.IsDir():
			if err := hashFolder(sum, module, name, inPackage, append(parents, self)); err != nil {
				return err
			}
		case info.Mode().IsRegular() && (inPackage || slices.Contains(moduleFiles, name)):
			data, err := fs.ReadFile(module, name)
			if err != nil {
				return err
			}
			fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(data))
		}
	}
	return nil
}
