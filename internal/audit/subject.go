package audit

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/lint"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/render"
)

// subject is an install, rendered, with the fleet and the runs that test it.
type subject struct {
	*lint.Rendered
	bench   *bench
	lab     *suite.Lab
	pinNote string
	// without is the same with no handler, if that was asked for.
	without  *subject
	settings nth.Settings
	pod      corev1.PodSpec
	replicas int

	groups []*group
	// home is where a queue-mode handler runs, if it chooses its nodes and finds some.
	home   *group
	trials []*trial

	applications []*application
	// batches are the runs of the applications.
	batches []*batch
}

// prepare does all that can fail on bad input.
func (b *bench) prepare(ctx context.Context, found *install.Install) (*subject, error) {
	lab, note, err := b.open(ctx, found.Pin)
	if err != nil {
		return nil, err
	}
	s := &subject{Rendered: &lint.Rendered{Install: found, Build: lab.Build(), Mode: found.Mode()}, bench: b, lab: lab, pinNote: note}
	if s.Mode != scenario.None {
		if err := s.render(); err != nil {
			return nil, err
		}
	}
	if found.Patch != nil {
		patched, err := found.Patch(func(values scenario.Object, release, namespace string) (map[string]string, error) {
			return render.Template(lab.Build(), values, release, namespace)
		})
		if err != nil {
			return nil, err
		} else if patched != nil {
			patched.Findings = append(patched.Findings, s.Ignored(nil)...)
			return b.prepare(ctx, patched)
		}
	}
	if s.Mode != scenario.None {
		s.assumeSurroundings()
	}
	if err := s.planFleet(); err != nil {
		return nil, err
	}
	return s, s.plan()
}

func (s *subject) plan() error {
	if err := s.planApplications(); err != nil {
		return err
	}
	return s.planTrials()
}

func (s *subject) render() (err error) {
	if s.Output, err = render.Render(s.Build, s.base("render", s.Mode), s.Mode); err != nil {
		return s.relocate(err)
	}
	s.settings = nth.ParseSettings(s.Output.Settings())
	objects := s.Output.Objects(render.Endpoints{})
	switch workload := objects[len(objects)-1].(type) {
	case *appsv1.DaemonSet:
		s.pod = workload.Spec.Template.Spec
	case *appsv1.Deployment:
		s.pod, s.replicas = workload.Spec.Template.Spec, int(ptr.Deref(workload.Spec.Replicas, 1))
	}
	return nil
}

// withoutHandler gives a subject with the same rows as this one.
func (s *subject) withoutHandler() (*subject, error) {
	bare := &subject{Rendered: &lint.Rendered{Install: s.WithoutHandler(), Build: s.Build, Mode: scenario.None}, bench: s.bench, lab: s.lab}
	for _, g := range s.groups {
		bare.groups = append(bare.groups, &group{Group: g.Group, madeUp: g.madeUp})
	}
	if err := bare.planFleet(); err != nil {
		return nil, err
	}
	return bare, bare.plan()
}

// base is a scenario with the install in it and nothing else.
func (s *subject) base(name string, mode scenario.Mode) *scenario.Scenario {
	base := scenario.Default[scenario.Scenario]()
	base.Version, base.Name, base.Handler.Mode = scenario.FormatVersion, name, []scenario.Mode{mode}
	if mode != scenario.None {
		s.Apply(&base.Handler)
	}
	return &base
}

// relocate points problems with a generated scenario at the user's own files.
func (s *subject) relocate(err error) error {
	problems, ok := errors.AsType[scenario.Problems](err)
	if !ok {
		return err
	}
	var moved scenario.Problems
	for _, p := range problems {
		at, index := s.At, 0
		if rest, ok := strings.CutPrefix(p.Path, "handler.values."); ok {
			key, _, _ := strings.Cut(rest, "[")
			at = s.Locate(key)
		} else if _, err := fmt.Sscanf(p.Path, "handler.manifests[%d]", &index); err == nil {
			at = s.LocateManifest(index)
		}
		moved = append(moved, at.Problem("%s", p.Message))
	}
	return moved.Err()
}

func (s *subject) assume(format string, args ...any) {
	s.Assumptions = append(s.Assumptions, fmt.Sprintf(format, args...))
}

// assumeSurroundings tells of what the harness supplies or leaves out.
func (s *subject) assumeSurroundings() {
	if s.Pin.String() == "" && s.Pin.Folder == "" {
		s.assume("The files pin no version.")
	}
	if account, _ := s.Values["serviceAccount"].(scenario.Object); account["create"] == false {
		s.assume("The service account %s exists.", s.pod.ServiceAccountName)
	}
	if s.settings.Webhook {
		s.assume("Webhooks go to drainlab's own sink; your address, headers and message text are not used.")
	}
	if s.Mode == scenario.QueueMode {
		s.assume("The queue, the region and the credentials are drainlab's, so IAM roles and queue policies are not tested.")
	}
	for _, dropped := range s.Output.DroppedObjects {
		switch dropped.Kind {
		case "ServiceMonitor", "PodMonitor":
			s.assume("The CRD for %s %s is installed.", dropped.Kind, dropped.Name)
		case "PodSecurityPolicy":
			s.assume("%s %s is left out: Kubernetes removed that kind in 1.25.", dropped.Kind, dropped.Name)
		}
	}
}
