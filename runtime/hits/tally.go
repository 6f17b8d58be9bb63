package hits

import (
	"slices"
	"strings"
)

// Counts is a number of hits for each State.
type Counts [States]int64

// Add adds other counts.
func (c *Counts) Add(other *Counts) {
	for state, n := range other {
		c[state] += n
	}
}

// Sum is the hits in all states.
func (c *Counts) Sum() (sum int64) {
	for _, n := range c {
		sum += n
	}
	return sum
}

// Column counts hits by a name.
type Column map[string]*Counts

// At returns a name's counts, and starts them if need be.
func (c Column) At(name string) *Counts {
	counts := c[name]
	if counts == nil {
		counts = new(Counts)
		c[name] = counts
	}
	return counts
}

// Total adds up all the names.
func (c Column) Total() (total Counts) {
	for _, counts := range c {
		total.Add(counts)
	}
	return total
}

// Tally counts the same hits twice: by source, and by path. Crossing the two would multiply its size.
type Tally struct{ Sources, Paths Column }

// NewTally returns an empty tally.
func NewTally() Tally { return Tally{Column{}, Column{}} }

// source is a client with its signer. As a name its parts are joined by tabs, which none of them can hold.
type source struct {
	Client
	signer string
}

func (s source) name() string {
	return s.Provider + "\t" + s.Agent + "\t" + s.Category + "\t" + s.signer
}

func parseSource(name string) (s source) {
	s.Provider, name, _ = strings.Cut(name, "\t")
	s.Agent, name, _ = strings.Cut(name, "\t")
	s.Category, s.signer, _ = strings.Cut(name, "\t")
	return s
}

// TallyOf counts hits.
func TallyOf(hits []Hit) Tally {
	t := Tally{Column{}, make(Column, len(hits))}
	sources := map[source]*Counts{} // so that a name is joined once
	for i := range hits {
		h := &hits[i]
		from := source{h.Client, h.Signer}
		counts := sources[from]
		if counts == nil {
			counts = t.Sources.At(from.name())
			sources[from] = counts
		}
		counts[h.State]++
		t.Paths.At(h.Path)[h.State]++
	}
	return t
}

// Move adds the correction for a hit that has been counted, and now gets another verdict.
func (t Tally) Move(h Hit, to Verdict) {
	t.Sources.At(source{h.Client, h.Signer}.name())[h.State]--
	t.Sources.At(source{h.Client, to.Signer}.name())[to.State]++
	t.Paths.At(h.Path)[h.State]--
	t.Paths.At(h.Path)[to.State]++
}

// Other stands for the names that a day's totals had no room for.
const Other = "(other)"

// nameCost is roughly what a name takes beside its own bytes.
const nameCost = 32

// Totals is one site's day. Visitors choose its paths and some of its agents, so the room for each is bounded.
type Totals struct {
	Tally
	sourceBytes, pathBytes int
}

// NewTotals takes over a tally.
func NewTotals(t Tally) *Totals { return &Totals{t, t.Sources.bytes(), t.Paths.bytes()} }

func (c Column) bytes() (sum int) {
	for name := range c {
		sum += len(name) + nameCost
	}
	return sum
}

// Add adds a tally, and returns it as it was counted: with Other for the names that did not fit in room bytes.
func (t *Totals) Add(more Tally, room int) Tally {
	return Tally{
		Sources: t.Sources.admit(more.Sources, &t.sourceBytes, room, otherSource),
		Paths:   t.Paths.admit(more.Paths, &t.pathBytes, room, func(string) string { return Other }),
	}
}

// otherSource keeps what comes from the table, of which there is only so much.
func otherSource(name string) string {
	s := parseSource(name)
	if s.Category == MarkdownClient {
		s.Agent = Other
	}
	if s.signer != "" {
		s.signer = Other
	}
	return s.name()
}

func (c Column) admit(more Column, used *int, room int, other func(string) string) Column {
	counted := make(Column, len(more))
	for name, counts := range more {
		kept := c[name]
		// A correction for hits that were counted under Other must go there too.
		if kept == nil && *used+len(name)+nameCost > room || !kept.covers(counts) {
			name = other(name)
			kept = c[name]
		}
		if kept == nil {
			kept, *used = c.At(strings.Clone(name)), *used+len(name)+nameCost
		}
		kept.Add(counts)
		counted.At(name).Add(counts)
	}
	return counted
}

// covers reports whether counts, which may be nil, have all that a correction takes away.
func (c *Counts) covers(correction *Counts) bool {
	after := *correction
	if c != nil {
		after.Add(c)
	}
	return slices.Min(after[:]) >= 0
}
