package controlplane

import (
	"context"
	"fmt"
)

// Seed is a ReplicaSet and its pods, to be written straight to etcd. The child reads it from standard input.
type Seed struct {
	Namespace  string
	ReplicaSet Stored
	Pods       []Stored
}

// Stored is an object as the API server keeps it.
type Stored struct {
	Name  string
	Value []byte
}

// Seed returns once the controllers know of every object. Calls must not overlap, and none may follow a failure.
func (p *Process) Seed(ctx context.Context, seed Seed) error {
	answered := make(chan error, 1)
	go func() {
		err := p.seeds.Encode(seed)
		if err == nil {
			err = p.answers.Decode(&struct{}{})
		}
		answered <- err
	}()
	select {
	case err := <-answered:
		if err != nil {
			return fmt.Errorf("the control plane did not answer: %w", err)
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
