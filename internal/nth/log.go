package nth

import (
	"regexp"
	"strings"
)

// These match the handler's text and JSON formats, and the Go runtime's own messages.
var (
	fatalLine = regexp.MustCompile(` (FTL|PNC) |"level":"(fatal|panic)"|^panic:|^fatal error:`)
	errorLine = regexp.MustCompile(` ERR |"level":"error"`)
)

// IsFatal reports that the handler logged the line as it died.
func IsFatal(line string) bool { return fatalLine.MatchString(line) }

// IsError reports that the line tells of an error. kubectl's drain writes its harmless warnings at that level too.
func IsError(line string) bool {
	return (IsFatal(line) || errorLine.MatchString(line)) && !strings.Contains(line, "WARNING: ")
}

// As main returns after SIGTERM it closes the monitors' channels, and the goroutines on them race with the exit. One that sends
// panics. One that receives takes an empty event for a cancellation, and looks for a node with no name.
// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/cmd/node-termination-handler.go#L187
const (
	Farewell         = "AWS Node Termination Handler is shutting down"
	ExitPanic        = "panic: send on closed channel"
	ExitCancellation = "Uncordoning the node due to a cancellation event"
	// UncordonError is the reason of the Kubernetes event that tells of that search.
	UncordonError = "UncordonError"
)
