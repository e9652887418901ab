package local

import (
	"context"
	"errors"
	"testing"

	"github.com/drainlab/drainlab/internal/cluster"
)

func TestHandlersMustFitInMemory(t *testing.T) {
	if err := holds(200, 7<<30); err != nil {
		t.Errorf("200 handlers in 7 GiB: %v", err)
	}
	if err := holds(200, 2<<30); !errors.Is(err, cluster.ErrTooLarge) {
		t.Errorf("200 handlers in 2 GiB: %v", err)
	}
	if _, err := New(Config{}).Open(context.Background(), cluster.Needs{Handlers: 1 << 30}); !errors.Is(err, cluster.ErrTooLarge) {
		t.Errorf("a billion handlers: %v", err)
	}
}
