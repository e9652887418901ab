package yamlfile

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	helm "sigs.k8s.io/yaml"
)

// FuzzParse asks that any text gives either problems that point into it, or values that Format writes so
// that both Helm and Parse read them back.
func FuzzParse(f *testing.F) {
	for _, text := range helmSamples {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := Parse("f.yaml", text, mebibyte)
		if err != nil {
			problems, _ := errors.AsType[Problems](err)
			lines := 1 + bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r"))
			if len(problems) == 0 || problems[0].Line < 1 || problems[len(problems)-1].Line > lines {
				t.Fatalf("%q gives %v", text, err)
			}
			return
		}
		// Format follows YAML on merge keys, where Value follows Helm.
		if len(file.Docs) == 0 || len(file.Docs[0].Fields) == 0 || bytes.Contains(file.Text, []byte("<<")) {
			return
		}
		formatted := string(Format(file.Docs[0]))
		if !reflect.DeepEqual(mustParse(t, formatted).Docs[0].Value(), file.Docs[0].Value()) {
			t.Errorf("Format changed %q to %q", text, formatted)
		}
		if _, err := helm.YAMLToJSON(text); err == nil {
			agreeWithHelm(t, formatted)
		}
	})
}
