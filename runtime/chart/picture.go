package chart

import "html/template"

// A Picture gives a title and a legend to SVG that was drawn elsewhere.
type Picture struct {
	Title, Note   string
	Legend        []Key
	Body          template.HTML
	Width, Height float64 // of the body, in pixels
}

// A Key says what a mark means. The mark is SVG, drawn within 7 pixels of the origin.
type Key struct {
	Name string
	Mark template.HTML
}

// Draw lays the picture out.
func (p Picture) Draw() Drawing {
	var names []string
	for _, key := range p.Legend {
		names = append(names, key.Name)
	}
	c := newCanvas(p.Title, p.Note, max(p.Width, defaultWidth), names, func(c *canvas, i int, x, y float64) { c.put(p.Legend[i].Mark, x, y) })
	c.put(p.Body, (c.width-p.Width)/2, c.top)
	c.height = c.top + p.Height
	return c.drawing()
}

func (c *canvas) put(svg template.HTML, x, y float64) {
	c.add(`<g transform="translate(%.1f %.1f)">%s</g>`, x, y, svg)
}
