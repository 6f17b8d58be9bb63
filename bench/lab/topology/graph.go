// Package topology owns what the lab builds: graphs drawn from a shape and a seed, or read from an edge list, GraphML
// or a scenario. It does no I/O. The same source and seed give the same Scenario, and an error in a file names its line.
package topology

import (
	"fmt"
	"slices"
)

// The limits. An edge that goes both ways is two arcs.
const (
	MaxBeacons = 100_000
	MaxArcs    = 4_000_000
	MaxFile    = 256 << 20
)

var errTooLarge = fmt.Errorf("a topology has at most %d beacons and %d arcs (an edge that goes both ways is two)", MaxBeacons, MaxArcs)

// A Graph numbers its beacons in the order that they were first named.
type Graph struct {
	Names []string
	Out   [][]int // for each beacon its neighbours, rising, without repeats or itself

	numbers map[string]int
	arcs    int
}

// Find returns a beacon's number.
func (g *Graph) Find(name string) (int, error) {
	number, known := g.numbers[name]
	if !known {
		return 0, fmt.Errorf("there is no beacon %.64q; the first is %.64q, of %d", name, g.Names[0], len(g.Names))
	}
	return number, nil
}

// add returns a beacon's number, which is the next if its name is new.
func (g *Graph) add(name string) int {
	number, known := g.numbers[name]
	if !known {
		if g.numbers == nil {
			g.numbers = map[string]int{}
		}
		number = len(g.Names)
		g.numbers[name], g.Names, g.Out = number, append(g.Names, name), append(g.Out, nil)
	}
	return number
}

func (g *Graph) join(from, to int, directed bool) {
	if from == to {
		return
	}
	g.Out[from] = append(g.Out[from], to)
	if g.arcs++; !directed {
		g.join(to, from, true)
	}
}

func (g *Graph) tooLarge() bool { return len(g.Names) > MaxBeacons || g.arcs > MaxArcs }

// settle ends the building.
func (g *Graph) settle() error {
	if g.tooLarge() {
		return errTooLarge
	}
	if len(g.Names) < 2 {
		return fmt.Errorf("a topology needs at least 2 beacons, and this has %d", len(g.Names))
	}
	for i, out := range g.Out {
		slices.Sort(out)
		g.Out[i] = slices.Compact(out)
	}
	return nil
}

// An Edge goes both ways unless it is Directed.
type Edge struct {
	From, To int
	Directed bool
}

// Edges yields each edge once.
func (g *Graph) Edges(yield func(Edge) bool) {
	for from, out := range g.Out {
		for _, to := range out {
			_, back := slices.BinarySearch(g.Out[to], from)
			if (!back || from < to) && !yield(Edge{from, to, !back}) {
				return
			}
		}
	}
}

// Unreached is the distance of a beacon to which no path leads.
const Unreached = -1

// Distances searches breadth first. The beacons in starts[0] are at 0, and those in starts[1] at 1 or less.
func Distances(out [][]int, starts ...[]int) []int {
	distances := slices.Repeat([]int{Unreached}, len(out))
	var queue []int
	visit := func(beacons []int, distance int) {
		for _, beacon := range beacons {
			if distances[beacon] == Unreached {
				distances[beacon], queue = distance, append(queue, beacon)
			}
		}
	}
	for distance, beacons := range starts {
		visit(beacons, distance)
	}
	for i := 0; i < len(queue); i++ {
		visit(out[queue[i]], distances[queue[i]]+1)
	}
	return distances
}
