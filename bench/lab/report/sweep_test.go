package report

import (
	"slices"
	"strings"
	"testing"

	"beacon/bench/lab"
	"beacon/bench/lab/topology"
)

func surveyOf(runs, repeats int, settings lab.Settings) *lab.Survey {
	settings.HopLimit, settings.FanoutBudget, settings.InFlight = new(8), new(256), 1
	return &lab.Survey{Repeats: repeats, Runs: slices.Repeat([]lab.Summary{{Settings: settings, BeaconCount: 20}}, runs)}
}

func TestASweepThatStoppedClaimsNoRepeatThatItLacks(t *testing.T) {
	for runs, want := range map[int]string{2: "2 repeats", 10: "5 repeats", 7: "5 repeats, but 2 for the last"} {
		p := sweepPage(surveyOf(runs, 5, lab.Settings{Shape: &topology.Shape{Name: "ring"}}))
		if chart := string(p.Charts[0].File()); p.Tables[0].Title != "Means of "+want || !strings.Contains(p.Setting, want) || !strings.Contains(chart, want+")") {
			t.Errorf("after %d runs it says %q and %q, not %q", runs, p.Tables[0].Title, p.Setting, want)
		}
	}
}

func TestAFigureStatesItsShapesParameters(t *testing.T) {
	survey := surveyOf(1, 1, lab.Settings{Shape: &topology.Shape{Name: "small-world", Degree: new(6), Rewire: new(0.25)}, Directed: true})
	const want = "directed, degree 6, rewire 0.25"
	if title, chart := Title(&survey.Runs[0]), string(sweepPage(survey).Charts[0].File()); !strings.Contains(title, want) || !strings.Contains(chart, want) {
		t.Errorf("%q is not in both %q and\n%.600s", want, title, chart)
	}
}
