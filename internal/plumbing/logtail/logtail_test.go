package logtail

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// However the log is split into writes, the line that explains a death is kept and the quote stays short.
func TestTailKeepsTheCause(t *testing.T) {
	noise := strings.Repeat("level=ERROR msg=earlier\n", 500)
	for log, want := range map[string]string{
		noise + "etcd: no space left\n":                                       "earlier\netcd: no space left",
		noise + "panic: boom\n" + noise:                                       "ends:\npanic: boom\n",
		noise + `{"level":"panic","error":"full"}` + "\npanic: WAL\n" + noise: `"full"}` + "\npanic: WAL",
		noise + strings.Repeat("x", 3*tailBytes) + " cause\n":                 "x cause",
	} {
		for seed := range uint64(8) {
			random := rand.New(rand.NewPCG(seed, 0))
			var kept Tail
			for rest := []byte(log); len(rest) > 0; {
				n, _ := kept.Write(rest[:min(len(rest), 1+random.IntN(500<<seed))])
				rest = rest[n:]
			}
			if got := kept.Quote(); !strings.Contains(got, want) || len(kept.text) > tailBytes {
				t.Fatalf("seed %d: want %q in %q", seed, want, got)
			}
		}
	}
}
