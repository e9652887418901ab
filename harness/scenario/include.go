package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// includeKarpenterFiles moves the objects in Karpenter.Files to Resources, both in the scenario and in
// its nodes, so that a problem with one of them points into its own file.
func (r *reader) includeKarpenterFiles(s *Scenario) {
	if s.Karpenter == nil || s.Karpenter.Files == nil {
		return
	}
	section := s.Source.root.Get("karpenter")
	resources := &yamlfile.Node{Kind: yamlfile.List, File: section.File, Line: section.Line, Column: section.Column}
	if written := section.Get("resources"); written != nil {
		resources.Items = slices.Clone(written.Items)
	}
	for i, name := range s.Karpenter.Files {
		path := item("karpenter.files", i)
		if r.isInvalid(path) {
			continue
		}
		at, _ := s.Source.root.Locate(path)
		if i >= MaxIncludedFiles {
			r.report(at, path, "karpenter names more than the limit of %d files", MaxIncludedFiles)
			break
		}
		objects, err := karpenterObjects(filepath.Dir(s.Source.File), name)
		if inside, ok := errors.AsType[Problems](err); ok {
			r.problems = append(r.problems, inside...)
			r.markInvalid(path)
		} else if err != nil {
			r.report(at, path, "cannot use %s: %v", name, err)
		}
		for _, object := range objects {
			resources.Items = append(resources.Items, object)
			s.Karpenter.Resources = append(s.Karpenter.Resources, object.Value().(Object))
		}
	}
	s.Karpenter.Files = nil
	others := slices.DeleteFunc(slices.Clone(section.Fields), func(f yamlfile.Field) bool { return f.Key.Text == "resources" })
	key := *resources
	key.Kind, key.Text, key.Items = yamlfile.Scalar, "resources", nil
	section.Fields = slices.Concat(others, []yamlfile.Field{{Key: &key, Value: resources}})
}

// karpenterObjects takes nothing else from the file. A stranger's scenario could otherwise copy a
// kubeconfig or a Secret into the output folder, which people share.
func karpenterObjects(folder, name string) ([]*yamlfile.Node, error) {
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
	var objects []*yamlfile.Node
	for _, doc := range file.Docs {
		if list := doc.Get("items"); list != nil { // as kubectl get prints them
			objects = append(objects, list.Items...)
		} else {
			objects = append(objects, doc)
		}
	}
	if objects = slices.DeleteFunc(objects, isForeign); len(objects) == 0 {
		return nil, errors.New("it holds no NodePool, Provisioner or node class")
	}
	return objects, nil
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
