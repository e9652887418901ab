// Package clock holds the one wait that a context can cut short.
package clock

import (
	"context"
	"time"
)

// Sleep lets the time pass, or returns why ctx ended first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
