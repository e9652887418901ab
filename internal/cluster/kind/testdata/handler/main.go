// Command handler stands in for the handler: it logs, serves its uptime file as metrics, and can crash.
package main

import (
	"fmt"
	"net/http"
	"os"
)

func main() {
	fmt.Println("hello")
	if os.Getenv("CRASH") != "" {
		fmt.Fprint(os.Stderr, "last words")
		os.Exit(3)
	}
	http.HandleFunc("/metrics", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "/uptime") })
	panic(http.ListenAndServe(":"+os.Getenv("PROMETHEUS_SERVER_PORT"), nil))
}
