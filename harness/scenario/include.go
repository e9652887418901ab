package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

func (r *reader) includeKarpenterFiles(s *Scenario) {
	if s.Karpenter == nil || s.Karpenter.Files == nil {
		return
	}
	section := s.Source.root.Get("karpenter")
	resources := slices.Clone(itemsAt(section, "resources"))
	r.eachFile(s, "karpenter", s.Karpenter.Files, func(objects []*yamlfile.Node) error {
		// A stranger's scenario could otherwise copy a kubeconfig or a Secret into the output folder, which people share.
		if objects = slices.DeleteFunc(objects, isForeign); len(objects) == 0 {
			return errors.New("it holds no NodePool, Provisioner or node class")
		}
		for _, object := range objects {
			resources, s.Karpenter.Resources = append(resources, object), append(s.Karpenter.Resources, object.Value().(Object))
		}
		return nil
	})
	s.Karpenter.Files = nil
	replaceResources(section, resources)
}

func replaceResources(section *yamlfile.Node, objects []*yamlfile.Node) {
	key := yamlfile.Node{Kind: yamlfile.Scalar, Text: "resources", File: section.File, Line: section.Line, Column: section.Column}
	list := key
	list.Kind, list.Text, list.Items = yamlfile.List, "", objects
	others := slices.DeleteFunc(slices.Clone(section.Fields), func(f yamlfile.Field) bool { return f.Key.Text == key.Text })
	section.Fields = slices.Concat(others, []yamlfile.Field{{Key: &key, Value: &list}})
}

// eachFile hands over the objects in each of the files that a section names.
func (r *reader) eachFile(s *Scenario, section string, names []string, take func([]*yamlfile.Node) error) {
	for i, name := range names {
		path := item(child(section, "files"), i)
		if r.isInvalid(path) {
			continue
		}
		at, _ := s.Source.root.Locate(path)
		if i >= MaxIncludedFiles {
			r.report(at, path, "%s names more than the limit of %d files", section, MaxIncludedFiles)
			break
		}
		objects, err := objectsIn(filepath.Dir(s.Source.File), name)
		if err == nil {
			err = take(objects)
		}
		if inside, ok := errors.AsType[Problems](err); ok {
			r.problems = append(r.problems, inside...)
			r.markInvalid(path)
		} else if err != nil {
			r.report(at, path, "cannot use %s: %v", name, err)
		}
	}
}
func objectsIn(folder, name string) ([]*yamlfile.Node, error) {
	if filepath.IsAbs(name) || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
		return nil, errors.New("name a .yaml, .yml or .json file, relative to the scenario")
	}
	path := filepath.Join(folder, name)
	info, err := os.Stat(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := yamlfile.Read(path, MaxFileBytes)
	if err != nil {
		return nil, err
	}
	return unlisted(file.Docs), nil
}

// unlisted puts the items of a List, as kubectl get prints it, in its place.
func unlisted(docs []*yamlfile.Node) (objects []*yamlfile.Node) {
	for _, doc := range docs {
		if list := doc.Get("items"); list != nil {
			objects = append(objects, list.Items...)
		} else {
			objects = append(objects, doc)
		}
	}
	return objects
}

// KarpenterKinds holds the API versions of each kind of Karpenter's that a scenario takes.
var KarpenterKinds = map[string][]string{
	"NodePool":        {"karpenter.sh/v1", "karpenter.sh/v1beta1"},
	"Provisioner":     {"karpenter.sh/v1alpha5"},
	"EC2NodeClass":    {"karpenter.k8s.aws/v1", "karpenter.k8s.aws/v1beta1"},
	"NodeClass":       {"eks.amazonaws.com/v1"},
	"AWSNodeTemplate": {"karpenter.k8s.aws/v1alpha1"},
}

var poolKinds = []string{"NodePool", "Provisioner"}

// isForeign keeps an object in which only the kind or only the apiVersion is misspelt, for a later message.
func isForeign(object *yamlfile.Node) bool {
	kind, apiVersion := object.Get("kind"), object.Get("apiVersion")
	knownKind := kind != nil && KarpenterKinds[kind.Text] != nil
	return !knownKind && (apiVersion == nil || !strings.HasPrefix(apiVersion.Text, "karpenter."))
}

// poolName gives the name of a NodePool or a Provisioner.
func poolName(object Object) (name string, isPool bool) {
	kind, _ := object["kind"].(string)
	metadata, _ := object["metadata"].(Object)
	name, _ = metadata["name"].(string)
	return name, slices.Contains(poolKinds, kind)
}

// HasPool reports that one of Karpenter's pools has the name. k may be nil.
func (k *Karpenter) HasPool(name string) bool {
	return k != nil && slices.ContainsFunc(k.Resources, func(object Object) bool {
		own, isPool := poolName(object)
		return isPool && own == name
	})
}
