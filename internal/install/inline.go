package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// Conceal returns the scenario with a stand-in for each text that may be secret. That is what runs, so no secret can reach a
// log or a history, and a saved run repeats exactly. Equal texts get equal stand-ins, in the checks too.
// The allowed variables, and the Helm values that are named like them, stay as they are.
func Conceal(original *scenario.Scenario, allowed ...string) *scenario.Scenario {
	var s scenario.Scenario
	text, _ := json.Marshal(original) // A scenario is plain data.
	_ = json.Unmarshal(text, &s)
	m := &masker{standIns: map[string]string{}, text: string(text), allowed: allowed}
	each(s.Handler.Values, m.setting)
	scenario.Walk(&s, func(u *scenario.UpgradeHandler) { each(u.Values, m.setting) })
	for _, object := range s.Handler.Manifests {
		m.object(object)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Handler.ConfigMaps)) {
		data := s.Handler.ConfigMaps[name]
		for _, key := range slices.Sorted(maps.Keys(data)) {
			data[key] = m.configured(key, data[key]).(string)
		}
	}
	scenario.Walk(&s, func(k *scenario.Karpenter) { m.karpenter(k.Resources) })
	scenario.Walk(&s, func(k *scenario.UpdateKarpenter) { m.karpenter(k.Resources) })
	for _, w := range s.Workloads {
		for _, key := range slices.Sorted(maps.Keys(w.Annotations)) {
			w.Annotations[key] = m.annotation(key, w.Annotations[key]).(string)
		}
	}
	if len(m.standIns) == 0 {
		return original
	}
	scenario.Walk(&s, m.pattern)
	s.Source = original.Source
	s.Source.Text = []byte(m.replace(string(s.Source.Text)))
	return &s
}

// masker holds the stand-ins of one scenario, whose whole text it has so as to make up none that is taken.
type masker struct {
	standIns map[string]string
	text     string
	allowed  []string
}

var isStandIn = regexp.MustCompile(`^(X-Concealed|` + concealed + `\d*)$`).MatchString

func (m *masker) standIn(secret string) string {
	if isStandIn(secret) || telling.MatchString(secret) {
		return secret
	}
	for n := len(m.standIns) + 1; m.standIns[secret] == ""; n += 1000 {
		if name := fmt.Sprintf("%s%03d", concealed, n); !strings.Contains(m.text, name) {
			m.standIns[secret] = name
		}
	}
	return m.standIns[secret]
}

// each rewrites the entries of a mapping or a list. In a list the key is "".
func each(value any, rewrite func(key string, value any) any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = rewrite("", value[i])
		}
	case scenario.Object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = rewrite(key, value[key])
		}
	}
	return value
}

// all conceals everything but the value's shape.
func (m *masker) all(_ string, value any) any {
	if text, ok := value.(string); ok {
		return m.standIn(text)
	}
	if _, ok := value.(float64); ok && hide(value) != value {
		return m.standIn(digText(value))
	}
	return each(value, m.all)
}

// setting takes a Helm value, or a variable or a flag that is named like one.
func (m *masker) setting(name string, value any) any {
	text, isText := value.(string)
	switch {
	case slices.ContainsFunc(m.allowed, func(allowed string) bool { return Fold(allowed) == Fold(name) }):
		return value
	case isText && shapes[Fold(name)] != nil:
		return m.words(text)
	case classOf(name) <= private || hasPrivatePart(name):
		return m.all(name, value)
	}
	return m.part(name, value)
}

// configured takes an entry of a ConfigMap, which is a setting or else a webhook's template.
func (m *masker) configured(key string, value any) any {
	if text, ok := value.(string); ok && !isChartKey(key) {
		return m.words(text)
	}
	return m.setting(key, value)
}

// part takes a part of a Kubernetes object, or of a Helm value that is known to be harmless but for such parts.
func (m *masker) part(key string, value any) any {
	text, isText := value.(string)
	switch {
	case key == "annotations":
		return each(value, m.annotation)
	case key == "httpHeaders", key == "dnsConfig":
		return m.all(key, value)
	case key == "env", key == "extraEnv":
		return each(value, func(_ string, entry any) any {
			name := digText(entry, "name")
			return each(entry, func(key string, value any) any {
				if key == "value" {
					return m.setting(name, value)
				}
				return value
			})
		})
	case key == "args", key == "command":
		return m.flags(value)
	case isText:
		return address.ReplaceAllStringFunc(text, m.standIn)
	}
	return each(value, m.part)
}

func (m *masker) flags(args any) any {
	flag := ""
	return each(args, func(_ string, arg any) any {
		text := digText(arg)
		name, value, joined := strings.Cut(text, "=")
		switch {
		case strings.HasPrefix(text, "-") && joined:
			return name + "=" + digText(m.setting(name, value))
		case strings.HasPrefix(text, "-"):
			flag = text
		case flag != "":
			return m.setting(flag, arg)
		}
		return m.part("", arg)
	})
}

// annotation keeps only those that Karpenter and Kubernetes act on.
func (m *masker) annotation(key string, value any) any {
	if domain, _, _ := strings.Cut(key, "/"); domain == "karpenter.sh" || domain == "controller.kubernetes.io" {
		return value
	}
	return m.all(key, value)
}

func (m *masker) object(object scenario.Object) {
	each(object, func(key string, value any) any {
		switch {
		case key == "data" && object["kind"] == "ConfigMap":
			return each(value, m.configured)
		case key == "data", key == "binaryData", key == "stringData":
			return m.all(key, value)
		}
		return m.part(key, value)
	})
}

// karpenter keeps what drainlab reads of a node class. The rest, such as user data, counts only by whether it changes.
func (m *masker) karpenter(objects []scenario.Object) {
	class := func(key string, value any) any {
		if slices.Contains([]string{"amiFamily", "amiSelector", "amiSelectorTerms", "tags", "metadataOptions", "kubelet"}, key) {
			return m.part(key, value)
		}
		return m.all(key, value)
	}
	for _, object := range objects {
		isPool := object["kind"] == "NodePool" || object["kind"] == "Provisioner"
		each(object, func(key string, value any) any {
			switch {
			case key == "status":
				return m.all(key, value)
			case key == "spec" && !isPool:
				return each(value, class)
			case key == "spec":
				provider, _ := dig(value, "provider")
				each(provider, class)
			}
			return m.part(key, value)
		})
	}
}

var (
	// wordOrCode matches, in a template, headers or annotations: an action, an escape, an address, or a word with the key or = that follows it.
	wordOrCode = regexp.MustCompile(`(?s)\{\{.*?\}\}|\\.|\w+://[^\s"'\\{]+|[\p{L}\d_][\p{L}\d_+/.@-]*("\s*:|=[^=,"]|=*)`)
	prose      = regexp.MustCompile(`^(\p{Lu}?\p{Ll}{0,13}|\d{1,4})\.?$`)
	secretKey  = regexp.MustCompile(`(?i)token|secret|key|pass|auth|sig|credential|cookie|session`)
)

// words conceals text that the handler parses and sends on, and that checks may look at. It keeps the syntax, the keys,
// and ordinary words unless their key suggests a secret.
func (m *masker) words(text string) string {
	var out strings.Builder
	secret := false
	for {
		at := wordOrCode.FindStringSubmatchIndex(text)
		if at == nil {
			return out.String() + text
		}
		word, end := text[at[0]:at[1]], at[1]
		isKey := at[2] >= 0 && strings.Trim(text[at[2]:at[3]], "=") != ""
		if isKey {
			word, end = text[at[0]:at[2]], at[2]
			secret = secretKey.MatchString(word)
		}
		switch {
		case strings.HasPrefix(word, "{{"):
			word = literals.ReplaceAllStringFunc(word, m.words)
		case !isKey && word[0] != '\\' && (secret || !prose.MatchString(word)):
			word = m.standIn(word)
		}
		out.WriteString(text[:at[0]] + word)
		text = text[end:]
	}
}

// pattern has a check ask for the stand-ins of the texts that it names, whole or in part.
func (m *masker) pattern(p *scenario.Pattern) {
	if p.Event != history.Webhook && p.Event != history.KubernetesEvent && p.Event != history.Log {
		return
	}
	follow := func(text string) string {
		return wordOrCode.ReplaceAllStringFunc(m.replace(text), func(word string) string {
			for _, secret := range slices.Sorted(maps.Keys(m.standIns)) {
				if len(word) >= 8 && !prose.MatchString(word) && strings.Contains(secret, word) {
					return m.standIns[secret]
				}
			}
			return word
		})
	}
	p.Contains = follow(p.Contains)
	for key, value := range p.Attrs {
		p.Attrs[key] = cmp.Or(m.standIns[value], follow(value))
	}
}

// replace puts the stand-ins into other text, where a secret is not just the start or the end of a longer word.
func (m *masker) replace(text string) string {
	for _, secret := range slices.SortedFunc(maps.Keys(m.standIns), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		if strings.Contains(text, secret) {
			whole := regexp.MustCompile(`(^|[^\w-]|\\[nt])` + regexp.QuoteMeta(secret) + `($|[^\w-])`)
			text = whole.ReplaceAllString(text, "${1}"+m.standIns[secret]+"${2}")
		}
	}
	return text
}
