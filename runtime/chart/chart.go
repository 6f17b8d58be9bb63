// Package chart draws bar and line charts as SVG. It does no I/O, and the same data gives the same bytes.
//
// A drawing has no style attribute, script or id, so any number of them can sit in a page under a strict
// Content-Security-Policy. Text and axes take the page's colour, and the palette reads on light and on dark. Every
// label is escaped, and every mark has a tooltip that says its value.
package chart

import (
	"fmt"
	"html"
	"html/template"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The layout, in pixels. Without a font at hand, a text's width is guessed from its length.
const (
	defaultWidth  = 560
	defaultHeight = 320
	letterWidth   = 6.8
	lineHeight    = 18
	margin        = 12
	longestLabel  = 72 // letters
)

// palette is Okabe and Ito's, with two of Tol's in place of the yellow and the black that vanish on white or on black.
var palette = [...]string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#aa4499", "#8c8c8c"}

// colour is that of a chart's series number i. Neighbours differ under every common kind of colour blindness.
func colour(i int) string { return palette[i%len(palette)] }

// A Drawing is a finished chart.
type Drawing struct {
	title         string
	width, height float64
	body          string
}

// Inline is the drawing for a page. It has the class "chart", and shrinks with `max-width: 100%; height: auto`.
func (d Drawing) Inline() template.HTML { return template.HTML(d.svg(`class="chart"`, "")) }

// File is the drawing as a file of its own, dark on white wherever it is shown.
func (d Drawing) File() []byte {
	return []byte(d.svg(`color="#1a1a1a"`, `<rect width="100%" height="100%" fill="#fff"/>`))
}

func (d Drawing) svg(attribute, background string) string {
	const frame = `<svg xmlns="http://www.w3.org/2000/svg" %s role="img" aria-label="%s" width="%.0f" height="%.0f" ` +
		`viewBox="0 0 %.0[3]f %.0[4]f" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="currentColor">` +
		"\n<title>%[2]s</title>%[5]s\n%[6]s</svg>\n"
	return fmt.Sprintf(frame, attribute, Escape(d.title), d.width, d.height, background, d.body)
}

// A canvas collects a drawing. Its plot is the box that the data goes in.
type canvas struct {
	strings.Builder
	title                    string
	width, height            float64
	left, right, top, bottom float64
}

// newCanvas draws the title, the note, and a legend if there are several series. swatch draws the key to one of them.
func newCanvas(title, note string, width float64, series []string, swatch func(c *canvas, i int, x, y float64)) *canvas {
	c := &canvas{title: title, width: width, top: margin, right: width - 2*margin}
	if title != "" {
		c.text(margin, c.top+8, "start", title, ` font-size="14" font-weight="bold"`)
		c.top += lineHeight + 8
	}
	for line := range strings.Lines(note) {
		c.text(margin, c.top, "start", strings.TrimSpace(line), "")
		c.top += lineHeight
	}
	if len(series) > 1 {
		x := float64(margin)
		for i, name := range series {
			name = shorten(name, longestLabel)
			if x > margin && x+16+textWidth(name) > width {
				x, c.top = margin, c.top+lineHeight
			}
			swatch(c, i, x+5, c.top+4)
			c.text(x+16, c.top+4, "start", name, "")
			x += 28 + textWidth(name)
		}
		c.top += lineHeight + 4
	}
	c.top += 6
	return c
}

func (c *canvas) drawing() Drawing { return Drawing{c.title, c.width, c.height, c.String()} }

func (c *canvas) add(format string, values ...any) { fmt.Fprintf(c, format+"\n", values...) }

// text writes words whose middle is at the height y.
func (c *canvas) text(x, y float64, anchor, words, attributes string) {
	c.add(`<text x="%.1f" y="%.1f" text-anchor="%s"%s>%s</text>`, x, y+4, anchor, attributes, Escape(words))
}

func (c *canvas) rule(x1, y1, x2, y2, opacity float64) {
	c.add(`<path d="M%.1f %.1fL%.1f %.1f" stroke="currentColor" stroke-opacity="%g"/>`, x1, y1, x2, y2, opacity)
}

// frame fixes the plot's box, leaving room for these labels on its left, and names the axes.
func (c *canvas) frame(height float64, leftLabels []string, xLabel, yLabel string) {
	c.height, c.left, c.bottom = height, margin+widest(leftLabels)+8, height-margin-lineHeight
	if xLabel != "" {
		c.bottom -= lineHeight
	}
	if yLabel != "" {
		c.left += lineHeight + 4
		middle := (c.top + c.bottom) / 2
		c.text(margin+4, middle, "middle", yLabel, fmt.Sprintf(` transform="rotate(-90 %d %.1f)"`, margin+4, middle))
	}
	if xLabel != "" {
		c.text((c.left+c.right)/2, height-margin-2, "middle", xLabel, "")
	}
}

// Escape makes words into SVG text. It also replaces what XML cannot hold at all, which would stop a file from opening.
func Escape(words string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, words))
}

func shorten(words string, most int) string {
	if letters := []rune(words); len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return words
}

func textWidth(words string) float64 { return letterWidth * float64(utf8.RuneCountInString(words)) }

func widest(labels []string) (width float64) {
	for _, label := range labels {
		width = max(width, textWidth(label))
	}
	return width
}

// tooltip joins the parts that are there.
func tooltip(series, place, value string) string {
	if series != "" {
		place = series + ", " + place
	}
	return "<title>" + Escape(place+": "+value) + "</title>"
}
