package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A Shape is a family of graphs, with its parameters. One that is nil takes its default.
type Shape struct {
	Name        string   `json:"shape"`
	Size        int      `json:"size"`
	Branching   *int     `json:"branching,omitzero"`   // tree: children of a beacon
	Columns     *int     `json:"columns,omitzero"`     // grid
	Degree      *int     `json:"degree,omitzero"`      // random: on average; small-world: before rewiring
	Probability *float64 `json:"probability,omitzero"` // random: of each edge, in place of Degree
	Rewire      *float64 `json:"rewire,omitzero"`      // small-world: the chance that an edge moves
	Attach      *int     `json:"attach,omitzero"`      // scale-free: edges of each newcomer
}

// DefaultSize is the number of beacons in a shape that names none.
const DefaultSize = 20

// Shapes are the names that a Shape can have.
var Shapes = []string{"chain", "ring", "star", "tree", "grid", "mesh", "random", "small-world", "scale-free"}

// ShapeName returns a name as Shapes spells it.
func ShapeName(name string) (string, error) {
	letters := strings.NewReplacer("-", "", "_", "", " ", "")
	plain := letters.Replace(strings.ToLower(name))
	if plain == "full" || plain == "fullmesh" {
		return "mesh", nil
	}
	for _, shape := range Shapes {
		if plain == letters.Replace(shape) {
			return shape, nil
		}
	}
	return "", fmt.Errorf("there is no shape %.64q; the shapes are %s", name, strings.Join(Shapes, ", "))
}

// Parameters returns those that the shape has been given, by name.
func (s Shape) Parameters() map[string]float64 {
	given := map[string]float64{}
	for name, value := range map[string]*int{"branching": s.Branching, "columns": s.Columns, "degree": s.Degree, "attach": s.Attach} {
		if value != nil {
			given[name] = float64(*value)
		}
	}
	for name, value := range map[string]*float64{"probability": s.Probability, "rewire": s.Rewire} {
		if value != nil {
			given[name] = *value
		}
	}
	return given
}

// takers has, for each parameter, the shapes that take it.
var takers = map[string][]string{
	"branching": {"tree"}, "columns": {"grid"}, "degree": {"random", "small-world"},
	"probability": {"random"}, "rewire": {"small-world"}, "attach": {"scale-free"},
}

// CheckUse refuses a parameter that none of the named shapes has, which would otherwise be ignored.
func (s Shape) CheckUse(names ...string) error {
	for _, parameter := range slices.Sorted(maps.Keys(s.Parameters())) {
		if !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(takers[parameter], name) }) {
			return fmt.Errorf("%s is only for the shape %s", parameter, strings.Join(takers[parameter], " or "))
		}
	}
	if s.Degree != nil && s.Probability != nil && !slices.Contains(names, "small-world") {
		return errors.New("a random graph takes degree or probability, not both")
	}
	return nil
}

// settled returns the shape with its own parameters filled in, and no others.
func (s Shape) settled() (Shape, error) {
	n, out := s.Size, Shape{Name: s.Name, Size: s.Size}
	err := within("size", n, 2, MaxBeacons)
	switch s.Name {
	case "tree":
		out.Branching = cmp.Or(s.Branching, new(2))
		err = cmp.Or(err, within("branching", *out.Branching, 1, MaxBeacons))
	case "grid":
		out.Columns = cmp.Or(s.Columns, new(int(math.Ceil(math.Sqrt(float64(n))))))
		err = cmp.Or(err, within("columns", *out.Columns, 1, n))
	case "random":
		degree := *cmp.Or(s.Degree, new(min(4, n-1)))
		out.Probability = cmp.Or(s.Probability, new(float64(degree)/float64(n-1)))
		err = cmp.Or(err, within("degree", degree, 0, n-1), within("probability", *out.Probability, 0, 1))
		if s.Probability == nil {
			out.Degree = &degree // which a sweep of sizes holds still
		}
	case "small-world":
		out.Degree, out.Rewire = cmp.Or(s.Degree, new(min(4, (n-1)&^1))), cmp.Or(s.Rewire, new(0.1))
		err = cmp.Or(err, within("size", n, 3, MaxBeacons), within("degree", *out.Degree, 2, n-1), within("rewire", *out.Rewire, 0, 1))
		if err == nil && *out.Degree%2 == 1 {
			err = errors.New("a small world's degree must be even: half of a beacon's neighbours are on each side")
		}
	case "scale-free":
		out.Attach = cmp.Or(s.Attach, new(min(2, n-1)))
		err = cmp.Or(err, within("attach", *out.Attach, 1, n-1))
	}
	return out, err
}

func within[T int | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", name, low, high, value)
}

// draw adds a settled shape to an empty graph. Directed edges lead away from the first beacon where the shape allows.
func (s Shape) draw(g *Graph, directed bool, seed uint64) {
	for i := range s.Size {
		g.add(strconv.Itoa(i))
	}
	random := rand.New(rand.NewPCG(seed, 0))
	join := func(from, to int) { g.join(from, to, directed) }
	switch s.Name {
	case "chain":
		tree(s.Size, 1, join)
	case "ring":
		tree(s.Size, 1, join)
		join(s.Size-1, 0)
	case "star":
		tree(s.Size, s.Size, join)
	case "tree":
		tree(s.Size, *s.Branching, join)
	case "grid":
		grid(s.Size, *s.Columns, join)
	case "mesh":
		gilbert(g, 1, directed, random)
	case "random":
		gilbert(g, *s.Probability, directed, random)
	case "small-world":
		wattsStrogatz(g, *s.Degree, *s.Rewire, directed, random)
	case "scale-free":
		barabasiAlbert(g, *s.Attach, directed, random)
	}
}

func tree(n, branching int, join func(from, to int)) {
	for i := 1; i < n; i++ {
		join((i-1)/branching, i)
	}
}

func grid(n, columns int, join func(from, to int)) {
	for i := 1; i < n; i++ {
		if i%columns > 0 {
			join(i-1, i)
		}
		if i >= columns {
			join(i-columns, i)
		}
	}
}

// gilbert is G(n, p). It draws the gap to each next edge, so its time grows with the edges and not with n².
func gilbert(g *Graph, p float64, directed bool, random *rand.Rand) {
	n := len(g.Names)
	gap := func() int { return int(min(random.ExpFloat64()/-math.Log1p(-p), float64(n))) }
	for from := 0; from < n && p > 0 && !g.tooLarge(); from++ {
		first := from + 1
		if directed {
			first = 0
		}
		for to := first + gap(); to < n; to += 1 + gap() {
			g.join(from, to, directed)
		}
	}
}

// wattsStrogatz joins each beacon to the nearest on a ring, then moves the far end of some edges to a stranger.
func wattsStrogatz(g *Graph, degree int, rewire float64, directed bool, random *rand.Rand) {
	n := len(g.Names)
	if n*degree/2 > MaxArcs {
		g.arcs = MaxArcs + 1
		return
	}
	joined, degrees := map[[2]int]bool{}, make([]int, n)
	pair := func(a, b int) [2]int { return [2]int{min(a, b), max(a, b)} }
	for i := range n * degree / 2 {
		joined[pair(i%n, (i+1+i/n)%n)], degrees[i%n] = true, degree
	}
	for i := range n * degree / 2 {
		from, to := i%n, (i+1+i/n)%n
		if random.Float64() < rewire && degrees[from] < n-1 {
			old := to
			for to == from || joined[pair(from, to)] {
				to = random.IntN(n)
			}
			joined[pair(from, old)], joined[pair(from, to)] = false, true
			degrees[old], degrees[to] = degrees[old]-1, degrees[to]+1
		}
		g.join(from, to, directed)
	}
}

// barabasiAlbert grows a star of attach+1 beacons. Each newcomer chooses that many, in proportion to their degrees.
func barabasiAlbert(g *Graph, attach int, directed bool, random *rand.Rand) {
	var ends []int // each beacon once for each of its edges
	join := func(from, to int) {
		g.join(from, to, directed)
		ends = append(ends, from, to)
	}
	tree(attach+1, attach, join)
	chosenBy := make([]int, len(g.Names))
	for newcomer := attach + 1; newcomer < len(g.Names) && !g.tooLarge(); newcomer++ {
		for earlier := len(ends); len(ends) < earlier+2*attach; {
			if old := ends[random.IntN(earlier)]; chosenBy[old] != newcomer {
				chosenBy[old] = newcomer
				join(old, newcomer)
			}
		}
	}
}
