package install

import (
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

var (
	// The kubelet's flags, whether bootstrap.sh or nodeadm passes them on.
	labelsFlag = regexp.MustCompile(`--node-labels[= ]+\\?["']?([^\s"'\\]+)`)
	taintsFlag = regexp.MustCompile(`--register-with-taints[= ]+\\?["']?([^\s"'\\]+)`)
	// variableFlags matches flags that a script works out as it runs.
	variableFlags = regexp.MustCompile(`--kubelet-extra-args[= ]+["']?\$`)
	comment       = regexp.MustCompile(`(?m)^\s*#.*$`)
	shutdownGrace = regexp.MustCompile(`(?i)shutdown-?grace-?period["']?\s*[:=]\s*["']?(\w+)`)
	// Bottlerocket's settings are TOML.
	tomlTable = regexp.MustCompile(`(?m)^\s*\[settings\.kubernetes\.node-(labels|taints)\]\s*\n((?:[^\[\n].*\n?|\n)*)`)
	tomlPair  = regexp.MustCompile(`(?m)^\s*["']?([^\s"'=]+)["']?\s*=\s*\[?\s*["']([^"']*)["']`)
	joins     = regexp.MustCompile(`(?i)kube|eks|nodeadm|k3s|rke`)
)

// readUserData takes the labels and taints that the kubelet registers with, and nothing else.
func (g *Group) readUserData(userData string) {
	if userData == unknown {
		// A managed group's own labels are enough to go by.
		g.LabelsUnknown = g.LabelsUnknown || !g.managed()
		return
	}
	g.windows = g.windows || strings.Contains(userData, "<powershell>")
	g.foreign = !g.managed() && userData != "" && !joins.MatchString(userData)
	userData = comment.ReplaceAllString(userData, "")
	if grace := shutdownGrace.FindStringSubmatch(userData); grace != nil {
		g.Abrupt = strings.Trim(grace[1], "0s") == ""
	} else if strings.Contains(userData, "bootstrap.sh") || strings.Contains(userData, "[settings.") {
		g.Abrupt = true
	}
	g.LabelsUnknown = g.LabelsUnknown || variableFlags.MatchString(userData) && !labelsFlag.MatchString(userData)
	each := func(flag *regexp.Regexp, take func(key, value string)) {
		for _, match := range flag.FindAllStringSubmatch(userData, -1) {
			for pair := range strings.SplitSeq(match[1], ",") {
				key, value, _ := strings.Cut(pair, "=")
				take(key, value)
			}
		}
	}
	taint := func(key, value string) { g.taintText(strings.TrimSuffix(key+"="+value, "=")) }
	if strings.Contains(userData, "registerWithTaints") {
		entries := nodeadmTaints(userData)
		g.LabelsUnknown = g.LabelsUnknown || entries == nil
		for _, entry := range entries {
			g.taint(text(entry, "key"), text(entry, "value"), text(entry, "effect"))
		}
	}
	each(labelsFlag, g.label)
	each(taintsFlag, taint)
	for _, table := range tomlTable.FindAllStringSubmatch(userData, -1) {
		for _, pair := range tomlPair.FindAllStringSubmatch(table[2], -1) {
			if table[1] == "labels" {
				g.label(pair[1], pair[2])
			} else {
				taint(pair[1], pair[2])
			}
		}
	}
}

// mimePart matches what divides user data into parts, and a part's headers from its body.
var mimePart = regexp.MustCompile(`(?mi)^(--.*|(content|mime)-[\w-]+:.*)$`)

// nodeadmTaints finds the taints in the kubelet's configuration of a NodeConfig.
func nodeadmTaints(userData string) (taints []*node) {
	for _, part := range mimePart.Split(userData, -1) {
		if file, err := yamlfile.Parse("", []byte(part), len(part)); err == nil {
			for _, doc := range file.Docs {
				taints = append(taints, items(doc, "spec", "kubelet", "config", "registerWithTaints")...)
			}
		}
	}
	return taints
}

// decodeUserData gives unknown for what it cannot read, such as compressed data.
func decodeUserData(encoded string) string {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || strings.ContainsRune(string(decoded), 0) {
		return unknown
	}
	return string(decoded)
}
