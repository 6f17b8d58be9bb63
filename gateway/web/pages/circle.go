package pages

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"beacon/gateway/web/frame"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// The circle's measures, in the units of the drawing in part.live.html, whose centre is 0,0.
const (
	radius   = 100
	dotStep  = 12 // between the dots that share a sector
	dotDepth = 7  // how many fit before the centre
	sectors  = 20 // each has one label
)

const listedMembers = 16

// Circle is a channel's most recently active listed members, and where their phases lie.
type Circle struct {
	Members []Member // the first few
	More    bool     // than Members
	Only    int      // how many were placed, if not all
	Dots    []Dot
	Labels  []Label
	Groups  []protocol.Harmony
	Minutes float64
}

// Member is a beacon with its rhythm. Its phase is the one that it declares, if it has not pulsed with any.
type Member struct {
	protocol.Rhythm
	Declared bool
}

// Dot is a member on the circle.
type Dot struct {
	Member
	X, Y float64
}

// Label names the first member in a sector, and counts the others.
type Label struct {
	Text, Anchor string
	X, Y         float64
}

// NewCircle lays out a channel's members.
func NewCircle(found *protocol.Directory, harmonics *protocol.Harmonics) *Circle {
	c := &Circle{More: len(found.Beacons) > listedMembers, Groups: harmonics.Groups, Minutes: harmonics.WindowMin}
	if found.HasMore {
		c.Only = len(found.Beacons)
	}
	rhythms := map[string]protocol.Rhythm{}
	for _, rhythm := range harmonics.Beacons {
		rhythms[rhythm.Handle] = rhythm
	}
	var crowds [sectors][]Member
	for i := range found.Beacons {
		b := &found.Beacons[i]
		m := Member{Rhythm: rhythms[b.Handle]}
		m.Handle = b.Handle
		if phase, declared := canon.Number(b.Phase); declared && m.Coherence == nil {
			m.Phase, m.Declared = &phase, true
		}
		if i < listedMembers {
			c.Members = append(c.Members, m)
		}
		if m.Phase != nil {
			sector := int(math.Round(*m.Phase*sectors)) % sectors
			crowds[sector] = append(crowds[sector], m)
		}
	}
	slices.SortFunc(c.Members, byHandle) // by activity they would change places at every update
	for sector, crowd := range crowds {
		if slices.SortFunc(crowd, byHandle); len(crowd) > 0 {
			c.place(float64(sector)/sectors, crowd)
		}
	}
	return c
}

func byHandle(a, b Member) int { return strings.Compare(a.Handle, b.Handle) }

func (c *Circle) place(phase float64, crowd []Member) {
	for depth, m := range crowd {
		x, y := point(*m.Phase, float64(radius-depth%dotDepth*dotStep))
		c.Dots = append(c.Dots, Dot{m, x, y})
	}
	label := Label{Text: frame.Clip(11, crowd[0].Handle), Anchor: "middle"}
	if len(crowd) > 1 {
		label.Text += fmt.Sprintf(" +%d", len(crowd)-1)
	}
	switch label.X, label.Y = point(phase, radius+14); {
	case label.X > 0:
		label.Anchor = "start"
	case label.X < 0:
		label.Anchor = "end"
	default:
		label.Y *= 1.08 // clear of its neighbours
	}
	c.Labels = append(c.Labels, label)
}

// point puts phase 0 at the top, and goes clockwise.
func point(phase, distance float64) (x, y float64) {
	sin, cos := math.Sincos(2 * math.Pi * phase)
	return math.Round(10*distance*sin) / 10, math.Round(-10*distance*cos) / 10
}
