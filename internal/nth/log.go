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

// ExitPanic ends a handler that polls just as it returns after SIGTERM, since main closes the monitors' channels.
// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/cmd/node-termination-handler.go#L187
const ExitPanic = "panic: send on closed channel"
