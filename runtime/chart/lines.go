package chart

import (
	"cmp"
	"fmt"
)

// Lines shows how one quantity depends on another.
type Lines struct {
	Title, Note   string
	X, Y          Axis
	Categories    []string // if given, a point's X is an index into them, and X gives only its label
	Series        []Line
	Unjoined      bool    // points only
	Apart         float64 // pixels by which each series is moved right of the last, so that none hides another
	Width, Height float64 // in pixels; 0 is the default
}

// A Line joins its points in the order given.
type Line struct {
	Name   string
	Points []Point
}

// A Point has a whisker from Low to High, if those differ. One that has no place on an axis is left out.
type Point struct{ X, Y, Low, High float64 }

// markers tell series apart where colour is lost, as in print. Each is a path from the point's centre.
var markers = [...]string{
	"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", "m-3.2-3.2h6.4v6.4h-6.4z", "m0-4.5l4.2 7.5h-8.4z",
	"m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z", "m0 4.5l4.2-7.5h-8.4z",
}

// mostMarkers is how many points a line can have before markers would hide it.
const mostMarkers = 40

// Draw lays the chart out.
func (l Lines) Draw() Drawing {
	var names []string
	var xs, ys []float64
	for _, line := range l.Series {
		names = append(names, line.Name)
		for _, point := range l.shown(line) {
			xs, ys = append(xs, point.X), append(ys, point.Y)
			if point.Low < point.High {
				ys = append(ys, point.Low, point.High)
			}
		}
	}
	c := newCanvas(l.Title, l.Note, cmp.Or(l.Width, defaultWidth), names, func(c *canvas, i int, x, y float64) { c.marker(i, x, y, "") })
	across, up := l.X.fit(xs), l.Y.fit(ys)
	c.frame(cmp.Or(l.Height, defaultHeight), up.labels(), l.X.Label, l.Y.Label)
	c.gridUp(up)
	if len(l.Categories) > 0 {
		name := func(i float64) string { return l.Categories[min(max(int(i), 0), len(l.Categories)-1)] }
		across = scale{Axis{Format: name}, []float64{-0.5, float64(len(l.Categories)) - 0.5}}
		c.categoriesAcross(l.Categories)
	} else {
		c.gridAcross(across)
	}
	c.rule(c.left, c.bottom, c.right, c.bottom, axisOpacity)
	for i := range l.Series {
		l.drawLine(c, i, across, up)
	}
	return c.drawing()
}

func (l Lines) shown(line Line) (points []Point) {
	for _, point := range line.Points {
		if l.X.shows(point.X) && l.Y.shows(point.Y) {
			points = append(points, point)
		}
	}
	return points
}

func (l Lines) drawLine(c *canvas, series int, across, up scale) {
	points, shift := l.shown(l.Series[series]), l.Apart*(float64(series)-float64(len(l.Series)-1)/2)
	x := func(value float64) float64 { return across.place(value, c.left, c.right) + shift }
	y := func(value float64) float64 { return up.place(value, c.bottom, c.top) }
	if !l.Unjoined && len(points) > 1 {
		var path []byte
		for _, point := range points {
			path = fmt.Appendf(path, "%.1f,%.1f ", x(point.X), y(point.Y))
		}
		c.add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round"/>`, path, colour(series))
	}
	for _, point := range points {
		value := up.format(point.Y)
		if point.Low < point.High {
			value += " (" + up.format(point.Low) + " to " + up.format(point.High) + ")"
			c.add(`<path d="M%.1f %.1fh7m-3.5 0V%.1fm-3.5 0h7" fill="none" stroke="%s" stroke-width="1.2"/>`,
				x(point.X)-3.5, y(point.Low), y(point.High), colour(series))
		}
		if l.Unjoined || len(points) <= mostMarkers {
			c.marker(series, x(point.X), y(point.Y), tooltip(l.Series[series].Name, across.format(point.X), value))
		}
	}
}

func (c *canvas) marker(series int, x, y float64, tooltip string) {
	c.add(`<path d="M%.1f %.1f%s" fill="%s">%s</path>`, x, y, markers[series%len(markers)], colour(series), tooltip)
}
