package install

import (
	"cmp"
	"fmt"
	iofs "io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/drainlab/drainlab/internal/install/kustomize"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// maxFileBytes has room for the plan of a large Terraform project.
const maxFileBytes = 64 << 20

// File is one of the user's files, and what became of it. Either ReadAs or PassedOver is set.
type File struct {
	Name       string `json:"file"`
	ReadAs     string `json:"readAs,omitempty"`
	PassedOver string `json:"passedOver,omitempty"`
}

// file is a File while it is being read.
type file struct {
	File
	// named says that the user gave the file itself, and not a folder that holds it.
	named bool
	// taken says that a kustomization or a release names it, so that it means nothing by itself.
	taken bool
	text  func() ([]byte, error)
	parse func() (*yamlfile.File, error)
	// marked says that the text has a word by which some format is known.
	marked func() bool
}

// files reads each file at most once, and keeps account of them all.
type files struct {
	byPath map[string]*file
	all    []*file
	// folders are those that the user gave.
	folders []string
}

var absolute = kustomize.Absolute

// stdin is what the standard input is called.
const stdin = "stdin"

func (fs *files) get(path string) *file {
	key := absolute(path)
	if fs.byPath[key] == nil {
		fs.add(path, func() ([]byte, error) {
			if !fs.byPath[key].named && !isFile(path) {
				return nil, yamlfile.Problems{yamlfile.AtStart(path, "there is no such file")}
			}
			return yamlfile.ReadText(path, maxFileBytes)
		})
	}
	return fs.byPath[key]
}

func (fs *files) add(name string, read func() ([]byte, error)) *file {
	f := &file{File: File{Name: name}, text: sync.OnceValues(read)}
	f.parse = sync.OnceValues(func() (*yamlfile.File, error) {
		text, err := f.text()
		if err != nil {
			return nil, err
		}
		return yamlfile.Parse(name, text, maxFileBytes)
	})
	f.marked = sync.OnceValue(func() bool {
		return containsAny(f.decoded(), slices.Concat([]string{`"apiVersion"`, `"Resources"`, `"terraform_version"`, `"format_version"`}, distinctive)...)
	})
	fs.byPath[absolute(name)], fs.all = f, append(fs.all, f)
	return f
}

// Text and Parse serve Kustomize.
func (fs *files) Text(path string) ([]byte, error) { return fs.get(path).text() }

func (fs *files) Parse(path string) (*yamlfile.File, error) { return fs.get(path).parse() }

// docs gives nothing for a file that does not parse.
func (f *file) docs() []*node {
	if parsed, err := f.parse(); err == nil {
		return parsed.Docs
	}
	return nil
}

// readAs notes a use of a file. It does nothing for a flag.
func (fs *files) readAs(name, as string) {
	if f := fs.byPath[absolute(name)]; f != nil && !strings.Contains(f.ReadAs, as) {
		f.ReadAs = strings.TrimPrefix(f.ReadAs+", "+as, ", ")
	}
}

func (fs *files) list() (list []File) {
	for _, f := range fs.all {
		if f.PassedOver = cmp.Or(f.PassedOver, "nothing in it bears on a drain"); f.ReadAs != "" {
			f.PassedOver = ""
		}
		list = append(list, f.File)
	}
	return list
}

func (f *file) isData() bool {
	return f.named || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(f.Name))) || filepath.Base(f.Name) == "Kustomization"
}

// toolFolders hold what tools have fetched or made.
var toolFolders = []string{"node_modules", ".terraform", ".terragrunt-cache", ".venv", "drainlab-out"}

// walk lists the files under a folder. It follows no link to another folder.
func (fs *files) walk(folder string, exclude []string) (found []*file, err error) {
	fs.folders = append(fs.folders, folder)
	err = iofs.WalkDir(os.DirFS(folder), ".", func(name string, entry iofs.DirEntry, err error) error {
		path, why := filepath.Join(folder, name), ""
		switch {
		case err != nil:
			return fmt.Errorf("%s cannot be read; leave it out with --exclude", path)
		case name == ".":
			return nil
		case entry.Name() == ".git":
		case slices.ContainsFunc(exclude, func(pattern string) bool { return Matches(pattern, path) }):
			why = "--exclude names it"
		case entry.IsDir() && (slices.Contains(toolFolders, entry.Name()) || isFile(filepath.Join(path, ".drainlab-files"))):
			why = "it is a tool's own folder"
		case entry.IsDir():
			return nil
		case !isFile(path):
			why = "it is a link to a folder, or no plain file"
		default:
			found = append(found, fs.get(path))
			return nil
		}
		if why != "" {
			fs.get(path).PassedOver = why
		}
		if entry.IsDir() {
			return iofs.SkipDir
		}
		return nil
	})
	return found, err
}

// Matches reports that a pattern, in which ** stands for any folders, names the path or a folder that holds it.
func Matches(pattern, path string) bool {
	for path = filepath.Clean(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if doublestar.PathMatchUnvalidated(filepath.Clean(pattern), path) {
			return true
		}
	}
	return false
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Checkout finds the root of the Git checkout that holds a folder, or gives nothing.
func Checkout(folder string) string {
	for ; absolute(folder) != absolute(filepath.Join(folder, "..")); folder = filepath.Join(folder, "..") {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return ""
}

// glob looks for what a path in a repository names: from the root of the checkout that holds a node's file, from
// the folders that the user gave, and then beside that file. It gives the root too.
func (fs *files) glob(from *node, pattern string) (root string, found []string) {
	folder := filepath.Dir(from.File.Name)
	pattern = path.Clean(strings.TrimPrefix(pattern, "/"))
	for _, root := range slices.Concat([]string{Checkout(folder)}, fs.folders, []string{folder}) {
		if root == "" || !filepath.IsLocal(pattern) {
			continue
		}
		names, _ := doublestar.Glob(os.DirFS(root), pattern, doublestar.WithNoFollow()) // A bad pattern names nothing.
		for _, name := range names {
			found = append(found, filepath.Join(root, name))
		}
		if found != nil {
			slices.Sort(found)
			return root, found
		}
	}
	return "", nil
}

// locate is glob for a path that names one thing.
func (fs *files) locate(from *node, path string) string {
	if _, found := fs.glob(from, path); len(found) == 1 && !isUnresolved(path) {
		return found[0]
	}
	return ""
}
