package install

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// leastStartup allows for the pull and the start that no manifest tells of. A pod that was ready at once would hide an outage.
const leastStartup = 15 * time.Second

// readApplications takes every workload but the handler's own.
func (r *reading) readApplications(assume []string) {
	docs := slices.DeleteFunc(slices.Clone(r.docs), func(doc *node) bool { return handlerContainer(doc) != nil })
	shipped, problems := scenario.ReadManifests(docs)
	r.Shipped, r.problems = shipped, append(r.problems, problems...)
	for _, doc := range docs {
		read := slices.ContainsFunc(r.Applications, func(a scenario.Application) bool { return a.File == doc.File.Name && a.Line == doc.Line })
		if !read && get(doc, "spec", "template", "spec", "containers") != nil && get(doc, "metadata", "ownerReferences") == nil {
			r.assume("%s %s is left out: drainlab does not run that kind's controller.", text(doc, "kind"), text(doc, "metadata", "name"))
		}
	}
	for i := range r.Applications {
		if a := &r.Applications[i]; a.Startup < leastStartup {
			a.Startup = leastStartup
			a.Assumed = append(a.Assumed, fmt.Sprintf("a new pod takes %s to be ready (NAME.startup)", leastStartup))
		}
	}
	for _, statement := range assume {
		r.state(statement)
	}
}

// state applies one --assume.
func (r *reading) state(statement string) {
	at := Place{File: "--assume"}
	path, value, _ := strings.Cut(statement, "=")
	name, key, _ := strings.Cut(path, ".")
	var names []string
	for _, a := range r.Applications {
		names = append(names, a.Name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		r.problem(at, "the files hold no application %q%s", name, suggest.Hint(name, names))
		return
	}
	a := &r.Applications[i]
	times := map[string]*time.Duration{"startup": &a.Startup, "preStop": &a.PreStop, "shutdown": (*time.Duration)(&a.Shutdown)}
	if a.Service != nil {
		times["lag"] = &a.Service.Lag
	}
	length, err := time.ParseDuration(value)
	switch {
	case times[key] == nil:
		r.problem(at, "write %s.KEY=DURATION, where KEY is one of %s", name, words.List(slices.Sorted(maps.Keys(times))))
	case key == "shutdown" && value == "never":
		a.Shutdown = scenario.Never
	case err != nil || length < 0 || length > time.Hour || key == "lag" && length == 0:
		r.problem(at, "%s takes a duration of up to an hour, such as 20s", path)
	default:
		*times[key] = length
	}
	if key != "lag" {
		a.Assumed = slices.DeleteFunc(a.Assumed, func(text string) bool { return strings.Contains(text, key) })
	}
}
