package propagation

import (
	"fmt"
	"math/rand/v2"
)

// dice makes the random parts of one graph.
type dice struct {
	*rand.Rand
	handles, channels []string
	missing           string // a handle that no beacon has
}

func newDice(seed uint64) dice {
	d := dice{Rand: rand.New(rand.NewPCG(seed, 1)), missing: fmt.Sprintf("g%d-missing", seed)}
	for i := range 5 + d.IntN(6) {
		d.handles = append(d.handles, fmt.Sprintf("g%d-b%d", seed, i))
	}
	for i := range 2 + d.IntN(3) {
		d.channels = append(d.channels, fmt.Sprintf("g%d-c%d", seed, i))
	}
	return d
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) kind() string { return pick(d, "red", "green", "blue") }

func (d dice) handle() string {
	if d.IntN(12) == 0 {
		return d.missing
	}
	return pick(d, d.handles...)
}

func (d dice) address() string {
	return pick(d, "beacon:"+d.handle(), "channel:"+pick(d, d.channels...))
}

func (d dice) memberships() []string {
	joined := []string{}
	for _, i := range d.Perm(len(d.channels)) {
		if d.IntN(5) < 2 {
			joined = append(joined, d.channels[i])
		}
	}
	return joined
}

func (d dice) links() []link {
	links := []link{}
	for range pick(d, 0, 0, 1, 3) {
		links = append(links, link{d.handle(), pick(d, nil, []string{d.kind(), "aggregate"})})
	}
	return links
}

func (d dice) steps(count int, echoes bool) []*step {
	steps := []*step{}
	for len(steps) < count {
		next := pick(d,
			&step{Op: "forward", To: d.address()}, &step{Op: "forward", To: d.address()}, &step{Op: "forward", To: d.address()},
			&step{Op: "echo", Kind: pick(d, "", d.kind())},
			&step{Op: "filter", Where: []condition{pick(d, condition{"kind", "ne", d.kind()}, condition{"payload.n", "gt", d.IntN(5)})}},
			pick(d, &step{Op: "set", Path: "kind", Value: d.kind()}, &step{Op: "set", Path: "payload.n", Value: d.IntN(10)}),
			&step{Op: "tag", Tags: []string{d.kind()}},
			&step{Op: "window", Size: 1 + d.IntN(3), Field: "payload.n", Aggregate: []string{"count", "sum"}, Pass: d.IntN(4) == 0},
		)
		if echoes || next.Op != "echo" {
			steps = append(steps, next)
		}
	}
	return steps
}

func (d dice) inbound() []*step  { return d.steps(pick(d, 0, 0, 1, 2, 3, 4), true) }
func (d dice) outbound() []*step { return d.steps(pick(d, 0, 0, 1, 3), false) }

func (d dice) pulse() pulse {
	return pulse{To: pick(d, "*", d.address(), d.address(), d.address()), Kind: d.kind(), Payload: object{"n": d.IntN(10)}, Tags: pick(d, []string{}, []string{"red"})}
}
