package audit

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/harness/handler"
	"github.com/drainlab/drainlab/harness/install"
	"github.com/drainlab/drainlab/harness/scenario"
)

// subject is an install, rendered, with the fleet and the runs that test it.
type subject struct {
	*install.Install
	build *handler.Build
	mode  scenario.Mode

	rendered *handler.Install
	settings map[string]string
	pod      corev1.PodSpec
	replicas int

	groups []*group
	// home is where a queue-mode handler runs, if it chooses its nodes and finds some.
	home   *group
	trials []*trial
}

// prepare does all that can fail on bad input.
func prepare(found *install.Install, build *handler.Build) (*subject, error) {
	s := &subject{Install: found, build: build, mode: found.Mode()}
	var err error
	if s.rendered, err = handler.Render(build, s.base("render"), s.mode); err != nil {
		return nil, s.relocate(err)
	}
	s.settings = s.rendered.Settings()
	objects := s.rendered.Objects(handler.Endpoints{})
	switch workload := objects[len(objects)-1].(type) {
	case *appsv1.DaemonSet:
		s.pod = workload.Spec.Template.Spec
	case *appsv1.Deployment:
		if s.pod, s.replicas = workload.Spec.Template.Spec, 1; workload.Spec.Replicas != nil {
			s.replicas = int(*workload.Spec.Replicas)
		}
	}
	s.assumeSurroundings()
	if err := s.planFleet(); err != nil {
		return nil, err
	}
	return s, s.planTrials()
}

// base is a scenario with the install in it and nothing else.
func (s *subject) base(name string) *scenario.Scenario {
	base := scenario.Default[scenario.Scenario]()
	base.Version, base.Name, base.Handler.Mode = scenario.FormatVersion, name, []scenario.Mode{s.mode}
	s.Apply(&base.Handler)
	return &base
}

var scenarioPath = regexp.MustCompile(`^handler\.(?:values\.([^:\[]+)|manifests\[(\d+)\])?[^:]*: `)

// relocate points problems with a generated scenario at the user's own files.
func (s *subject) relocate(err error) error {
	problems, ok := errors.AsType[scenario.Problems](err)
	if !ok {
		return err
	}
	var moved scenario.Problems
	for _, p := range problems {
		at := s.At
		if match := scenarioPath.FindStringSubmatch(p.Message); match != nil {
			p.Message = strings.TrimPrefix(p.Message, match[0])
			if index, err := strconv.Atoi(match[2]); err == nil {
				at = s.LocateManifest(index)
			} else if match[1] != "" {
				at = s.Locate(match[1])
			}
		}
		moved = append(moved, at.Problem("%s", p.Message))
	}
	return moved.Err()
}

func (s *subject) on(variable string) bool { return s.settings[variable] == "true" }

func (s *subject) seconds(variable string) time.Duration {
	seconds, _ := strconv.ParseInt(s.settings[variable], 10, 32)
	return time.Duration(seconds) * time.Second
}

// spelt gives the name of a Helm value as this install would write it, and the place for it.
func (s *subject) spelt(key string) (name string, at install.Place) {
	setting, given := s.Setting(key)
	if given || s.Manifests == nil {
		return setting.Name, setting.At
	}
	for variable := range s.settings {
		if install.Fold(variable) == install.Fold(key) {
			return variable, setting.At
		}
	}
	return key, setting.At
}

func (s *subject) assume(format string, args ...any) {
	s.Assumptions = append(s.Assumptions, fmt.Sprintf(format, args...))
}

// assumeSurroundings tells of what the harness supplies or leaves out.
func (s *subject) assumeSurroundings() {
	if s.Pin.String() == "" {
		s.assume("The files pin no version.")
	}
	if account, _ := s.Values["serviceAccount"].(scenario.Object); account["create"] == false {
		s.assume("The service account %s exists.", s.pod.ServiceAccountName)
	}
	if s.settings["WEBHOOK_URL"] != "" {
		s.assume("Webhooks go to drainlab's own sink; your address, headers and message text are not used.")
	}
	if s.mode == scenario.QueueMode {
		s.assume("The queue, the region and the credentials are drainlab's, so IAM roles and queue policies are not tested.")
	}
	for _, dropped := range s.rendered.Dropped {
		switch kind, _, _ := strings.Cut(dropped, " "); kind {
		case "ServiceMonitor", "PodMonitor":
			s.assume("The CRD for %s is installed.", dropped)
		case "PodSecurityPolicy":
			s.assume("%s is left out: Kubernetes removed that kind in 1.25.", dropped)
		}
	}
}
