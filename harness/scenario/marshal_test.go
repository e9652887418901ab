package scenario

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// placeless is the scenario without what says where it was read from.
func placeless(s Scenario) Scenario {
	s.Source = Source{}
	for i := range s.Steps {
		if s.Steps[i].Line = 0; s.Steps[i].Await != nil {
			s.Steps[i].Await.Line = 0
		}
	}
	for i := range s.Expect {
		s.Expect[i].Line = 0
	}
	return s
}

func checkRoundTrip(t *testing.T, s *Scenario) {
	t.Helper()
	text := string(Marshal(s))
	equal(t, "read back from\n"+text, placeless(*mustParse(t, text)), placeless(*s))
}

func TestMarshalKeepsEverything(t *testing.T) { checkRoundTrip(t, mustLoad(t, everythingFile)) }

func TestMarshalIsShort(t *testing.T) {
	s := Default[Scenario]()
	s.Version, s.Name = FormatVersion, "built"
	s.Handler.Values = Object{"replicas": 2, "args": []string{"yes", "1.10"}}
	group := Default[NodeGroup]()
	group.Name, group.Count, group.TerminateHook = "spot", 0, new(Default[Hook]())
	s.NodeGroups = []NodeGroup{group}
	s.Steps = []Step{{Wait: new(90 * time.Second)}}
	s.Expect = []Check{{Drained: &Latency{Nodes: Nodes{Group: "spot"}, Within: 1500 * time.Millisecond}}}
	equal(t, "text", string(Marshal(&s)), `version: 1
name: built
handler: {values: {args: ["yes", "1.10"], replicas: 2}}
nodeGroups:
  - name: spot
    count: 0
    terminateHook: {}
steps:
  - wait: 90s
expect:
  - drained: {group: spot, within: 1.5s}
`)
}

// The scenarios here obey every tag, but their names refer to nothing, so they are decoded and not validated.
func TestMarshalRoundTripsRandomScenarios(t *testing.T) {
	for seed := range uint64(300) {
		var want, got Scenario
		filler{rand.New(rand.NewPCG(seed, 0))}.fill(reflect.ValueOf(&want).Elem(), field{})
		text := Marshal(&want)
		file, err := yamlfile.Parse("s.yaml", text, MaxFileBytes)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		var r reader
		if r.decode(file.Docs[0], reflect.ValueOf(&got).Elem(), field{}, ""); r.problems != nil {
			t.Fatalf("seed %d: %v", seed, r.problems)
		}
		if !reflect.DeepEqual(placeless(got), want) {
			t.Fatalf("seed %d: wrote\n%s\nand read back\n%s", seed, text, Marshal(&got))
		}
	}
}

// filler sets values at random, within their tags.
type filler struct{ *rand.Rand }

var awkwardWords = strings.Split(`a|web|yes|No|null|~|1.10|007|0x1f|1e3|-|- |: |:|#| #|,|[|]|{|}|"|'|\|<<|*a|&a|!|%|@|?|>|---|...| |é|😀|`+"\n|\r\n|\t|\x00|\u0085|\u2028|\ufeff", "|")

func (r filler) text() string {
	var text string
	for range 1 + r.IntN(3) {
		text += awkwardWords[r.IntN(len(awkwardWords))]
	}
	return text
}

func (r filler) value(depth int) any {
	choices := []func() any{
		func() any { return nil },
		func() any { return r.IntN(2) == 0 },
		func() any { return r.NormFloat64() * 1e6 },
		func() any { return r.text() },
		func() any { return "" },
		func() any { return []any{} },
		func() any { return Object{} },
		func() any { return []any{r.value(depth + 1), r.value(depth + 1)} },
		func() any { return Object{r.text(): r.value(depth + 1), r.text(): r.value(depth + 1)} },
	}
	return choices[r.IntN(len(choices)-min(2, depth/2))]()
}

func (r filler) fill(v reflect.Value, f field) {
	switch t := v.Type(); {
	case t == objectType:
		v.Set(reflect.ValueOf(Object{r.text(): r.value(0), r.text(): r.value(0)}))
	case t == amountType:
		v.SetString(fmt.Sprint(r.IntN(101), []string{"", "%"}[r.IntN(2)]))
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		r.fill(v.Elem(), f)
	case t.Kind() == reflect.Struct:
		r.fillStruct(v)
	case t.Kind() == reflect.Slice:
		length := max(1, f.leastEntries()) + r.IntN(3)
		v.Set(reflect.MakeSlice(t, length, length))
		for _, entry := range v.Seq2() {
			r.fill(entry, field{enum: f.enum})
		}
	case t.Kind() == reflect.Map:
		value := reflect.New(t.Elem()).Elem()
		r.fill(value, field{})
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(reflect.ValueOf(r.text()), value)
	case len(f.enum) > 0:
		v.SetString(f.enum[r.IntN(len(f.enum))])
	case t.Kind() == reflect.String:
		v.SetString(r.text())
	case t.Kind() == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case t.Kind() == reflect.Float64:
		v.SetFloat(r.NormFloat64())
	default:
		v.SetInt(r.number(t, f))
	}
}

func (r filler) number(t reflect.Type, f field) int64 {
	number := r.Int64N(4) * r.Int64N(40)
	if t.Kind() != reflect.Int {
		number *= int64([]time.Duration{1, time.Microsecond, 250 * time.Millisecond, time.Second, time.Minute, time.Hour}[r.IntN(6)])
	}
	if f.min != "" {
		number = max(number, f.parseTag(f.min).Int())
	}
	if f.max != "" {
		number = min(number, f.parseTag(f.max).Int())
	}
	return number
}

func (r filler) fillStruct(v reflect.Value) {
	setDefaults(v)
	wanted := map[string]bool{}
	for _, f := range fieldsOf(v.Type()) {
		wanted[f.key] = f.required || r.IntN(2) == 0
	}
	choices := exactlyOneOf(v.Type())
	for i, chosen := 0, r.IntN(max(1, len(choices))); i < len(choices); i++ {
		wanted[choices[i]] = i == chosen
	}
	for _, f := range fieldsOf(v.Type()) {
		if wanted[f.key] {
			r.fill(v.FieldByIndex(f.index), f)
		}
	}
}
