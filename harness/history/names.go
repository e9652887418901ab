package history

import (
	"cmp"
	"regexp"
	"strings"
)

// Machine matches an instance's id, or a node's name in the cluster, as the handler logs them.
var Machine = regexp.MustCompile(`\b(ip(?:-\d+){4}|i-[0-9a-f]{8,17})\b(?:\.ec2\.internal|\.[a-z0-9-]+\.compute\.internal)?`)

// Names maps instances' ids and nodes' host names to the scenario's names for them.
type Names map[string]string

// Learn takes the names that an event gives a node.
func (n Names) Learn(e *Event) {
	switch e.Kind {
	case InstanceLaunched:
		n[e.Value] = e.Node
	case NodeJoined:
		host, _, _ := strings.Cut(e.Name, ".")
		n[host] = e.Node
	}
}

// Of gives the scenario's name for something that Machine has matched, or nothing.
func (n Names) Of(machine string) string {
	host, _, _ := strings.Cut(machine, ".")
	return n[host]
}

// Shorten writes a log line with the scenario's names, so that a node has one name wherever it is shown.
func (n Names) Shorten(line string) string {
	return Machine.ReplaceAllStringFunc(line, func(machine string) string { return cmp.Or(n.Of(machine), machine) })
}
