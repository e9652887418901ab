// Command workload is the process in every workload's pod on kind. Package cluster describes its behaviour.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/drainlab/drainlab/internal/cluster/kind/internal/guest/protocol"
)

// readySocket exists while the process is ready. It is abstract, so it needs no writable folder and
// does not outlive the process.
var readySocket = "@ready-" + os.Getenv("POD_UID")

func main() {
	switch args := os.Args[1:]; {
	case len(args) == 0:
		run()
	case len(args) == 2 && args[0] == "sleep":
		time.Sleep(duration(args[1]))
	case len(args) == 1 && args[0] == "ready":
		if _, err := net.Dial("unix", readySocket); err != nil {
			log.Fatal("not ready")
		}
	default:
		log.Fatal("usage: workload [sleep DURATION | ready]")
	}
}

func run() {
	startup, shutdown := duration(os.Getenv("STARTUP")), duration(os.Getenv("SHUTDOWN"))
	// The handler stays installed, so that a second SIGTERM changes nothing.
	terminated, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	report("started")
	time.AfterFunc(startup, beReady)

	var finished, stopped <-chan time.Time
	code := 0
	if runTime := duration(os.Getenv("RUN_TIME")); runTime > 0 {
		finished, code = time.After(runTime), 143
	}
	for signalled, running := terminated.Done(), true; running; {
		select {
		case <-signalled:
			signalled, stopped = nil, time.After(shutdown)
			report("sigterm")
		case <-finished:
			report("finished")
			running, code = false, 0
		case <-stopped:
			running = false
		}
	}
	report("exited")
	os.Exit(code)
}

func beReady() {
	listener, err := net.Listen("unix", readySocket)
	for err == nil {
		var probe net.Conn
		if probe, err = listener.Accept(); err == nil {
			err = probe.Close()
		}
	}
	log.Fatal(err)
}

func duration(text string) time.Duration {
	switch text {
	case "":
		return 0
	case "never":
		return 365 * 24 * time.Hour
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		log.Fatal(err)
	}
	return d
}

// report returns once drainlab has recorded the event, so that it precedes whatever the API server shows next.
func report(event string) {
	url := fmt.Sprintf("%s/%s/%s", os.Getenv(protocol.ReportEnv), os.Getenv("POD_UID"), event)
	for protocol.Post(url, nil) != nil {
		time.Sleep(50 * time.Millisecond)
	}
}
