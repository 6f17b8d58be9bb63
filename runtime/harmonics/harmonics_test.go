package harmonics

import (
	"fmt"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"beacon/runtime/protocol"
)

func TestCircularMean(t *testing.T) {
	for _, c := range []struct {
		phases          []float64
		mean, coherence float64
	}{
		{[]float64{0.25}, 0.25, 1},
		{[]float64{0.75, 0.75}, 0.75, 1},
		{[]float64{0, 1}, 0, 1},
		{[]float64{0.95, 0.05}, 0, 0.951057},
		{[]float64{0.9, 0.04}, 0.97, 0.904827},
		{[]float64{0.98, 0.06}, 0.02, 0.968583},
		{[]float64{0, 0.25}, 0.125, 0.707107},
	} {
		if mean, coherence := circularMean(c.phases); mean != c.mean || coherence != c.coherence {
			t.Errorf("%v: got %v and %v, want %v and %v", c.phases, mean, coherence, c.mean, c.coherence)
		}
	}
}

func TestMeasure(t *testing.T) {
	plain := func(at protocol.Time) Beat { return NewBeat(at, 0, false) }
	phased := func(at protocol.Time, phase float64) Beat { return NewBeat(at, phase, true) }
	for name, c := range map[string]struct {
		beats []Beat
		want  protocol.Rhythm
	}{
		"all too old":       {[]Beat{plain(99)}, protocol.Rhythm{}},
		"one pulse":         {[]Beat{phased(5, 0.5), phased(100, 1)}, protocol.Rhythm{Samples: 1, Phase: new(0.0), Coherence: new(1.0)}},
		"a pause":           {[]Beat{plain(100), plain(110), plain(9000), plain(9012)}, protocol.Rhythm{Samples: 4, CadenceMS: new(12.0)}},
		"two intervals":     {[]Beat{plain(100), plain(110), plain(125)}, protocol.Rhythm{Samples: 3, CadenceMS: new(12.5)}},
		"a clock set back":  {[]Beat{plain(200), plain(150)}, protocol.Rhythm{Samples: 2, CadenceMS: new(0.0)}},
		"opposite phases":   {[]Beat{phased(100, 0.1), phased(101, 0.6)}, protocol.Rhythm{Samples: 2, CadenceMS: new(1.0), Coherence: new(0.0)}},
		"one phase missing": {[]Beat{phased(100, 0.42), plain(101)}, protocol.Rhythm{Samples: 2, CadenceMS: new(1.0), Phase: new(0.42), Coherence: new(1.0)}},
	} {
		if got := Measure("", c.beats, 100); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func rhythm(handle string, cadence, phase float64) protocol.Rhythm {
	return protocol.Rhythm{Handle: handle, CadenceMS: &cadence, Phase: &phase}
}

func TestGroups(t *testing.T) {
	var got [][]string
	for _, group := range Groups([]protocol.Rhythm{
		rhythm("before", 1000, 0.97), rhythm("after", 1050, 0.03), rhythm("on", 950, 0),
		rhythm("slower", 1200, 0), rhythm("opposite", 1000, 0.5),
		rhythm("edge-a", 90, 0.7), rhythm("edge-b", 100, 0.8), rhythm("edge-c", 100, 0.9),
		{Handle: "no-phase", CadenceMS: new(1000.0)}, {Handle: "one-pulse", Phase: new(0.0)},
	}) {
		got = append(got, group.Handles)
	}
	if want := [][]string{{"after", "before", "on"}, {"edge-a", "edge-b"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGroupsAreInHarmonyAndLeaveNoPairOut(t *testing.T) {
	agree := func(a, b protocol.Rhythm) bool {
		apart := math.Abs(*a.Phase - *b.Phase)
		return min(apart, 1-apart) <= 0.1001 && min(*a.CadenceMS, *b.CadenceMS) >= 0.89999*max(*a.CadenceMS, *b.CadenceMS)
	}
	rapid.Check(t, func(t *rapid.T) {
		var rhythms []protocol.Rhythm
		for i := range rapid.IntRange(0, 40).Draw(t, "beacons") {
			rhythms = append(rhythms, rhythm(fmt.Sprint(i), float64(rapid.IntRange(80, 130).Draw(t, "cadence")), float64(rapid.IntRange(0, 99).Draw(t, "phase"))/100))
		}
		groupOf := map[string]int{}
		for i, group := range Groups(rhythms) {
			for _, handle := range group.Handles {
				if groupOf[handle] != 0 {
					t.Fatalf("%s is in two groups", handle)
				}
				groupOf[handle] = i + 1
			}
		}
		for i, a := range rhythms {
			for _, b := range rhythms[:i] {
				if group := groupOf[a.Handle]; group == groupOf[b.Handle] && agree(a, b) != (group != 0) {
					t.Fatalf("%s and %s are both in group %d", a.Handle, b.Handle, group)
				}
			}
		}
	})
}
