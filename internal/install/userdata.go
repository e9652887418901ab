package install

import (
	"encoding/base64"
	"regexp"
	"strings"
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
	taint := func(key, value string) {
		if bare, effect, valueless := strings.Cut(key, ":"); valueless {
			key, value = bare, ":"+effect
		}
		value, effect, _ := strings.Cut(value, ":")
		g.taint(key, value, effect)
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

// decodeUserData gives unknown for what it cannot read, such as compressed data.
func decodeUserData(encoded string) string {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || strings.ContainsRune(string(decoded), 0) {
		return unknown
	}
	return string(decoded)
}
