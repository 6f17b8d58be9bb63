package topology

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxSteps is how many inbound steps the protocol allows a beacon.
const MaxSteps = 16

// A Scenario is a graph, along whose edges every beacon passes pulses on, and whatever else a file asked for.
type Scenario struct {
	Graph
	Shape       *Shape         // with its defaults, if the graph was drawn from one
	Beacons     map[int]Beacon // those that have more than edges
	Channels    [][]int        // the members of each, rising
	Senders     []Sender
	Load        Load // for senders that do not say
	Suspensions []Suspension
	Warnings    []string // of what may not have been read as the file's author meant
}

// A Beacon runs its Inbound steps before it passes a pulse along its edges.
type Beacon struct {
	Inbound, Outbound []Step
	Links             []int
}

// A Step is a processor step. If it is a forward, To replaces its "to".
type Step struct {
	Fields map[string]any
	To     *Target
}

// A Target is a beacon or a channel, by its number.
type Target struct {
	Channel bool
	Number  int
}

// A Sender's pulses go along its beacon's edges and links, and to To if it has one.
type Sender struct {
	Beacon   int
	To       *Target
	Kind     string
	Payloads []jsontext.Value // sent in a cycle
	Load
}

// A Load says how much a sender sends. What is zero or nil is unsaid. Duration stands for a Count at that Rate.
type Load struct {
	Count        int           `json:"count"`
	Rate         float64       `json:"rate,omitzero"`
	Duration     time.Duration `json:"-"`
	HopLimit     *int          `json:"hop_limit"`
	FanoutBudget *int          `json:"fanout_budget"`
}

// Or fills in what a load leaves unsaid from another.
func (l Load) Or(other Load) Load {
	if l.Count == 0 && l.Duration == 0 {
		l.Count, l.Duration = other.Count, other.Duration
	}
	l.Rate, l.HopLimit, l.FanoutBudget = cmp.Or(l.Rate, other.Rate), cmp.Or(l.HopLimit, other.HopLimit), cmp.Or(l.FanoutBudget, other.FanoutBudget)
	return l
}

// A Suspension stops a beacon from relaying: After so many pulses if that is set, and otherwise At a time.
type Suspension struct {
	Beacon int
	After  *int
	At     time.Duration
}

func (s *Scenario) members(target *Target) []int {
	switch {
	case target == nil:
		return nil
	case target.Channel:
		return s.Channels[target.Number]
	}
	return []int{target.Number}
}

func (s *Scenario) forwards(steps []Step) (beacons []int) {
	for _, step := range steps {
		beacons = append(beacons, s.members(step.To)...)
	}
	return beacons
}

// relays returns for each beacon those that it can pass a pulse on to.
func (s *Scenario) relays() [][]int {
	out := slices.Clone(s.Out)
	for number, beacon := range s.Beacons {
		out[number] = slices.Concat(out[number], s.forwards(beacon.Inbound))
	}
	return out
}

// starts returns those that a sender's pulse reaches itself, and those that its outbound steps relay it to.
func (s *Scenario) starts(sender Sender) (direct, relayed []int) {
	own := s.Beacons[sender.Beacon]
	return slices.Concat(s.members(sender.To), s.Out[sender.Beacon], own.Links), s.forwards(own.Outbound)
}

// Hops returns the fewest hops with which each beacon could get a sender's pulse, if no step or budget stopped it.
func (s *Scenario) Hops(sender Sender) []int {
	out := s.relays()
	out[sender.Beacon] = nil
	direct, relayed := s.starts(sender)
	return Distances(out, direct, relayed)
}

// Routes is the graph with every way that these senders' pulses can take: edges, forwards, channels and links.
func (s *Scenario) Routes(senders []Sender) *Graph {
	g := &Graph{Names: s.Names, Out: s.relays()}
	for _, sender := range senders {
		direct, relayed := s.starts(sender)
		g.Out[sender.Beacon] = slices.Concat(g.Out[sender.Beacon], direct, relayed)
	}
	for from, out := range g.Out {
		g.Out[from] = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(out))), func(to int) bool { return to == from })
	}
	return g
}
