package local_test

import (
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// standInEnv makes the test binary act as the handler's pod. Its value is what the process does.
const standInEnv = "STAND_IN"

func TestMain(m *testing.M) {
	if act := os.Getenv(standInEnv); act != "" {
		standIn(act)
	}
	os.Exit(m.Run())
}

// standIn tells what it finds and calls nobody.
func standIn(act string) {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	if act == "crash" {
		os.Exit(3)
	}
	fmt.Printf("env=%q\n", slices.Sorted(slices.Values(os.Environ())))
	const account = "var/run/secrets/kubernetes.io/serviceaccount/"
	for name, path := range map[string]string{
		"token": account + "token", "ca": account + "ca.crt",
		"uptime": os.Getenv("UPTIME_FROM_FILE"), "template": os.Getenv("WEBHOOK_TEMPLATE_FILE"),
	} {
		if text, err := os.ReadFile(path); err == nil {
			fmt.Printf("%s=%q\n", name, text)
		}
	}
	fmt.Printf("home=%q\n", os.Getenv("HOME"))
	fmt.Fprintln(os.Stderr, "long="+strings.Repeat("x", 1<<20))
	fmt.Println("serving")
	go func() {
		check(http.ListenAndServe("127.0.0.1:"+os.Getenv("PROMETHEUS_SERVER_PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "page at ", r.URL.Path)
		})))
	}()
	<-terminated
	fmt.Print("terminated")
	if act == "hang" {
		time.Sleep(time.Hour)
	}
	os.Exit(0)
}
