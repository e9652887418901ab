package suite

import (
	"context"
	"errors"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster/local"
	"github.com/drainlab/drainlab/internal/engine"
	"github.com/drainlab/drainlab/internal/engine/worker"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/internal/timeskip"
	"github.com/drainlab/drainlab/internal/timeskip/overlay"
)

// whyRealTime says what keeps a config's runs from skipping idle time, before any build is tried. It is nil if nothing does.
func whyRealTime(config Config) error {
	switch {
	case config.Cluster == Kind:
		return errors.New("kind's kubelets and containers keep the machine's time")
	case config.RealTime:
		return errors.New("--real-time asks for it")
	case !overlay.In(config.Executable):
		return errors.New("this drainlab was built without the overlay; `make build` adds it")
	}
	return timeskip.Supported()
}

// buildPrograms builds the handler for the local cluster, and so decides which clock runs have.
func (l *Lab) buildPrograms(ctx context.Context) (err error) {
	both := func(program func(*build.Build, context.Context) (string, error)) (err error) {
		if l.programs.Handler, err = program(l.build, ctx); err == nil && l.config.From.Handler != "" {
			l.programs.Earlier, err = program(l.earlier, ctx)
		}
		return err
	}
	if whyRealTime(l.config) == nil {
		if err = both((*build.Build).SkippingProgram); !errors.Is(err, overlay.ErrUnfit) {
			l.skipping = err == nil
			return err
		}
		l.config.Progress.Note("Running in real time, because the handler is built with " + err.Error())
	}
	return both((*build.Build).Program)
}

func (l *Lab) clock() string {
	l.starting.Lock()
	defer l.starting.Unlock()
	if l.skipping {
		return history.SkippingClock
	}
	return history.RealClock
}

// play makes the run on the lab's clock.
func (l *Lab) play(ctx context.Context, spec engine.Spec, outcome *Outcome) ([]history.Event, error) {
	if !l.skipping {
		return engine.Run(ctx, spec)
	}
	release, err := l.provider.(*local.Provider).Admit(ctx, spec.Needs())
	if err != nil {
		return nil, err
	}
	defer release()
	return worker.Run(ctx, spec, l.programs, func(busy timeskip.Role) {
		if busy == timeskip.Handler {
			l.config.Progress.Note(outcome.Result.Title() + ": the handler is spinning or stuck, so this run goes on in real time")
		}
	})
}
