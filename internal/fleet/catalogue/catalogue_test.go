package catalogue

import (
	"fmt"
	"testing"
)

// The figures are from https://karpenter.sh/docs/reference/instance-types/
func TestTypesFollowFromTheirNames(t *testing.T) {
	for name, want := range map[string]string{
		"t3.medium": "amd64 2 4096 0", "t4g.nano": "arm64 2 512 0", "c7a.medium": "amd64 1 2048 0", "m8g.12xlarge": "arm64 48 196608 0",
		"m7i-flex.large": "amd64 2 8192 0", "r7i.metal-24xl": "amd64 96 786432 0", "g5.12xlarge": "amd64 48 196608 4", "g5g.xlarge": "arm64 4 8192 1",
	} {
		if kind, ok := Find(name); !ok || fmt.Sprint(kind.Arch, " ", kind.CPUs, kind.memoryMiB, kind.GPUs) != want {
			t.Errorf("%s is %+v, want %s", name, kind, want)
		}
	}
	for _, name := range []string{"m5", "m5.larg", "m55.large", "q5.large", "M5.large", "m5.0xlarge", "m5.nano"} {
		if _, ok := Find(name); ok {
			t.Errorf("%s is taken for a type", name)
		}
	}
}
