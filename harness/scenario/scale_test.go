package scenario

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkParseLongLists shows whether time grows in step with the file. In each section's entry, # is its number.
func BenchmarkParseLongLists(b *testing.B) {
	const groups, workloads = "nodeGroups: {name: g#x}", "workloads: {name: w#}"
	for _, c := range []struct {
		name     string
		valid    bool
		sections []string
	}{
		{"nodes", true, []string{groups, "steps: spotInterruption: {node: g#x-0}", "expect: drained: {node: g#x-0}"}},
		{"workloads", true, []string{groups, workloads, "expect: happens: {event: evicted, node: g#x-0}"}},
		{"hosting", true, []string{groups, workloads, "steps: cordon: {hosting: w#}"}},
		{"stepEvents", true, []string{"steps: wait: 1s", "expect: happens: {event: stepBegan, name: wait}"}},
		{"picks", true, []string{groups, "steps: cordon: {node: g#x-0, as: p#}", "expect: happens: {event: picked, name: p#}"}},
		{"launches", true, []string{groups, "expect: happens: {event: instanceLaunched, name: g#x}"}},
		{"knownDefects", true, []string{"expect: {id: c#, never: {event: killed}}", "knownDefects: {check: c#, why: x}"}},
		{"unknownNodes", false, []string{groups, "expect: drained: {node: h#x-0}"}},
		{"unknownWorkloads", false, []string{workloads, "expect: notEvicted: {workload: v#}"}},
		{"unknownKeys", false, []string{"workloads: {name: w#, replica: 1}"}},
	} {
		for _, entries := range []int{50, 500, 5000} {
			var text strings.Builder
			text.WriteString("version: 1\nname: long\n")
			for _, section := range c.sections {
				key, entry, _ := strings.Cut(section, ": ")
				text.WriteString(key + ":\n")
				for i := range entries {
					text.WriteString("- " + strings.ReplaceAll(entry, "#", fmt.Sprint(i)) + "\n")
				}
			}
			b.Run(fmt.Sprint(c.name, "/", entries), func(b *testing.B) {
				for b.Loop() {
					if _, err := Parse("s.yaml", []byte(text.String())); (err == nil) != c.valid {
						b.Fatalf("got %.300v", err)
					}
				}
			})
		}
	}
}
