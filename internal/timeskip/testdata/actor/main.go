// Command actor does one thing on a clock, and prints how much time was skipped meanwhile.
package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/drainlab/drainlab/internal/timeskip"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func child(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	must(timeskip.Start(cmd, timeskip.ControlPlane))
	return cmd
}

func work(d time.Duration) {
	for began := timeskip.RealNow(); timeskip.RealNow()-began < d; {
	}
}

func main() {
	switch os.Args[1] {
	case "sleep":
		// Two processes, so that each has timers between the other's.
		child("tick")
		for range 60 {
			began := time.Now()
			fmt.Println(offsetChange(func() { time.Sleep(time.Second) }), time.Since(began))
		}
	case "call":
		// A timer is always near, so any moment that is taken for idle shows.
		child("tick")
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		child("answer", listener.Addr().String())
		conn := must(listener.Accept())
		for range 500 {
			time.Sleep(30 * time.Millisecond)
			fmt.Println(offsetChange(func() {
				must(conn.Write([]byte{1}))
				must(conn.Read([]byte{0}))
			}))
		}
	case "stop":
		timeskip.Stop()
		work(10 * time.Millisecond)
		fmt.Println(offsetChange(func() { time.Sleep(200 * time.Millisecond) }))
	case "wait for a spinner":
		child("spin")
		time.Sleep(time.Hour)
	case "wait for a stopped one":
		stopped := child("tick")
		time.Sleep(time.Second)
		must(0, stopped.Process.Signal(syscall.SIGSTOP))
		time.Sleep(time.Hour)
	case "answer":
		conn := must(net.Dial("tcp", os.Args[2]))
		for letter := []byte{0}; ; must(conn.Write(letter)) {
			must(conn.Read(letter))
			work(300 * time.Microsecond)
		}
	case "tick":
		for range time.Tick(70 * time.Millisecond) {
		}
	case "spin":
		work(time.Hour)
	}
}

// offsetChange reads the page itself, which no delay between two readings of clocks can blur.
func offsetChange(do func()) time.Duration {
	page := must(os.Open(os.Getenv("DRAINLAB_CLOCK")))
	defer page.Close()
	read := func() (offset time.Duration) {
		must(0, binary.Read(io.NewSectionReader(page, 0, 8), binary.NativeEndian, &offset))
		return offset
	}
	before := read()
	do()
	return read() - before
}
