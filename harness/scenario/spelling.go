package scenario

import (
	"regexp"
	"strings"
)

// syntax is a form that some text must have.
type syntax struct {
	matches func(string) bool
	rule    string
}

func matching(pattern string, longest int) func(string) bool {
	whole := regexp.MustCompile(`^(` + pattern + `)$`)
	return func(text string) bool { return len(text) <= longest && whole.MatchString(text) }
}

const (
	longestStem = 52
	dnsPattern  = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`
	wordPattern = `[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?`
	wordRule    = "up to 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end"
)

var (
	dnsLabel     = syntax{matching(dnsPattern, 63), "a name is up to 63 lower-case letters, digits and dashes, with no dash at either end"}
	dnsSubdomain = syntax{matching(dnsPattern+`(\.`+dnsPattern+`)*`, 253), "a name is lower-case letters, digits, dashes and dots"}
	// stem leaves room in a label's 63 characters for a node's number or a controller's hash.
	stem       = syntax{matching(dnsPattern, longestStem), "a name is up to 52 lower-case letters, digits and dashes, with no dash at either end"}
	word       = syntax{matching(wordPattern, 63), "write " + wordRule}
	labelKey   = syntax{isQualified, "a key is an optional domain and slash, then " + wordRule}
	configKey  = syntax{matching(`[-._a-zA-Z0-9]*[-_a-zA-Z0-9]`, 253), "a key is letters, digits, dashes, dots and underscores"}
	quantity   = syntax{matching(`\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?`, 32), "write a quantity such as 2, 500m or 1Gi"}
	instanceID = syntax{matching(`i-([0-9a-f]{8}|[0-9a-f]{17})`, 19), "an instance id is i- and 8 or 17 hexadecimal digits"}
	release    = syntax{matching(`v?(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}(-[0-9A-Za-z.-]+)?`, 64), "write a release such as v1.26.0"}
)

func isQualified(key string) bool {
	if domain, name, ok := strings.Cut(key, "/"); ok {
		return dnsSubdomain.matches(domain) && word.matches(name)
	}
	return word.matches(key)
}

func (v *validator) spelling(path, text string, want syntax) {
	if text != "" && !want.matches(text) {
		v.fail(path, "%q is not allowed here: %s", text, want.rule)
	}
}

// key is spelling for a mapping's key, which the reader lets be empty.
func (v *validator) key(path, key string, want syntax) {
	if key == "" {
		v.fail(path, "a key must not be empty")
	}
	v.spelling(child(path, key), key, want)
}

func (v *validator) labels(path string, labels map[string]string) {
	for key, value := range labels {
		v.key(path, key, labelKey)
		v.spelling(child(path, key), value, word)
	}
}
