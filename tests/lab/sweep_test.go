package lab_test

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestASweepHasARowForEachRunThatCanBeRunAgain(t *testing.T) {
	t.Parallel()
	r := must(t, "sweep --shape chain,random --size 30 --hop-limit 1,3 --repeats 3 --count 2")
	rows, entries, seeds := r.rows("sweep.csv"), map[string]bool{}, map[string]bool{}
	for i, run := range rows {
		entries[run["entry"]], seeds[run["seed"]] = true, true
		if run["seed"] != rows[i%3]["seed"] || run["reconciled"] != "true" {
			t.Errorf("row %d is %v", i, run)
		}
	}
	if len(rows) != 12 || len(entries) != 3 || len(seeds) != 3 {
		t.Fatalf("%d runs have the entries %v and the seeds %v", len(rows), entries, seeds)
	}
	last := rows[11]
	again := must(t, fmt.Sprintf("run --shape random --size 30 --hop-limit 3 --count 2 --seed %s --entry %s", last["seed"], last["entry"])).summary()
	if again.Coverage != last.number("coverage") || again.MeanHops != last.number("mean_hops") || float64(again.Edges) != last.number("edges") {
		t.Errorf("%v came out as %+v", last, again)
	}
	for _, name := range []string{"coverage", "mean_hops", "latency_p50_ms", "latency_p99_ms", "relays_per_delivery", "deliveries_per_s"} {
		var svg struct {
			Lines []struct{} `xml:"polyline"`
		}
		if check(t, xml.Unmarshal([]byte(r.file(name+".svg")), &svg)); len(svg.Lines) != 2 || last[name] == "" {
			t.Errorf("%s.svg has %d lines", name, len(svg.Lines))
		}
	}
	if chart := r.file("coverage.svg"); !strings.Contains(chart, ">beacons 30; fan-out budget 256; 1 in flight<") || strings.Contains(chart, ">2</text>") {
		t.Errorf("the chart should state what was fixed, and mark only the hop limits that were run:\n%s", chart)
	}
	if !regexp.MustCompile(`(?m)^chain .* hop limit\s*$`).MatchString(r.Stdout) {
		t.Errorf("the table does not say what cut the chain short:\n%s", r.Stdout)
	}
	if page := r.file("report.html"); strings.Count(page, "<svg") != 6 || !strings.Contains(page, "% to ") {
		t.Error("the report lacks charts, or their spread")
	}
}

func TestARunsFiguresAreFilesOfTheirOwn(t *testing.T) {
	t.Parallel()
	r := must(t, "run --count 2 --file", save(t, "own.csv", "source,target\na<b,c&d\nc&d,e\n"))
	for name, want := range map[string]string{"graph": "a<b", "hops": "Hops", "latency": "p99", "reach": "reached", "latency_course": "Pulse"} {
		var svg struct {
			Texts []string `xml:"text"`
			Inner []string `xml:"g>text"`
		}
		if check(t, xml.Unmarshal([]byte(r.file(name+".svg")), &svg)); !slices.Contains(append(svg.Texts, svg.Inner...), want) {
			t.Errorf("%s.svg lacks %q: %q", name, want, svg)
		}
	}
}
