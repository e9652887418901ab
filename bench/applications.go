package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const application = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  replicas: %d
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      terminationGracePeriodSeconds: %d
      containers: [{name: main, lifecycle: {preStop: {sleep: {seconds: %d}}}}]
---
{apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {selector: {app: NAME}}}
`

const budget = `---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: NAME}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: NAME}}}}
`

// checkOf times drainlab check on the default install and so many applications, drawn from 48 shapes.
func checkOf(applications int) func(*bench) (figure, error) {
	return func(b *bench) (figure, error) {
		random := rand.New(rand.NewPCG(1, 0))
		var manifests strings.Builder
		for i := range applications {
			text := fmt.Sprintf(application, 1+random.IntN(4), 30+30*random.IntN(2), 1+7*random.IntN(3))
			if random.IntN(4) > 0 {
				text += budget
			}
			manifests.WriteString(strings.ReplaceAll(text, "NAME", fmt.Sprint("app-", i)))
		}
		dir, err := b.janitor.TempDir("applications-")
		if err != nil {
			return figure{}, err
		}
		values, file := filepath.Join(dir, "values.yaml"), filepath.Join(dir, "applications.yaml")
		if err := errors.Join(os.WriteFile(values, []byte("cordonOnly: false\n"), 0o600), os.WriteFile(file, []byte(manifests.String()), 0o600)); err != nil {
			return figure{}, err
		}
		p, err := b.play("check", values, file)
		return figure{p.took, fmt.Sprintf("%d applications in %s", applications, p.cost())}, err
	}
}
