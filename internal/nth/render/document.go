package render

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	sigsyaml "sigs.k8s.io/yaml"
)

// document is one object as the chart or the manifests gave it: not yet trusted.
type document struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        struct {
		Name string `json:"name"`
	} `json:"metadata"`

	json []byte
	// path is where in the scenario it came from.
	path string
}

func (d document) String() string { return d.Kind + " " + d.Metadata.Name }

// parseDocuments reads YAML as Helm and kubectl do, so that a value means here what it would mean there.
func parseDocuments(text, path string) ([]document, error) {
	var documents []document
	reader := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		part, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		data, err := sigsyaml.YAMLToJSON(part)
		if err != nil {
			return nil, err
		}
		if string(data) == "null" {
			continue
		}
		parsed, err := newDocument(data, path)
		if err != nil {
			return nil, err
		}
		documents = append(documents, parsed)
	}
}

func newDocument(data []byte, path string) (document, error) {
	d := document{json: data, path: path}
	if err := json.Unmarshal(data, &d); err != nil {
		return d, err
	}
	if d.Kind == "" || d.APIVersion == "" {
		return d, errors.New("an object needs an apiVersion and a kind")
	}
	return d, nil
}

func (r *renderer) readManifests() []document {
	if len(r.scenario.Handler.Values) > 0 {
		r.problem(valuesPath, "values do nothing beside manifests, which take the chart's place")
	}
	var documents []document
	for i, manifest := range r.scenario.Handler.Manifests {
		path := fmt.Sprintf("%s[%d]", manifestsPath, i)
		var parsed document
		data, err := json.Marshal(manifest)
		if err == nil {
			parsed, err = newDocument(data, path)
		}
		if err != nil {
			r.problem(path, "%v", err)
			continue
		}
		documents = append(documents, parsed)
	}
	return documents
}

// decode fills a typed object, and reports what the API server would refuse to read.
func (r *renderer) decode(d document, object metav1.Object) bool {
	if err := json.Unmarshal(d.json, object); err != nil {
		r.problem(r.locate(d, err.Error()), "Kubernetes would refuse %s: %v", d, err)
		return false
	}
	return true
}
