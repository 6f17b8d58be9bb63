package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/bench/lab"
	"beacon/runtime/chart"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// A page is the report of a run or of a sweep.
type page struct {
	lab.Origin
	Title, Setting    string
	Figures           []Figure
	Problems, Remarks []string
	Graph             *picture
	Charts            []drawing
	Tables            []Table
	Settings          string
}

// A drawing is also written to a file of its name.
type drawing struct {
	name string
	chart.Drawing
}

func (p page) write(w io.Writer) error { return pageTemplate.Execute(w, p) }

func runPage(r *lab.Result) page {
	s := &r.Summary
	settings, _ := json.Marshal(s.Settings, jsontext.SpaceAfterComma(true), jsontext.SpaceAfterColon(true)) // as summary.json has them
	p := page{
		Origin: s.Origin, Title: Title(s), Setting: Setting(s), Figures: Figures(s), Problems: s.Problems, Remarks: Remarks(s),
		Graph: drawGraph(r), Tables: Tables(s), Settings: string(settings),
	}
	if s.Delivered > 0 {
		p.Remarks = append(p.Remarks, "A pulse commits together with its relays, so latency grows with the size of a wave, and hardly with a delivery's hops.")
		delivered := slices.DeleteFunc(slices.Clone(r.Pulses), func(pulse lab.Pulse) bool { return pulse.Slowest == 0 })
		p.Charts = []drawing{
			{"hops", hopsChart(s)}, {"latency", latencyChart(s)}, {"reach", fateChart(s)},
			{"latency_course", courseChart(delivered, "Latency through the run", latencyAxis,
				func(pulse lab.Pulse) float64 { return float64(pulse.Slowest) / float64(time.Millisecond) })},
		}
	}
	if slices.ContainsFunc(r.Pulses, func(pulse lab.Pulse) bool { return pulse.Reached != r.Pulses[0].Reached }) {
		p.Charts = append(p.Charts, drawing{"coverage_course", courseChart(r.Pulses, "Coverage through the run", coverageAxis,
			func(pulse lab.Pulse) float64 { return float64(pulse.Reached) / float64(s.BeaconCount-1) })})
	}
	return p
}

var (
	coverageAxis = chart.Axis{Label: "Beacons reached", Reach: []float64{0, 1}, Format: percent}
	latencyAxis  = chart.Axis{Label: "Time to the last delivery (ms)", Reach: []float64{0}}
)

// mostBars is how many bars a histogram has before neighbours are put together.
const mostBars = 50

func hopsChart(s *lab.Summary) chart.Drawing {
	bars := chart.Bars{Title: "Deliveries by hops", CategoryLabel: "Hops", Value: chart.Axis{Label: "Deliveries", Whole: true}, Series: make([]chart.Series, 1)}
	for hops := range slices.Chunk(s.Hops, (len(s.Hops)-1)/mostBars+1) {
		name, total := strconv.Itoa(hops[0].Hops), 0
		if len(hops) > 1 {
			name += fmt.Sprintf("–%d", hops[len(hops)-1].Hops)
		}
		for _, hop := range hops {
			total += hop.Deliveries
		}
		bars.Categories, bars.Series[0].Values = append(bars.Categories, name), append(bars.Series[0].Values, float64(total))
	}
	return bars.Draw()
}

func latencyChart(s *lab.Summary) chart.Drawing {
	lines := []chart.Line{{Name: "p50"}, {Name: "p90"}, {Name: "p99"}}
	for _, hop := range s.Hops {
		for i, latency := range []float64{hop.Latency.P50, hop.Latency.P90, hop.Latency.P99} {
			if hop.Deliveries > 0 {
				lines[i].Points = append(lines[i].Points, chart.Point{X: float64(hop.Hops), Y: latency})
			}
		}
	}
	return chart.Lines{
		Title: "Latency by hops", Series: lines, X: chart.Axis{Label: "Hops", Whole: true}, Y: chart.Axis{Label: "Latency (ms)", Reach: []float64{0}},
	}.Draw()
}

func fateChart(s *lab.Summary) chart.Drawing {
	names, values := []string{"reached"}, []float64{s.Reached}
	for i, c := range causes(s) {
		if i < 2 || c.Beacons > 0 {
			names, values = append(names, c.name), append(values, c.Beacons)
		}
	}
	return chart.Bars{
		Title: "Beacons reached, and what cut off the rest", Horizontal: true, Height: 320, Categories: names, Series: []chart.Series{{Values: values}},
		Value: chart.Axis{Label: "Beacons a pulse", Whole: true, Format: mean},
	}.Draw()
}

// mostPoints is how many points show a run's course. In a longer run each is the mean of several pulses.
const mostPoints = 200

func courseChart(all []lab.Pulse, title string, axis chart.Axis, of func(lab.Pulse) float64) chart.Drawing {
	var line chart.Line
	each, label := (len(all)-1)/mostPoints+1, "Pulse"
	for pulses := range slices.Chunk(all, each) {
		point := chart.Point{X: float64(pulses[0].Number)}
		for _, pulse := range pulses {
			point.Y += of(pulse)
		}
		point.Y /= float64(len(pulses))
		line.Points = append(line.Points, point)
	}
	if each > 1 {
		label += fmt.Sprintf(" (means of %d)", each)
	}
	return chart.Lines{Title: title, Series: []chart.Line{line}, X: chart.Axis{Label: label, Whole: true}, Y: axis}.Draw()
}
