package scenario

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// schemaValidator returns what an editor would say of a file.
func schemaValidator(t *testing.T) func(text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("scenario.json", document); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("scenario.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		file, err := yamlfile.Parse("s.yaml", []byte(text), MaxFileBytes)
		if err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(file.Docs[0].Value())
	}
}

func TestSchemaAcceptsGoodFiles(t *testing.T) {
	validate := schemaValidator(t)
	// Editors read YAML 1.2, where off is text.
	texts := []string{string(bytes.Replace(mustLoad(t, everythingFile).Source.Text, []byte(": off"), []byte(`: "off"`), 1))}
	for _, sections := range goodSections {
		texts = append(texts, worldWith(sections))
	}
	for _, text := range texts {
		if err := validate(text); err != nil {
			t.Errorf("%v\nin\n%s", err, text)
		}
	}
}

func TestSchemaRefusesBadFiles(t *testing.T) {
	validate := schemaValidator(t)
	for _, c := range badFiles() {
		if c.schemaKnows && validate(c.text) == nil {
			t.Errorf("accepted %s", c.sections)
		}
	}
}
