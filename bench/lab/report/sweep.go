package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"beacon/bench/lab"
	"beacon/runtime/chart"
)

// A measure is a column of sweep.csv that has a chart of the same name.
type measure struct {
	column, title, heading string
	axis                   chart.Axis
	ofDeliveries           bool // it has no value in a run that delivered nothing
	of                     func(*lab.Summary) float64
}

func fromZero(label string) chart.Axis { return chart.Axis{Label: label, Reach: []float64{0}} }

var plotted = []measure{
	{"coverage", "Coverage", "coverage", coverageAxis, false, func(s *lab.Summary) float64 { return s.Coverage }},
	{"mean_hops", "Mean hops", "mean hops", fromZero("Hops"), true, func(s *lab.Summary) float64 { return s.MeanHops }},
	{"latency_p50_ms", "Median latency", "p50 ms", fromZero("Latency (ms)"), true, func(s *lab.Summary) float64 { return s.Latency.P50 }},
	{"latency_p99_ms", "99th percentile of latency", "p99 ms", fromZero("Latency (ms)"), true, func(s *lab.Summary) float64 { return s.Latency.P99 }},
	{"relays_per_delivery", "Relays per delivery", "relays/delivery", fromZero("Relays"), true, func(s *lab.Summary) float64 { return s.RelaysPerDelivery }},
	{"deliveries_per_s", "Throughput", "deliveries/s", fromZero("Deliveries a second"), false, func(s *lab.Summary) float64 { return s.DeliveryRate }},
}

// over gives the mean of some repeats, with the least and the greatest. Without a value it is NaN.
func (m measure) over(repeats []lab.Summary) chart.Point {
	p, n := chart.Point{Low: math.Inf(1), High: math.Inf(-1)}, 0.0
	for i := range repeats {
		if value := m.of(&repeats[i]); repeats[i].Delivered > 0 || !m.ofDeliveries {
			p.Y, p.Low, p.High, n = p.Y+value, min(p.Low, value), max(p.High, value), n+1
		}
	}
	p.Y /= n
	return p
}

// A factor is a number that a sweep can vary.
type factor struct {
	name, label string
	of          func(*lab.Summary) int
}

var factors = []factor{
	{"size", "Beacons", func(s *lab.Summary) int { return s.BeaconCount }},
	{"hop limit", "Hop limit", func(s *lab.Summary) int { return *s.Settings.HopLimit }},
	{"budget", "Fan-out budget", func(s *lab.Summary) int { return *s.Settings.FanoutBudget }},
}

// distinct returns the values that the runs have, in their order.
func distinct[T comparable](survey *lab.Survey, of func(*lab.Summary) T) (values []T) {
	for i := range survey.Runs {
		if value := of(&survey.Runs[i]); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// SweepTable has a row for each combination, with the means of its repeats.
func SweepTable(survey *lab.Survey) Table {
	head := []string{"shape"}
	for _, f := range factors {
		head = append(head, f.name)
	}
	for _, m := range plotted {
		head = append(head, m.heading)
	}
	rows := [][]string{append(slices.Insert(head, len(factors)+2, "range"), "cut off by")}
	for repeats := range slices.Chunk(survey.Runs, survey.Repeats) {
		row := []string{subject(&repeats[0])}
		for _, f := range factors {
			row = append(row, whole(f.of(&repeats[0])))
		}
		for i, m := range plotted {
			switch p := m.over(repeats); {
			case i == 0 && p.Low == p.High:
				row = append(row, percent(p.Y), "-")
			case i == 0:
				row = append(row, percent(p.Y), percent(p.Low)+" to "+percent(p.High))
			case math.IsNaN(p.Y):
				row = append(row, "-")
			default:
				row = append(row, chart.Number(p.Y))
			}
		}
		rows = append(rows, append(row, cutBy(repeats)))
	}
	return Table{"Means of " + repeated(survey), rows}
}

// repeated says how many runs a mean is of. A sweep that was stopped may have fewer of its last combination.
func repeated(survey *lab.Survey) string {
	most := min(survey.Repeats, len(survey.Runs))
	if last := len(survey.Runs) % most; last > 0 {
		return fmt.Sprintf("%s, but %d for the last", some(most, "repeat"), last)
	}
	return some(most, "repeat")
}

// cutBy names whatever kept pulses from beacons, lest a budget's effect be taken for the shape's.
func cutBy(repeats []lab.Summary) string {
	var names []string
	for i := range repeats {
		for _, c := range causes(&repeats[i]) {
			if c.Beacons > 0 && !slices.Contains(names, c.name) {
				names = append(names, c.name)
			}
		}
	}
	return cmp.Or(strings.Join(names, ", "), "-")
}

// fixed states what a sweep held still, so that a chart can be read away from its report.
func fixed(survey *lab.Survey) string {
	var parts []string
	if shapes := distinct(survey, subject); len(shapes) == 1 {
		parts = shapes
	}
	for _, f := range factors {
		if values := distinct(survey, f.of); len(values) == 1 {
			parts = append(parts, strings.ToLower(f.label)+" "+whole(values[0]))
		}
	}
	return strings.Join(append(parts, pace(survey.Runs[0].Settings)), "; ") + "\n" + parameters(survey.Runs...)
}

func sweepPage(survey *lab.Survey) page {
	first := &survey.Runs[0]
	p := page{
		Origin: survey.Origin, Title: "A sweep of " + strings.Join(distinct(survey, subject), ", "), Tables: []Table{SweepTable(survey)},
		Setting: fmt.Sprintf("%s of %s, %s. A point is the mean of %s, and its whisker runs from the least to the greatest.",
			some(len(survey.Runs), "run"), some(first.Sent, "pulse"), pace(first.Settings), repeated(survey)),
	}
	if err := survey.Err(); err != nil {
		p.Problems = []string{err.Error()}
	}
	for _, m := range plotted {
		p.Charts = append(p.Charts, drawing{m.column, plot(survey, m)})
	}
	return p
}

// plot puts the factor that has the most values across, or else the shapes. What else varies makes the series.
func plot(survey *lab.Survey, m measure) chart.Drawing {
	varied := slices.DeleteFunc(slices.Clone(factors), func(f factor) bool { return len(distinct(survey, f.of)) == 1 })
	slices.SortStableFunc(varied, func(a, b factor) int { return len(distinct(survey, b.of)) - len(distinct(survey, a.of)) })
	shapes := distinct(survey, subject)
	lines := chart.Lines{
		Title: fmt.Sprintf("%s (mean and range of %s)", m.title, repeated(survey)), Note: fixed(survey),
		Y: m.axis, Width: 600, Height: 380,
	}
	if len(varied) == 0 {
		lines.Categories, lines.Unjoined, lines.Width = shapes, true, max(lines.Width, float64(100+75*len(shapes)))
	} else {
		values := distinct(survey, varied[0].of)
		lines.X = chart.Axis{Label: varied[0].label, Whole: true, Log: slices.Min(values) > 0 && slices.Max(values) >= 16*slices.Min(values)}
		if lines.X.Log {
			lines.X.Label += " (log scale)"
		}
		for _, value := range slices.Sorted(slices.Values(values)) {
			lines.X.At = append(lines.X.At, float64(value))
		}
	}
	for repeats := range slices.Chunk(survey.Runs, survey.Repeats) {
		s, point, name := &repeats[0], m.over(repeats), []string(nil)
		if point.X = float64(slices.Index(shapes, subject(s))); len(varied) > 0 {
			if point.X = float64(varied[0].of(s)); len(shapes) > 1 {
				name = append(name, subject(s))
			}
			for _, f := range varied[1:] {
				name = append(name, f.name+" "+strconv.Itoa(f.of(s)))
			}
		}
		lines.Series = addPoint(lines.Series, strings.Join(name, ", "), point)
	}
	lines.Apart = min(4, 20/float64(len(lines.Series)))
	return lines.Draw()
}

func addPoint(series []chart.Line, name string, point chart.Point) []chart.Line {
	i := slices.IndexFunc(series, func(line chart.Line) bool { return line.Name == name })
	if i < 0 {
		i, series = len(series), append(series, chart.Line{Name: name})
	}
	series[i].Points = append(series[i].Points, point)
	slices.SortFunc(series[i].Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	return series
}
