package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// However lines are split into records, writes, rotations and restarts, each arrives once and in order.
func TestShipperDeliversEveryLineOnce(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var got, want strings.Builder
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/uid/log" {
				_, _ = io.Copy(&got, r.Body)
			}
		}))
		root := t.TempDir()
		dir := filepath.Join(root, "namespace_pod_uid", "container")
		must(t, os.MkdirAll(dir, 0o700))
		must(t, os.WriteFile(filepath.Join(dir, "0.log"), []byte("time stdout F before the reboot\n"), 0o600))
		shipper := newLogShipper(root, server.URL)

		for restart := 1; restart < 8; restart += random.IntN(2) {
			path := filepath.Join(dir, fmt.Sprintf("%d.log", restart))
			if _, err := os.Stat(path); err == nil {
				must(t, os.Rename(path, fmt.Sprint(path, ".", want.Len())))
			}
			file, err := os.Create(path)
			must(t, err)
			must(t, shipper.ship())
			line := fmt.Sprintf("line %d  with F and P in it", want.Len())
			pieces, piece := random.IntN(3), strings.Repeat("x", fullRecord)
			want.WriteString(strings.Repeat(piece, pieces) + line + "\n")
			records := strings.Repeat("time stderr P "+piece+"\n", pieces) + fmt.Sprintf("time stderr %c %s\n", "FP"[random.IntN(2)], line)
			cut := random.IntN(len(records))
			_, err = file.WriteString(records[:cut])
			must(t, err)
			must(t, shipper.ship())
			_, err = file.WriteString(records[cut:])
			must(t, err)
			must(t, file.Close())
		}
		must(t, os.RemoveAll(dir))
		must(t, shipper.ship())
		server.Close()
		if got.String() != want.String() || len(shipper.tails) > 0 {
			t.Fatalf("seed %d: %d files are still open; got %d bytes, want %d", seed, len(shipper.tails), got.Len(), want.Len())
		}
	}
}

func TestEndlessLineIsCut(t *testing.T) {
	records := strings.Repeat("time stdout P "+strings.Repeat("x", fullRecord)+"\n", 10) + "time stdout F \ntime stdout F next\n"
	if got := string(new(tail).decode([]byte(records))); got != strings.Repeat("x", longestLine)+"\nnext\n" {
		t.Errorf("got %d bytes", len(got))
	}
}
