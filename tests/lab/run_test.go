package lab_test

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beacon/bench/lab"
	"beacon/tests/node"
)

func TestCoverageAndHopsEqualABreadthFirstSearch(t *testing.T) {
	t.Parallel()
	n := node.Start(t, "--profile", "swarm", "--limit", "beacons_per_entity=16", "--invite", "a-long-enough-invitation")
	for _, shape := range []string{
		"chain --size 20", "chain --size 20 --entry 15 --directed", "ring --size 30 --hop-limit 5", "ring --size 7 --directed",
		"star --size 40", "star --size 40 --entry 7", "star --size 18 --entry 7 --hop-limit 0", "tree --size 60 --branching 17 --entry 59",
		"grid --size 50 --columns 6 --entry 20 --hop-limit 4", "mesh --size 25", "random --size 60 --degree 2 --seed 3",
		"random --size 40 --probability 0.4 --directed", "small-world --size 60 --hop-limit 3", "scale-free --size 120 --attach 3 --entry 119 --hop-limit 2",
	} {
		r := must(t, "run --count 3 --in-flight 2 --invite a-long-enough-invitation --shape "+shape, "--url", n.URL)
		s := r.summary()
		distances, beacons := r.search(s.Settings.Entry)
		want, histogram := map[string]int{}, map[int]int{}
		for beacon, distance := range distances {
			for pulse := 0; pulse < 3 && distance > 0 && distance-1 <= *s.Settings.HopLimit; pulse++ {
				want[fmt.Sprint(pulse, " ", beacon)] = distance - 1
				histogram[distance-1]++
			}
		}
		got, rows := map[string]int{}, r.rows("deliveries.csv")
		for _, d := range rows {
			got[d["pulse"]+" "+d["beacon"]] = int(d.number("hops"))
		}
		if reached := len(want) / 3; reached == 0 || !maps.Equal(got, want) || len(rows) != len(want) || s.Coverage != float64(reached)/float64(beacons-1) ||
			s.CutOff.HopLimit.Beacons != float64(len(distances)-1-reached) || s.CutOff.NoRoute.Beacons != float64(beacons-len(distances)) {
			t.Errorf("%s: coverage %v, %+v\ngot  %v\nwant %v", shape, s.Coverage, s.CutOff, got, want)
		}
		if len(s.Hops) != len(histogram) || slices.ContainsFunc(s.Hops, func(h lab.Hop) bool { return h.Deliveries != histogram[h.Hops] }) {
			t.Errorf("%s has the hops %+v, want %v", shape, s.Hops, histogram)
		}
	}
}

// The budget ends inside channels here, where the order in which members joined decides who is left out.
func TestTheSameSeedGivesTheSameDeliveries(t *testing.T) {
	t.Parallel()
	const line = "run --shape random --size 150 --degree 30 --fanout-budget 70 --count 2"
	first := must(t, line)
	if first.timeless() != must(t, line).timeless() || first.timeless() == must(t, line+" --seed 2").timeless() {
		t.Error("the deliveries do not follow the seed")
	}
	if s := first.summary(); s.Reached != 70 || s.CutOff.FanoutBudget != (lab.Cut{Pulses: 2, Beacons: 79}) {
		t.Errorf("it reached %v, and cut off %+v", s.Reached, s.CutOff)
	}
}

func TestAClusterGivesTheSameDeliveriesAsOneNode(t *testing.T) {
	t.Parallel()
	const line = "run --shape scale-free --size 45 --attach 8 --fanout-budget 30 --count 5"
	var urls []string
	for _, n := range node.StartCluster(t, 3, "--profile", "swarm") {
		urls = append(urls, n.URL)
	}
	if got, want := must(t, line, "--url", strings.Join(urls, ",")).timeless(), must(t, line).timeless(); got != want || got == "" {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestItsOwnNodeAllowsAnyBudget(t *testing.T) {
	t.Parallel()
	r := must(t, "run --shape chain --size 40 --hop-limit 30 --count 2")
	if s := r.summary(); s.Reached != 31 || s.Relays != 60 || s.Version == "" || s.Hardware == "" || s.Seed != 1 || !strings.Contains(r.Stdout, "31 of 39") {
		t.Errorf("%+v\n%s", s, r.Stdout)
	}
}

// No node can keep this schedule, so the last pulses wait, and that wait must count.
func TestARateTimesEachPulseFromWhenItWasDue(t *testing.T) {
	t.Parallel()
	r := must(t, "run --shape chain --size 2 --rate 1000000 --duration 1ms")
	s, latencies, end := r.summary(), []float64(nil), 0.0
	for _, d := range r.rows("deliveries.csv") {
		if math.Abs(d.number("due_us")-d.number("pulse")) > 1 {
			t.Fatalf("%v is off the schedule", d)
		}
		latencies, end = append(latencies, d.number("latency_us")/1000), max(end, d.number("due_us")+d.number("latency_us"))
	}
	slices.Sort(latencies)
	if len(latencies) != 1000 || s.Latency.P50 != latencies[499] || s.Latency.P99 != latencies[989] || s.Latency.Max < s.SendLag.Max || end > s.Seconds*1e6+2 {
		t.Errorf("%d deliveries, the last at %v µs: %+v", len(latencies), end, s)
	}
}

func TestAScenarioRunsItsStepsSendersAndSuspensions(t *testing.T) {
	t.Parallel()
	r := must(t, "run --file testdata/sensors.yaml")
	got := map[string]int{}
	for _, d := range r.rows("deliveries.csv") {
		got[d["beacon"]]++
	}
	// South relays all 40 to the archive, and then drops half. The archive echoes all 80. Every tenth of the 60 in
	// the channel makes a summary, and the pager passes on those of the first half.
	want := map[string]int{"archive": 80, "north": 40, "south": 40, "summary": 6, "pager": 6, "phone": 3}
	if s := r.summary(); !maps.Equal(got, want) || s.Dropped != 20 || !s.Receipts.Reconciled || s.Busiest[0].Name != "archive" || s.Suspended[0].After != 40 {
		t.Errorf("%v\n%+v", got, s)
	}
}

func TestSuspendingOnAnotherNodeNeedsItsToken(t *testing.T) {
	t.Parallel()
	n := node.Start(t, "--profile", "swarm")
	file := save(t, "s.yaml", "shape: ring\nsize: 8\ncount: 6\nsuspend: [{beacon: 1, after: 2}, {beacon: 0, after: 4}]\n")
	if r := try(t, "run --url "+n.URL, "--file", file); r.Code != 1 || !strings.Contains(r.Stderr, "--token-file") {
		t.Errorf("%+v", r.Result)
	}
	r := must(t, "run --url "+n.URL, "--file", file, "--token-file", filepath.Join(n.Data, "admin.token"))
	var hops []string
	for _, d := range r.rows("deliveries.csv") {
		if d["beacon"] == "2" {
			hops = append(hops, d["hops"])
		}
	}
	if s := r.summary(); strings.Join(hops, " ") != "1 1 5 5" || s.Refused != 2 || s.Coverage != 1 { // the long way round
		t.Errorf("beacon 2 got hops %v: %+v", hops, s)
	}
}

func TestWhatANodeWouldCapIsRefused(t *testing.T) {
	t.Parallel()
	n := node.Start(t, "--limit", "pow_bits=1")
	for flags, limit := range map[string]string{"--hop-limit 9": "hop_limit", "--fanout-budget 257": "fanout_budget", "--count 31": "pulses_per_min_new"} {
		if r := try(t, "run --shape ring --url "+n.URL+" "+flags); r.Code != 1 || !strings.Contains(r.Stderr, "needs "+limit) {
			t.Errorf("%s: %+v", flags, r.Result)
		}
	}
	if s := must(t, "run --shape ring --size 12 --count 5 --url "+n.URL).summary(); s.Coverage != 1 || s.Node != n.URL {
		t.Errorf("within the public limits: %+v", s)
	}
}

func TestMisuseIsNamed(t *testing.T) {
	t.Parallel()
	for line, cause := range map[string]string{
		"run": "--shape or --file", "run --shape blob": "the shapes are", "run --shape ring --rewire 0.2": "small-world",
		"run --shape ring --count 0": "--count", "run --shape ring --entry 20": `no beacon "20"`, "run --shape ring --duration 1s": "needs a rate",
		"run --shape small-world --degree 3": "even", "sweep --shape ring --size 10,1": "size must be", "run --shape ring --hop-limit=-1": "--hop-limit",
		"run --shape star --size 300 --count 1000000": "deliveries", "run --file testdata/sensors.yaml --count 5": "after the last",
		"run --in-flight 4 --file " + save(t, "paced.yaml", "shape: ring\nrate: 1000\n"): "in flight",
	} {
		if r := try(t, line); r.Code == 0 || r.Stdout != "" || !strings.Contains(r.Stderr, cause) {
			t.Errorf("%s: %+v", line, r.Result)
		}
	}
}

func TestOnlyAMistakeInTheFlagsExitsWith2(t *testing.T) {
	t.Parallel()
	bad := save(t, "bad.yaml", "shape: ring\nsize: 1\n")
	for line, code := range map[string]int{
		"run --shape ring --size 0": 2, "run --shape small-world --degree 3": 2, "run --shape ring --entry nobody": 2,
		"run --shape ring --duration 1s": 2, "run --shape ring --count 1000001": 2, "sweep --shape ring --size 4,0": 2,
		"sweep --shape ring --entry nobody": 2, "sweep --file testdata/sensors.yaml --repeats 10001": 2,
		"run --file " + bad: 1, "sweep --file " + bad: 1, "run --file testdata/absent.csv": 1,
	} {
		if r := try(t, line); r.Code != code {
			t.Errorf("%s: want exit %d: %+v", line, code, r.Result)
		}
	}
}

func TestTheFigureExplainsFaintEdges(t *testing.T) {
	t.Parallel()
	for shape, faint := range map[string]bool{"ring": true, "chain": false} {
		if got := strings.Contains(must(t, "run --size 3 --count 1 --shape "+shape).file("graph.svg"), "other edge"); got != faint {
			t.Errorf("%s: a key for faint edges: %v", shape, got)
		}
	}
}

func TestNamesStayTextAndTheReportNeedsNoNetwork(t *testing.T) {
	t.Parallel()
	r := must(t, "run --count 1 --file", save(t, "edges.csv", "source,target\n\x1b[31m<script>,=1+1\n=1+1,<img src=x>\n"))
	page := r.file("report.html")
	for _, bad := range []string{"<script", "<img", "<link", "href=", "url(", "NaN"} {
		if strings.Contains(page, bad) {
			t.Errorf("the report holds %s", bad)
		}
	}
	if !strings.Contains(page, "&lt;img src=x&gt;: 1 hop") || strings.Contains(r.Stdout, "\x1b") || r.rows("deliveries.csv")[0]["beacon"] != "'=1+1" {
		t.Errorf("%s\n%s", r.Stdout, r.file("deliveries.csv"))
	}
}

func TestALargeGraphIsDrawnWholeOrCloseUp(t *testing.T) {
	t.Parallel()
	const size = 1200 // more than one entity holds, and than is drawn with edges
	r := must(t, "run --shape star --count 1 --fanout-budget 1100 --size "+strconv.Itoa(size))
	rows := r.rows("deliveries.csv")
	if drawn := strings.Count(r.file("report.html"), "<circle cx"); drawn != size-1 || len(rows) != 1100 || rows[1099]["beacon"] != "1100" {
		t.Errorf("%d beacons are drawn, and %d reached", drawn, len(rows))
	}
	r = must(t, "run --shape ring --size 410 --count 1 --entry 200")
	for _, name := range []string{"report.html", "graph.svg"} {
		if page := r.file(name); strings.Count(page, "<circle cx") != 20 || !strings.Contains(page, "<title>191: 8 hops") || !strings.Contains(page, "Another 389") {
			t.Errorf("in %s a wave of 18 in a ring of 410 is not drawn alone, with the beacon beyond each end", name)
		}
	}
}
