package main

import (
	"beacon/bench/load"
	"beacon/runtime/chart"
)

// chart draws how many times better than each peer Beacon is, in each row. Its scale is logarithmic, so that a loss is
// as long as the same gain.
func (r *report) chart() []byte {
	bars := chart.Bars{Title: "How many times better Beacon is than each peer. Left of 1x, it is worse.", Horizontal: true, Width: 1000,
		Value: chart.Axis{Log: true, Format: func(gain float64) string { return load.Figure(gain) + "x" }}}
	for _, row := range r.Rows {
		bars.Categories = append(bars.Categories, row.Title)
	}
	for _, peer := range r.peers {
		series := chart.Series{Name: peer.title}
		for _, row := range r.Rows {
			gain := row.Ratios[peer.name] // 0 where the peer has no figure, which draws no bar
			if row.LowerIsBetter {
				gain = 1 / gain
			}
			series.Values = append(series.Values, gain)
		}
		bars.Series = append(bars.Series, series)
	}
	return bars.Draw().File()
}
