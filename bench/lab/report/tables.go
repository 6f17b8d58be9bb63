package report

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"beacon/bench/lab"
	"beacon/bench/load"
	"beacon/runtime/chart"
)

// A Table's first row names its columns.
type Table struct {
	Title string
	Rows  [][]string
}

// A Figure is one of a run's main results.
type Figure struct{ Name, Value, Detail string }

func whole(n int) string { return humanize.Comma(int64(n)) }

func some(n int, thing string) string { return whole(n) + " " + english.PluralWord(n, thing, "") }

func mean(x float64) string { return humanize.Commaf(math.Round(x*100) / 100) }

// percent never rounds to all or nothing.
func percent(share float64) string {
	if share > 0.999 && share < 1 {
		return humanize.Ftoa(math.Floor(share*1e5)/1e3) + "%"
	}
	return chart.Number(100*share) + "%"
}

// subject is a run's shape, or its file.
func subject(s *lab.Summary) string {
	if s.Settings.File != "" {
		return filepath.Base(s.Settings.File)
	}
	return s.Settings.Name
}

// parameters states those of some runs' graphs, but for any that differs between runs that have it.
func parameters(runs ...lab.Summary) string {
	var stated []string
	if slices.ContainsFunc(runs, func(s lab.Summary) bool { return s.Settings.Directed }) {
		stated = append(stated, "directed")
	}
	values := map[string][]string{}
	for i := range runs {
		if shape := runs[i].Settings.Shape; shape != nil {
			for name, value := range shape.Parameters() {
				values[name] = append(values[name], chart.Number(value))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if all := slices.Compact(values[name]); len(all) == 1 {
			stated = append(stated, name+" "+all[0])
		}
	}
	return strings.Join(stated, ", ")
}

// Title says what was built.
func Title(s *lab.Summary) string {
	name := subject(s)
	if stated := parameters(*s); stated != "" {
		name += " (" + stated + ")"
	}
	return fmt.Sprintf("%s: %s, %s", name, some(s.BeaconCount, "beacon"), some(s.Edges, "edge"))
}

// Setting says how it was driven.
func Setting(s *lab.Summary) string {
	set := s.Settings
	if len(set.Senders) > 0 {
		return fmt.Sprintf("%s from %d senders; seed %d", some(s.Sent, "pulse"), len(set.Senders), s.Seed)
	}
	return fmt.Sprintf("%s from beacon %s, %s; hop limit %d, fan-out budget %s; seed %d",
		some(s.Sent, "pulse"), set.Entry, pace(set), *set.HopLimit, whole(*set.FanoutBudget), s.Seed)
}

func pace(s lab.Settings) string {
	if s.Rate > 0 {
		return humanize.Commaf(s.Rate) + " a second"
	}
	return fmt.Sprintf("%d in flight", s.InFlight)
}

// Figures are what to read first.
func Figures(s *lab.Summary) []Figure {
	reach := Figure{"Coverage", percent(s.Coverage), fmt.Sprintf("%s of %s beacons", mean(s.Reached), whole(s.BeaconCount-1))}
	if s.Delivered == 0 {
		return []Figure{reach}
	}
	return []Figure{
		reach,
		{"Mean hops", chart.Number(s.MeanHops), fmt.Sprintf("at most %d", len(s.Hops)-1)},
		{"Relays per delivery", chart.Number(s.RelaysPerDelivery), some(s.Relays, "relay")},
		{"Median latency", chart.Number(s.Latency.P50) + " ms", "p99 " + chart.Number(s.Latency.P99) + " ms"},
		{"Deliveries a second", chart.Number(s.DeliveryRate), chart.Number(s.PulseRate) + " pulses a second"},
	}
}

// Remarks say how the run went, apart from its problems.
func Remarks(s *lab.Summary) (remarks []string) {
	for _, warning := range s.Warnings {
		remarks = append(remarks, fmt.Sprintf("Check %s, %s.", subject(s), warning))
	}
	for _, b := range s.Suspended {
		remarks = append(remarks, fmt.Sprintf("Beacon %s was suspended at %s s, after %s.", b.Beacon, chart.Number(b.Seconds), some(b.After, "pulse")))
	}
	if s.Dropped > 0 {
		remarks = append(remarks, fmt.Sprintf("Senders' own steps dropped %s.", some(s.Dropped, "pulse")))
	}
	if s.Refused > 0 {
		remarks = append(remarks, fmt.Sprintf("The node refused %s from suspended senders, which no measure counts.", some(s.Refused, "pulse")))
	}
	if s.Settings.Rate > 0 {
		remarks = append(remarks, fmt.Sprintf("Latency includes the time by which pulses left late: %s ms at the median, %s ms at p99.",
			chart.Number(s.SendLag.P50), chart.Number(s.SendLag.P99)))
	}
	if s.Receipts.Reconciled {
		remarks = append(remarks, fmt.Sprintf("Subscribers received %s, and each pulse's count matches its receipt.", some(s.Delivered, "delivery")))
	}
	return remarks
}

type cause struct {
	key, name string
	lab.Cut
}

func causes(s *lab.Summary) []cause {
	c := s.CutOff
	return []cause{
		{"hop_limit", "hop limit", c.HopLimit}, {"fanout_budget", "fan-out budget", c.FanoutBudget}, {"wave_bytes", "wave bytes", c.WaveBytes},
		{"steps", "steps or suspension", c.Steps}, {"no_route", "no route", c.NoRoute},
	}
}

// mostHopRows keeps a long chain's table readable. summary.json has every row.
const mostHopRows = 20

// Tables are a run's details.
func Tables(s *lab.Summary) []Table {
	hops := [][]string{{"hops", "deliveries", "p50 ms", "p90", "p99", "max"}}
	add := func(name string, n int, l load.Latency) {
		hops = append(hops, []string{name, whole(n), chart.Number(l.P50), chart.Number(l.P90), chart.Number(l.P99), chart.Number(l.Max)})
	}
	for i, hop := range s.Hops {
		if hop.Deliveries > 0 && (i < mostHopRows || i == len(s.Hops)-1) {
			add(strconv.Itoa(hop.Hops), hop.Deliveries, hop.Latency)
		} else if i == mostHopRows {
			hops = append(hops, strings.Split("…,,,,,", ","))
		}
	}
	add("all", s.Delivered, s.Latency)
	cuts := [][]string{{"cut off by", "pulses", "beacons a pulse"}}
	for i, c := range causes(s) {
		if i < 2 || c.Pulses > 0 {
			cuts = append(cuts, []string{c.name, whole(c.Pulses), mean(c.Beacons)})
		}
	}
	busiest := [][]string{{"busiest", "degree", "received", "passed on"}}
	for _, b := range s.Busiest {
		busiest = append(busiest, []string{b.Name, whole(b.Degree), whole(b.Received), whole(b.PassedOn)})
	}
	if s.Delivered == 0 {
		return []Table{{"What was cut off", cuts}}
	}
	return []Table{{"Latency by hops", hops}, {"Busiest beacons", busiest}, {"What was cut off", cuts}}
}
