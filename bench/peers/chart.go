package main

import (
	"fmt"
	"html"
	"math"

	"beacon/bench/load"
)

// The chart's layout, in pixels. Its scale is logarithmic, so that a loss is as long as the same gain.
const (
	chartWidth = 900
	evenAt     = 620
	doubling   = 40
	doublings  = 5
	barHeight  = 13
	chartTop   = 56
)

var colours = map[string]string{jetSync: "#0072b2", jetDefault: "#56b4e9", centrifugoName: "#e69f00"}

// chart draws how many times better than each peer Beacon is, in each row.
func (r *report) chart() []byte {
	var bars, frame []byte
	text := func(dst []byte, x, y float64, anchor, words string) []byte {
		return fmt.Appendf(dst, `<text x="%.0f" y="%.0f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(words))
	}
	box := func(dst []byte, x, y, width float64, peer string) []byte {
		return fmt.Appendf(dst, `<rect x="%.1f" y="%.0f" width="%.1f" height="%d" fill="%s"/>`+"\n", x, y, width, barHeight-2, colours[peer])
	}
	y := float64(chartTop)
	for _, row := range r.Rows {
		bars = text(bars, 10, y+barHeight*float64(len(r.peers))/2+3, "start", row.Title)
		for _, peer := range r.peers {
			if gain := row.Ratios[peer.name]; gain > 0 {
				if row.LowerIsBetter {
					gain = 1 / gain
				}
				length := doubling * min(max(math.Log2(gain), -doublings), doublings)
				bars = box(bars, evenAt+min(length, 0), y, math.Abs(length), peer.name)
				bars = text(bars, evenAt+max(length, 0)+4, y+10, "start", load.Figure(gain)+"x")
			}
			y += barHeight
		}
		y += barHeight
	}
	frame = text(frame, 10, 20, "start", "How many times better Beacon is than each peer. Left of 1x, it is worse.")
	for i, peer := range r.peers {
		x := float64(470 + 140*i)
		frame = text(box(frame, x, 10, barHeight, peer.name), x+18, 20, "start", peer.title)
	}
	for power := -doublings + 1; power < doublings; power += 2 {
		x := float64(evenAt + power*doubling)
		frame = fmt.Appendf(frame, `<path d="M%.0f %dV%.0f" stroke="#ddd"/>`+"\n", x, chartTop-6, y)
		frame = text(frame, x, chartTop-12, "middle", fmt.Sprintf("%gx", math.Exp2(float64(power))))
	}
	const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %.0f" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="#fff"/>
%s%s</svg>
`
	return fmt.Appendf(nil, svg, chartWidth, y+4, frame, bars)
}
