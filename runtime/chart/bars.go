package chart

import (
	"cmp"
	"math"
)

// Bars compares values across categories. Bars grow from 0, or from 1 on a logarithmic axis.
type Bars struct {
	Title         string
	Categories    []string
	CategoryLabel string
	Value         Axis
	Series        []Series
	Stacked       bool    // each category's values lie end to end, not side by side
	Horizontal    bool    // for long names; the height then follows from the number of bars
	Width, Height float64 // in pixels; 0 is the default
}

// A Series has a value for each category. NaN is none.
type Series struct {
	Name   string
	Values []float64
}

// A bar runs along the value axis from one value to another.
type bar struct {
	series, category int
	value, from, to  float64
}

const rowHeight = 16

// Draw lays the chart out.
func (b Bars) Draw() Drawing {
	var names []string
	for _, series := range b.Series {
		names = append(names, series.Name)
	}
	c := newCanvas(b.Title, "", cmp.Or(b.Width, defaultWidth), names, func(c *canvas, i int, x, y float64) {
		c.add(`<rect x="%.1f" y="%.1f" width="10" height="10" rx="1" fill="%s"/>`, x-5, y-5, colour(i))
	})
	origin, lanes := 0.0, float64(len(b.Series))
	if b.Value.Log {
		origin = 1
	}
	if b.Stacked {
		lanes = 1
	}
	bars, ends := b.bars(origin)
	values := b.Value.fit(ends)
	if b.Horizontal {
		b.drawRows(c, bars, values, lanes)
		x := values.place(origin, c.left, c.right)
		c.rule(x, c.top, x, c.bottom, axisOpacity)
	} else {
		b.drawColumns(c, bars, values, lanes)
		y := values.place(origin, c.bottom, c.top)
		c.rule(c.left, y, c.right, y, axisOpacity)
	}
	return c.drawing()
}

func (b Bars) bars(origin float64) (bars []bar, ends []float64) {
	ends = []float64{origin}
	for category := range b.Categories {
		total := 0.0
		for i, series := range b.Series {
			if category >= len(series.Values) || !b.Value.shows(series.Values[category]) {
				continue
			}
			value := series.Values[category]
			bars, ends = append(bars, bar{i, category, value, cmp.Or(total, origin), total + value}), append(ends, total+value)
			if b.Stacked {
				total += value
			}
		}
	}
	return bars, ends
}

// lane is where a bar lies across the categories, which fill the pixels from first to last.
func (b Bars) lane(one bar, lanes, first, last float64) (start, thickness float64) {
	slot := (last - first) / float64(len(b.Categories))
	thickness = min(0.76*slot/lanes, 56)
	start = first + slot*(float64(one.category)+0.5) - thickness*lanes/2
	if !b.Stacked {
		start += thickness * float64(one.series)
	}
	return start, thickness * 0.94
}

func (b Bars) drawColumns(c *canvas, bars []bar, values scale, lanes float64) {
	c.top += 6 // for the figure over the tallest
	c.frame(cmp.Or(b.Height, defaultHeight), values.labels(), b.CategoryLabel, b.Value.Label)
	c.gridUp(values)
	c.categoriesAcross(b.Categories)
	var figures []string
	for _, one := range bars {
		figures = append(figures, values.format(one.value))
	}
	room := widest(figures)
	for i, one := range bars {
		x, width := b.lane(one, lanes, c.left, c.right)
		from, to := values.place(one.from, c.bottom, c.top), values.place(one.to, c.bottom, c.top)
		b.box(c, one, x, min(from, to), width, math.Abs(to-from))
		if !b.Stacked && room <= width+4 {
			c.text(x+width/2, min(from, to)-8, "middle", figures[i], ` font-size="11"`)
		}
	}
}

func (b Bars) drawRows(c *canvas, bars []bar, values scale, lanes float64) {
	var names []string
	for _, name := range b.Categories {
		names = append(names, shorten(name, min(longestLabel, int(c.width/2/letterWidth))))
	}
	rows := (lanes*rowHeight + 8) * float64(len(names))
	c.right -= 2 * margin // for the figure after the longest
	c.frame(cmp.Or(b.Height, c.top+rows+margin+2*lineHeight), names, b.Value.Label, b.CategoryLabel)
	c.gridAcross(values)
	for i, name := range names {
		c.text(c.left-8, c.top+(c.bottom-c.top)*(float64(i)+0.5)/float64(len(names)), "end", name, "")
	}
	for _, one := range bars {
		y, height := b.lane(one, lanes, c.top, c.bottom)
		from, to := values.place(one.from, c.left, c.right), values.place(one.to, c.left, c.right)
		b.box(c, one, min(from, to), y, math.Abs(to-from), height)
		if !b.Stacked {
			c.text(max(from, to)+4, y+height/2, "start", values.format(one.value), ` font-size="11"`)
		}
	}
}

func (b Bars) box(c *canvas, one bar, x, y, width, height float64) {
	c.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s">%s</rect>`, x, y, width, height, colour(one.series),
		tooltip(b.Series[one.series].Name, b.Categories[one.category], b.Value.format(one.value)))
}
