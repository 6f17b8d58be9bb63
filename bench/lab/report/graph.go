package report

import (
	"fmt"
	"html/template"
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"beacon/bench/lab"
	"beacon/runtime/chart"
)

// A picture is the graph, coloured by hops.
type picture struct {
	chart.Picture
	Caption string
}

// How much detail a picture can hold, and a browser draw at once.
const (
	mostNamed    = 60
	mostTooltips = 2000
	mostEdges    = 4000
	mostColours  = 10
)

const width, height, margin = 1120, 560, 32

const (
	entryColour = "#e8590c"
	missedPaint = `fill="#8b929e" fill-opacity="0.4"`
	usedEdges   = `<path d="%s" fill="none" stroke="currentColor" stroke-opacity="0.6" stroke-width="1.4"/>`
	idleEdges   = `<path d="%s" fill="none" stroke="currentColor" stroke-opacity="0.22" stroke-width="1"/>`
)

// viridis runs from near to far. It keeps its order in grey, and under colour blindness. Its darkest end is left off,
// which a dark page would hide.
var viridis = [][3]float64{{253, 231, 37}, {122, 209, 81}, {34, 168, 132}, {42, 120, 142}, {65, 68, 135}, {96, 40, 130}}

func colour(step, steps int) string {
	at := float64(step) / float64(max(steps-1, 2)) * float64(len(viridis)-1)
	from, to, share := viridis[int(at)], viridis[int(math.Ceil(at))], at-math.Floor(at)
	mix := func(i int) int { return int(from[i] + (to[i]-from[i])*share) }
	return fmt.Sprintf("#%02x%02x%02x", mix(0), mix(1), mix(2))
}

// A sketch is a picture in the making. Each of its colours stands for span counts of hops.
type sketch struct {
	strings.Builder
	*lab.Result
	places        layout
	radius, width float64
	span, colours int
	idle          bool // some edges are drawn faint
}

func drawGraph(all *lab.Result) *picture {
	r := closeUp(all)
	s, farthest := &sketch{Result: r}, 0
	for _, b := range r.Beacons {
		if !b.Entry {
			farthest = max(farthest, b.Hops)
		}
	}
	s.span = farthest/mostColours + 1
	s.colours = farthest/s.span + 1
	places, byEdges := arrange(r)
	few := len(places) <= mostRelaxed
	size, room := places.fit(width, height, margin, byEdges && few)
	s.width = real(size)
	if s.places, s.radius = places, min(0.2*room, 12); !few {
		s.radius = 0.43 * room
	}
	note := "A beacon has the fewest hops with which it got a pulse; the entry's neighbours have 0."
	switch {
	case !byEdges:
		note += " The graph is too large for its edges, so beacons lie outwards in order of hops."
	case few && r.Edges <= mostEdges:
		s.edges(true)
		note += " The darker edges carried those deliveries."
	case few:
		s.edges(false)
		note += " Only the edges that carried those deliveries are drawn."
	}
	setting := Setting(&all.Summary)
	if rest := len(all.Beacons) - len(r.Beacons); rest > 0 { // which the figure's own file must say too
		leftOut := fmt.Sprintf("Another %s that no pulse reached are left out.", whole(rest))
		note, setting = note+" "+leftOut, setting+"\n"+leftOut
	}
	s.beacons()
	return &picture{Caption: note, Picture: chart.Picture{
		Title: Title(&all.Summary), Note: setting, Legend: s.legend(farthest),
		Body: template.HTML(s.String()), Width: math.Round(real(size)), Height: math.Round(imag(size)),
	}}
}

func (s *sketch) edges(all bool) {
	var idle, used []byte
	carried := func(from, to int) bool { b := s.Beacons[to]; return b.Received > 0 && !b.Entry && b.From == from }
	for edge := range s.Graph.Edges {
		if carried(edge.From, edge.To) || carried(edge.To, edge.From) {
			used = s.line(used, s.places[edge.From], s.places[edge.To], edge.Directed)
		} else if all {
			idle = s.line(idle, s.places[edge.From], s.places[edge.To], edge.Directed)
		}
	}
	s.idle = len(idle) > 0
	fmt.Fprintf(s, idleEdges+"\n"+usedEdges+"\n", idle, used)
}

func (s *sketch) line(path []byte, from, to complex128, arrow bool) []byte {
	path = fmt.Appendf(path, "M%.1f %.1fL%.1f %.1f", real(from), imag(from), real(to), imag(to))
	if arrow {
		back := cmplx.Phase(from - to)
		tip, barb := to+cmplx.Rect(s.radius+1, back), max(0.8*s.radius, 5)
		left, right := tip+cmplx.Rect(barb, back-0.4), tip+cmplx.Rect(barb, back+0.4)
		path = fmt.Appendf(path, "M%.1f %.1fL%.1f %.1f %.1f %.1f", real(left), imag(left), real(tip), imag(tip), real(right), imag(right))
	}
	return path
}

func (s *sketch) beacons() {
	for i, b := range s.Beacons {
		x, y, paint, story := real(s.places[i]), imag(s.places[i]), missedPaint, "not reached"
		if b.Received > 0 {
			paint, story = `fill="`+colour(b.Hops/s.span, s.colours)+`"`, some(b.Hops, "hop")+", "+some(b.Received, "delivery")
		}
		switch {
		case b.Entry:
		case len(s.Beacons) > mostTooltips:
			fmt.Fprintf(s, `<circle cx="%.1f" cy="%.1f" r="%.2g" %s/>`, x, y, s.radius, paint)
		default:
			fmt.Fprintf(s, `<circle cx="%.1f" cy="%.1f" r="%.1f" %s stroke="currentColor" stroke-opacity="0.35"><title>%s: %s</title></circle>`+"\n",
				x, y, s.radius, paint, chart.Escape(b.Name), story)
		}
	}
	for i, b := range s.Beacons { // over the rest
		at, size := s.places[i], max(s.radius, 4)
		if b.Entry {
			s.WriteString(diamond(at, 1.5*size, b.Name))
		}
		if b.Suspended {
			s.WriteString(cross(at, size))
		}
		if len(s.Beacons) <= mostNamed {
			s.label(i, size)
		}
	}
}

// label puts a beacon's name at whichever corner is inside the picture, and farthest from its edges.
func (s *sketch) label(i int, size float64) {
	at, name := s.places[i], fmt.Sprintf("%.20s", s.Beacons[i].Name)
	best, widest := complex(1, -1), -1.0
	for _, corner := range []complex128{1 - 1i, -1 - 1i, 1 + 1i, -1 + 1i} {
		clearance, towards := math.Pi, complex(2*real(corner), imag(corner)) // a name is wider than it is tall
		for edge := range s.Graph.Edges {
			if edge.From == i || edge.To == i {
				clearance = min(clearance, math.Abs(cmplx.Phase((s.places[edge.From+edge.To-i]-at)/towards)))
			}
		}
		end := real(at) + real(corner)*(size+8*float64(utf8.RuneCountInString(name)))
		if end > 0 && end < s.width && clearance > widest {
			best, widest = corner, clearance
		}
	}
	anchor := "start"
	if real(best) < 0 {
		anchor = "end"
	}
	fmt.Fprintf(s, `<text x="%.1f" y="%.1f" text-anchor="%s" font-size="14" fill="currentColor">%s</text>`,
		real(at)+real(best)*size, imag(at)+imag(best)*(size+5)+5, anchor, chart.Escape(name))
}

func diamond(at complex128, size float64, name string) string {
	return fmt.Sprintf(`<path d="M%.1f %.1fm0 -%.1fl%.1[3]f %.1[3]fl-%.1[3]f %.1[3]fl-%.1[3]f -%.1[3]fz" fill="%s" stroke="currentColor" stroke-opacity="0.6"><title>%s</title></path>`,
		real(at), imag(at), size, entryColour, chart.Escape(name))
}

func cross(at complex128, size float64) string {
	return fmt.Sprintf(`<path d="M%.1f %.1fl%.1f %.1[3]fm0 -%.1[3]fl-%.1[3]f %.1[3]f" stroke="#e03131" stroke-width="2.5"/>`, real(at)-size, imag(at)-size, 2*size)
}

func (s *sketch) legend(farthest int) []chart.Key {
	dot := func(paint string) template.HTML { return template.HTML(`<circle r="6" ` + paint + `/>`) }
	keys := []chart.Key{{Name: "entry", Mark: template.HTML(diamond(0, 6.5, "entry"))}}
	for step := 0; step < s.colours && s.Delivered > 0; step++ {
		name := strconv.Itoa(step * s.span)
		if last := min((step+1)*s.span-1, farthest); last > step*s.span {
			name += "–" + strconv.Itoa(last)
		}
		if step == 0 {
			name += " hops"
		}
		keys = append(keys, chart.Key{Name: name, Mark: dot(`fill="` + colour(step, s.colours) + `"`)})
	}
	if slices.ContainsFunc(s.Beacons, func(b lab.Beacon) bool { return b.Received == 0 && !b.Entry }) {
		keys = append(keys, chart.Key{Name: "not reached", Mark: dot(missedPaint)})
	}
	if len(s.Suspended) > 0 {
		keys = append(keys, chart.Key{Name: "suspended", Mark: template.HTML(cross(0, 5))})
	}
	if s.idle { // graph.svg has no caption to say so
		line := func(path string) template.HTML { return template.HTML(fmt.Sprintf(path, "M-7 0H7")) }
		keys = append(keys, chart.Key{Name: "delivering edge", Mark: line(usedEdges)}, chart.Key{Name: "other edge", Mark: line(idleEdges)})
	}
	return keys
}
