package install

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// cluster is an install, or some nodes that have none, with the units that go with it.
type cluster struct {
	home *unit
	// release counts among the releases of home. It is -1 if there is no handler.
	release int
	units   []*unit
}

// clusters gives each install the units that lie nearest to it. Nodes that no install takes are a cluster of their own.
func (repo *repository) clusters(survey *reading) (all []*cluster) {
	count := map[*unit]int{}
	for _, found := range survey.releases {
		all = append(all, &cluster{home: found.unit, release: count[found.unit]})
		count[found.unit]++
	}
	unclaimed := func(u *unit) bool { return len(repo.takers(u, all)) == 0 }
	var bare []*cluster
	for _, k := range survey.karpenters {
		if unclaimed(k.unit) && !slices.ContainsFunc(bare, func(c *cluster) bool { return c.home == k.unit }) {
			bare = append(bare, &cluster{home: k.unit, release: -1})
		}
	}
	all = append(all, bare...)
	for _, u := range repo.units {
		if survey.withNodes[u] && unclaimed(u) {
			all = append(all, &cluster{home: u, release: -1})
		}
	}
	for _, u := range repo.units {
		for _, c := range repo.takers(u, all) {
			c.units = append(c.units, u)
		}
	}
	return all
}

func (repo *repository) takers(u *unit, all []*cluster) []*cluster {
	if own := slices.DeleteFunc(slices.Clone(all), func(c *cluster) bool { return c.home != u }); len(own) > 0 {
		return own
	}
	if u == repo.named {
		return all
	}
	fitting := slices.DeleteFunc(slices.Clone(all), func(c *cluster) bool { return c.home != repo.named && apart(u.path, c.home.path) })
	return nearest(fitting, u, func(c *cluster) *unit { return c.home })
}

// nearest keeps the candidates whose units are of the same stage as one, then share most folders with it, and then most words.
func nearest[T any](candidates []T, to *unit, unitOf func(T) *unit) (kept []T) {
	var best []int
	for _, candidate := range candidates {
		other := unitOf(candidate)
		a, b := strings.Split(to.path, string(filepath.Separator)), strings.Split(other.path, string(filepath.Separator))
		score := []int{len(common(stages(to.path), stages(other.path))), sharedStart(a, b), len(common(wordsOf(filepath.Dir(to.path)), wordsOf(filepath.Dir(other.path))))}
		if other == to {
			score[0] = math.MaxInt
		}
		if order := slices.Compare(score, best); order > 0 {
			best, kept = score, []T{candidate}
		} else if order == 0 {
			kept = append(kept, candidate)
		}
	}
	return kept
}

func sharedStart(a, b []string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func common(a, b []string) []string {
	return slices.DeleteFunc(a, func(word string) bool { return !slices.Contains(b, word) })
}

func wordsOf(path string) []string {
	found := strings.FieldsFunc(strings.ToLower(path), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(found)
	return slices.Compact(found)
}

var (
	stageNames = map[string]string{
		"dev": "dev", "development": "dev", "qa": "qa", "uat": "uat", "sandbox": "sandbox", "preprod": "preprod",
		"stage": "staging", "staging": "staging", "stg": "staging", "prod": "prod", "production": "prod", "prd": "prod",
	}
	// sideBySide names the folders in which each subfolder is for another cluster.
	sideBySide = []string{"clusters", "overlays", "environments", "envs", "stages", "regions", "accounts", "examples"}
)

func stages(path string) (found []string) {
	for _, word := range wordsOf(path) {
		if stage := stageNames[word]; stage != "" {
			found = append(found, stage)
		}
	}
	return found
}

// apart reports that two paths are plainly for different clusters, as clusters/a and clusters/b are, or dev and prod.
func apart(first, second string) bool {
	a, b := strings.Split(first, string(filepath.Separator)), strings.Split(second, string(filepath.Separator))
	n := sharedStart(a, b)
	shared := func(part string) bool {
		return slices.Contains([]string{"base", "common", "default", "shared", "all"}, part)
	}
	if n > 0 && n < min(len(a), len(b))-1 && slices.Contains(sideBySide, a[n-1]) && !shared(a[n]) && !shared(b[n]) {
		return true
	}
	own, others := stages(filepath.Join(a[n:]...)), stages(filepath.Join(b[n:]...))
	return own != nil && others != nil && len(common(own, others)) == 0
}
