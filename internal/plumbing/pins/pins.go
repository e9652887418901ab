//go:build pins

// Package pins is never built. It keeps a requirement that go mod tidy would otherwise drop.
package pins

// Kubernetes requires this module at the unpublished v0.0.0; without our own requirement `go list -m all` fails.
import _ "k8s.io/sample-apiserver/pkg/apis/wardle"
