package scenario

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/suggest"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// The JSON Schema uses these patterns too.
var (
	// At most nine digits fit every int32 that Kubernetes has. A leading zero would be octal to some readers.
	wholeSyntax    = regexp.MustCompile(`^(0|[1-9][0-9]{0,8})$`)
	amountSyntax   = regexp.MustCompile(`^(0|[1-9][0-9]{0,8}|(100|[1-9]?[0-9])%)$`)
	durationSyntax = regexp.MustCompile(`^(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|ms|s|m|h))+)$`)
)

// neverText is how a file writes the Shutdown Never.
const neverText = "never"

// setScalar sets v from a single value, and checks it against the field's tags.
func setScalar(n *yamlfile.Node, v reflect.Value, f field) error {
	switch v.Kind() {
	case reflect.String:
		v.SetString(n.Text)
		return checkText(n.Text, v.Type(), f)
	case reflect.Bool, reflect.Float64:
		value := reflect.ValueOf(n.Value())
		if value.Kind() != v.Kind() {
			return wrongScalar(n, f, describeType(v.Type()))
		}
		v.Set(value)
		return nil
	}
	if v.Type() == shutdownType && n.Text == neverText {
		v.SetInt(int64(Never))
		return nil
	}
	number, err := parseNumber(n, v.Type(), f)
	if err != nil {
		return err
	}
	if err := checkRange(number, f); err != nil {
		return err
	}
	v.SetInt(number)
	return nil
}

func checkText(text string, t reflect.Type, f field) error {
	switch {
	case text == "" && f.blankOK:
	case text == "":
		return fmt.Errorf("%s must not be empty", f.key)
	case len(f.enum) > 0 && !slices.Contains(f.enum, text):
		return fmt.Errorf("%s cannot be %q%s", f.key, text, suggest.Hint(text, f.enum))
	case t == amountType && !amountSyntax.MatchString(text):
		return fmt.Errorf("%s takes a count, or a percentage up to 100%%, not %q", f.key, text)
	}
	return nil
}

// parseNumber reads a whole number or a duration.
func parseNumber(n *yamlfile.Node, t reflect.Type, f field) (int64, error) {
	_, bare := strconv.ParseFloat(n.Text, 64)
	switch {
	case strings.HasPrefix(n.Text, "-"):
		return 0, fmt.Errorf("%s must not be negative", f.key)
	case t.Kind() == reflect.Int:
		digits := strings.TrimSuffix(n.Text, ".0")
		if n.Quoted || !wholeSyntax.MatchString(digits) {
			return 0, wrongScalar(n, f, "a whole number of at most nine digits")
		}
		return strconv.ParseInt(digits, 10, 64)
	case bare == nil && n.Text != "0":
		return 0, fmt.Errorf("%s needs a unit: write %ss for seconds", f.key, n.Text)
	}
	duration, err := time.ParseDuration(n.Text)
	if err != nil || !durationSyntax.MatchString(n.Text) {
		return 0, fmt.Errorf("%s takes %s, not %q; write 500ms, 30s, 2m or 1h", f.key, describeType(t), n.Text)
	}
	if duration > MaxDuration {
		return 0, fmt.Errorf("%s is longer than the limit of %s", f.key, formatDuration(MaxDuration))
	}
	return int64(duration), nil
}

func wrongScalar(n *yamlfile.Node, f field, want string) error {
	if n.Quoted {
		return fmt.Errorf("%s takes %s, without quotes, not %q", f.key, want, n.Text)
	}
	return fmt.Errorf("%s takes %s, not %q", f.key, want, n.Text)
}

func checkRange(number int64, f field) error {
	switch {
	case f.min != "" && number < f.parseTag(f.min).Int():
		if f.hint != "" {
			return fmt.Errorf("%s must be at least %s; %s", f.key, f.min, f.hint)
		}
		return fmt.Errorf("%s must be at least %s", f.key, f.min)
	case f.max != "" && number > f.parseTag(f.max).Int():
		return fmt.Errorf("%s must be at most %s", f.key, f.max)
	}
	return nil
}

// describeType names a scalar type for messages and the reference page.
func describeType(t reflect.Type) string {
	switch {
	case t == durationType:
		return "a duration"
	case t == shutdownType:
		return "a duration or never"
	case t == amountType:
		return "a count or a percentage"
	case t.Kind() == reflect.Int:
		return "a whole number"
	case t.Kind() == reflect.Float64:
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	}
	return "text"
}

// formatDuration writes 90s and 15m, where Duration.String gives 1m30s and 15m0s.
func formatDuration(d time.Duration) string {
	switch {
	case d >= time.Hour && d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d > 2*time.Minute && d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d%time.Second == 0:
		return fmt.Sprintf("%ds", d/time.Second)
	}
	return d.String()
}
