package suite

import (
	"errors"
	"fmt"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth/build"
)

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

func inputErrorf(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

// IsBadInput reports that an error from this package is the fault of what the user gave, and not of the harness.
func IsBadInput(err error) bool {
	return is[inputError](err) || is[scenario.Problems](err) || is[*build.InputError](err)
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
