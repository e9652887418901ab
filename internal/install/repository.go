package install

import (
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install/kustomize"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// Input is what a user gives.
type Input struct {
	// Paths are files, folders, or - for Stdin.
	Paths []string
	Stdin io.Reader
	// Exclude holds patterns for what to leave out of the folders.
	Exclude []string
	// Known is a file of drainlab's own that may lie among them.
	Known string
	// Set and SetString are as Helm's flags.
	Set, SetString []string
	// Applications asks for those too. Assume states what their manifests cannot, as in shop.shutdown=20s.
	Applications bool
	Assume       []string
	// Overrides are values that win over the files'.
	Overrides scenario.Object
}

// Repository is all that the files hold.
type Repository struct {
	// Installs has one for each install of the handler, and one for each cluster whose nodes have none.
	Installs []*Install
	Files    []File
}

// unit is what is applied in one go: a file, a rendered overlay, or all the files that the user named.
type unit struct {
	path string
	docs []*node
	// values are for the chart among the documents, or else for the handler's. karpenter is for Karpenter's.
	values, karpenter []*yamlfile.File
	charts            []inflated
	// includes holds the files that went into it.
	includes map[*file]bool
	problems scenario.Problems
}

// repository is a Repository while it is being read.
type repository struct {
	Input
	files
	named *unit
	units []*unit
	// walked holds the files that were found in folders.
	walked []*file
	// hasPlan and hasStack say that what Terraform's or the CDK's source makes is among the files.
	hasPlan, hasStack bool
	// hasRelease says that some tool's file installs the handler.
	hasRelease bool
	// vendored holds the folders that are copies of the handler's chart or of Karpenter's.
	vendored map[string]bool
	problems scenario.Problems
	// known holds the names of the applications of every install.
	known []string
}

// ReadAll reads every install among the files. Its error is scenario.Problems.
func ReadAll(input Input) (*Repository, error) {
	found, problems := readAll(input)
	return found, problems.Err()
}

// Read is ReadAll for files that must hold just one install of the handler.
func Read(input Input) (*Install, error) {
	found, problems := read(input)
	return found, problems.Err()
}

func read(input Input) (*Install, scenario.Problems) {
	all, problems := readAll(input)
	if problems != nil {
		return nil, problems
	}
	first := all.Installs[0]
	installs := slices.DeleteFunc(all.Installs, func(i *Install) bool { return i.Absent != nil })
	switch {
	case len(installs) == 0:
		return nil, scenario.Problems{first.At.Problem("%s; %s", first.Absent.Why, passInstead)}
	case len(installs) > 1:
		return nil, scenario.Problems{installs[1].At.Problem("this is a second install of the handler, after the one at %s; name the files of one", installs[0].At)}
	}
	return installs[0], nil
}

func readAll(input Input) (*Repository, scenario.Problems) {
	repo := &repository{Input: input, files: files{byPath: map[string]*file{}}, named: &unit{includes: map[*file]bool{}}, vendored: map[string]bool{}}
	for _, path := range input.Paths {
		repo.open(path)
	}
	if repo.problems != nil {
		return nil, repo.problems
	}
	if repo.Known != "" {
		own := repo.get(repo.Known)
		own.ReadAs, own.taken = "drainlab's waivers", true
	}
	repo.gather()
	survey := repo.read(repo.units)
	repo.hasRelease = survey.releases != nil
	// Only now is it known which charts and values no release has claimed.
	if loose := repo.looseValues(); loose != nil {
		repo.units = append(repo.units, loose...)
		survey = repo.read(repo.units)
	}
	var found Repository
	for _, c := range repo.clusters(survey) {
		r := survey
		if len(c.units) < len(repo.units) || found.Installs != nil {
			r = repo.read(c.units)
		}
		for f := range repo.named.includes {
			if f.named {
				r.Named = append(r.Named, f.Name)
			}
		}
		r.finish(c)
		repo.problems = append(repo.problems, r.problems...)
		// The Applications of a set may differ only in what is concealed.
		if !slices.ContainsFunc(found.Installs, r.isSameAs) {
			found.Installs = append(found.Installs, &r.Install)
		}
	}
	repo.account()
	if found.Installs == nil && repo.problems == nil {
		repo.problems = survey.whyNothing()
	}
	if repo.problems == nil {
		repo.refuseDamaged()
		repo.checkStated()
	}
	if repo.problems != nil {
		return nil, repo.problems
	}
	found.Files = repo.list()
	return &found, nil
}

func (i *Install) isSameAs(other *Install) bool {
	return i.At == other.At && i.From == other.From && i.Pin == other.Pin && i.Patch == nil &&
		reflect.DeepEqual([]any{i.Values, i.Manifests, i.Absent, i.Findings}, []any{other.Values, other.Manifests, other.Absent, other.Findings})
}

func (repo *repository) problem(at Place, format string, args ...any) {
	repo.problems = append(repo.problems, at.Problem(format, args...))
}

func (repo *repository) open(path string) {
	switch {
	case path == "-" && repo.Stdin != nil:
		repo.openNamed(repo.add(stdin, func() ([]byte, error) { return io.ReadAll(io.LimitReader(repo.Stdin, maxFileBytes+1)) }))
	case isFolder(path):
		found, err := repo.walk(filepath.Clean(path), repo.Exclude)
		if err != nil {
			repo.problem(Place{File: path, Line: 1}, "%v", err)
		}
		repo.walked = append(repo.walked, found...)
	case slices.Contains(kustomize.Names, filepath.Base(path)) && isFile(path):
		repo.walked = append(repo.walked, repo.get(path))
	default:
		repo.openNamed(repo.get(path))
	}
}

func (repo *repository) openNamed(f *file) {
	start := Place{File: f.Name, Line: 1}
	if advice, isSource := sources[sourceExtension(f.Name)]; isSource {
		repo.problem(start, "%s", advice)
		return
	}
	f.named = true
	parsed, err := f.parse()
	if err != nil {
		repo.problems = append(repo.problems, unquoted(err)...)
		if text, err := f.text(); err == nil && bytes.Contains(text, []byte("{{")) {
			repo.problem(start, "%s", passRendered)
		} else if err == nil && !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(f.Name)) {
			repo.problem(start, "drainlab reads YAML and JSON; of a Terraform plan, pass what terraform show -json writes")
		}
		return
	}
	if isBlank(parsed) && (filepath.Ext(f.Name) == ".json" || f.Name == stdin) {
		repo.problem(start, "the file is empty; did the command that wrote it fail?")
	}
	u := repo.named
	u.path, u.includes[f] = cmp.Or(u.path, f.Name), true
	values := *parsed
	values.Docs = slices.DeleteFunc(slices.Clone(parsed.Docs), func(doc *node) bool { return !isValues(doc) })
	// A file of comments is valid as values.
	if len(values.Docs) > 0 || len(parsed.Docs) == 0 {
		u.values = append(u.values, &values)
	}
	u.docs = append(u.docs, objects(slices.DeleteFunc(slices.Clone(parsed.Docs), isValues))...)
}

func isBlank(file *yamlfile.File) bool { return len(bytes.TrimSpace(file.Text)) == 0 }

// isValues reports that no tool has put its mark on the document, as values have none.
func isValues(doc *node) bool {
	marked := get(doc, "apiVersion") != nil || slices.ContainsFunc(formats, func(f format) bool { return f.recognises(doc) })
	return doc.Kind == yamlfile.Mapping && !marked
}

// objects puts the items of each List in its place.
func objects(docs []*node) (all []*node) {
	for _, doc := range docs {
		switch {
		case doc == nil:
		case doc.Kind == yamlfile.List:
			all = append(all, objects(doc.Items)...)
		case strings.HasSuffix(text(doc, "kind"), "List") && get(doc, "items") != nil:
			all = append(all, objects(items(doc, "items"))...)
		default:
			all = append(all, doc)
		}
	}
	return all
}
