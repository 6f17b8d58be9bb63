package report

import (
	"cmp"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"beacon/bench/lab"
	"beacon/bench/lab/topology"
)

// A layout has a place in the plane for each beacon. Neighbouring places are about 1 apart.
type layout []complex128

// mostRelaxed is the size of graph up to which every pair of beacons can be weighed, and edges can be told apart.
const mostRelaxed = 400

// closeUp cuts a large graph down to the beacons that were reached and some just beyond, if those are few enough to
// draw with their edges. Under the default budgets they are.
func closeUp(r *lab.Result) *lab.Result {
	var kept []int
	numbers := map[int]int{}
	keep := func(beacon int) {
		if _, known := numbers[beacon]; !known {
			numbers[beacon], kept = len(kept), append(kept, beacon)
		}
	}
	for i, b := range r.Beacons {
		if b.Entry || b.Received > 0 {
			keep(i)
		}
	}
	if len(r.Beacons) <= mostRelaxed || len(kept) > mostRelaxed {
		return r
	}
	for _, reached := range kept {
		for i := 0; i < len(r.Graph.Out[reached]) && len(kept) < mostRelaxed; i++ {
			keep(r.Graph.Out[reached][i])
		}
	}
	part := &lab.Result{Summary: r.Summary, Graph: &topology.Graph{Out: make([][]int, len(kept))}}
	part.Settings.Shape, part.Edges = nil, 0
	for i, beacon := range kept {
		part.Beacons = append(part.Beacons, r.Beacons[beacon])
		part.Beacons[i].From = numbers[part.Beacons[i].From]
		for _, to := range r.Graph.Out[beacon] {
			if number, known := numbers[to]; known {
				part.Graph.Out[i] = append(part.Graph.Out[i], number)
			}
		}
		slices.Sort(part.Graph.Out[i])
	}
	for range part.Graph.Edges {
		part.Edges++
	}
	return part
}

// arrange also says whether the places follow the edges, so that those are worth drawing.
func arrange(r *lab.Result) (places layout, byEdges bool) {
	n, shape := len(r.Beacons), cmp.Or(r.Settings.Shape, new(topology.Shape))
	switch plain := n == shape.Size; {
	case plain && shape.Name == "grid":
		return rows(n, *shape.Columns, false), true
	case plain && shape.Name == "chain":
		return rows(n, min(n, int(2*math.Sqrt(float64(n)))+2), true), true
	case n > mostRelaxed:
		return sunflower(r.Beacons), false
	}
	return relax(r.Graph), true
}

// rows fills a rectangle, turning back at the end of each row if it snakes.
func rows(n, columns int, snake bool) (places layout) {
	for i := range n {
		row, column := i/columns, i%columns
		if snake && row%2 == 1 {
			column = columns - 1 - column
		}
		places = append(places, complex(float64(column), float64(row)))
	}
	return places
}

// sunflower fills a disc outwards in the order of hops, so that each count of hops is a ring whose area is its share.
func sunflower(beacons []lab.Beacon) layout {
	rank := func(b lab.Beacon) int {
		if b.Entry {
			return -1
		} else if b.Received == 0 {
			return math.MaxInt
		}
		return b.Hops
	}
	order, places := make([]int, len(beacons)), make(layout, len(beacons))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(beacons[a]), rank(beacons[b])) })
	for i, beacon := range order {
		places[beacon] = cmplx.Rect(math.Sqrt(float64(i)/math.Pi), float64(i)*2*math.Pi*(2-math.Phi))
	}
	return places
}

// relax moves pairs of beacons towards the distance that they have in the graph, in ever smaller steps: stress
// minimisation by stochastic gradient descent.
func relax(g *topology.Graph) layout {
	type pair struct {
		a, b     int
		distance float64
	}
	both := make([][]int, len(g.Out))
	for edge := range g.Edges {
		both[edge.From], both[edge.To] = append(both[edge.From], edge.To), append(both[edge.To], edge.From)
	}
	var pairs []pair
	random, places, longest := rand.New(rand.NewPCG(1, 1)), make(layout, len(both)), 1.0
	for a := range both {
		places[a] = complex(random.Float64(), random.Float64())
		for b, distance := range topology.Distances(both, []int{a})[:a] {
			pairs, longest = append(pairs, pair{a, b, float64(distance)}), max(longest, float64(distance))
		}
	}
	const rounds, finest = 40, 0.01
	for round := range rounds {
		step := longest * longest * math.Pow(finest/longest/longest, float64(round)/(rounds-1))
		random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
		for _, p := range pairs {
			if p.distance == topology.Unreached { // near enough to share the picture
				p.distance = longest*0.7 + 1
			}
			gap := places[p.a] - places[p.b]
			move := gap * complex(min(step/p.distance/p.distance, 1)*(1-p.distance/(cmplx.Abs(gap)+1e-9))/2, 0)
			places[p.a], places[p.b] = places[p.a]-move, places[p.b]+move
		}
	}
	return places.level()
}

// level turns a layout so that its longest extent runs across the page, with the first beacon on the left.
func (places layout) level() layout {
	var centre, spread complex128
	for _, p := range places {
		centre += p / complex(float64(len(places)), 0)
	}
	for _, p := range places {
		spread += (p - centre) * (p - centre)
	}
	turn := cmplx.Rect(1, -cmplx.Phase(spread)/2)
	if real((places[0]-centre)*turn) > 0 {
		turn = -turn
	}
	for i := range places {
		places[i] *= turn
	}
	return places
}

// fit moves and scales a layout into a box of at most that size, and returns the box and the room that a beacon has.
func (places layout) fit(width, height, margin float64, stretch bool) (size complex128, room float64) {
	low, high := places[0], places[0]
	for _, p := range places {
		low, high = complex(min(real(low), real(p)), min(imag(low), imag(p))), complex(max(real(high), real(p)), max(imag(high), imag(p)))
	}
	across, down := (width-2*margin)/(real(high-low)+1e-9), (height-2*margin)/(imag(high-low)+1e-9)
	scale := min(across, down, 300)
	if across = min(across, 1.7*scale); !stretch {
		across = scale
	}
	left := (width - across*real(high-low)) / 2
	for i, p := range places {
		places[i] = complex(left+across*real(p-low), margin+scale*imag(p-low))
	}
	area := (across*real(high-low) + 2*margin) * (scale*imag(high-low) + 2*margin)
	return complex(width, scale*imag(high-low)+2*margin), min(scale, math.Sqrt(area/float64(len(places))))
}
