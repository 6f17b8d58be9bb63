// Package wave owns propagation: whom a pulse and its relays reach, in what order, and where the budgets stop them.
//
// A Wave is a message, and holds no actor's state. One actor has it at a time, asks Next what it needs, does that if
// it can, and otherwise sends it on. So budgets are exact without a lock, and the rules here run without any actor.
// A wave finishes each pulse, relays included, before it starts the next: how pulses happen to be grouped into waves
// never changes what they do.
package wave

import (
	"sync/atomic"

	"beacon/persistence/journal"
	"beacon/persistence/pulselog"
	"beacon/runtime/processor"
	"beacon/runtime/protocol"
	"beacon/runtime/schema"
	"beacon/runtime/system"
)

// Round is what the waves of one round share.
type Round struct {
	Number uint64 // the store's version once the round is on disk
	Now    protocol.Time
	Limits *protocol.Limits
	// Horizon is a round that every look-up of an idempotency key, begun or yet to begin, sees on disk.
	Horizon uint64
	// Seq is the last seq given out. A pulse is numbered when it is made, since an echo's payload holds its id.
	Seq atomic.Uint64
}

// Profile is what a wave may know of a beacon without being at it. It is replaced, never changed.
type Profile struct {
	*protocol.Beacon // nil if there is no such beacon
	Schema           *schema.Schema
	Stepped          bool // it has inbound steps
}

// Task is what a wave needs next.
type Task struct {
	At system.Name
	// Launch is a pulse for its sender to check and pass to Wave.Launch. Target is set for a direct call.
	Launch *Pulse
	Target *Profile
	// Receive is a signal to run through the beacon's inbound steps and pass to Wave.Received.
	Receive *processor.Input
}

// quota bounds a wave's work, in bytes stored, so that one sender cannot make a round long. The pulse that passes it
// is finished, and the rest wait for the next round.
const (
	quota     = 1 << 20
	visitCost = 64
)

// Wave carries the waiting pulses of one lane.
type Wave struct {
	*Round
	// Batch collects what the wave would store.
	Batch journal.Batch
	// Dirty lists the beacons whose step state must be stored with this round.
	Dirty []string

	submits   []*Submit
	node      *Submit // the node's own pulses, if those are what it carries
	submit, n int     // the pulse under way, or the next
	spent     int     // of the quota
	profiles  map[string]*Profile
	rosters   map[string]*Roster
	family    family
	input     processor.Input
	slabs
}

// New returns a wave for submits, in their order.
func New(round *Round, submits []*Submit) *Wave {
	w := &Wave{Round: round, submits: submits, profiles: map[string]*Profile{}}
	for _, s := range submits {
		w.expected = min(w.expected+len(s.Pulses), maxSlab)
	}
	w.Batch.Records = make([]*pulselog.Record, 0, w.expected)
	return w
}

// FromNode returns a wave for pulses that the node sends into its own channels. It has no quota, since they commit
// with the change that made them.
func FromNode(round *Round, pulses []Pulse) *Wave {
	s := &Submit{Pulses: pulses, Answer: func(error) {}}
	w := New(round, []*Submit{s})
	w.node = s
	return w
}

// Meet tells the wave about the beacon that holds it.
func (w *Wave) Meet(handle string, profile *Profile) {
	w.profiles[handle] = profile
	w.spent += visitCost
}

// Lend gives the wave a channel's roster for the rest of the round.
func (w *Wave) Lend(channel string, roster *Roster) {
	if w.rosters == nil {
		w.rosters = map[string]*Roster{}
	}
	w.rosters[channel] = roster
}

// Next goes as far as the wave can on what it knows, and returns what stops it. At the end that is Home.
func (w *Wave) Next() Task {
	for {
		if w.family.pulse != nil {
			if task, needed := w.propagate(); needed {
				return task
			}
			w.finish()
		}
		s, p := w.unsettled()
		if p == nil {
			return Task{At: Home}
		}
		if s != w.node {
			return w.start(s, p)
		}
		w.Launch(&Profile{Beacon: protocol.NodeSender(p.To.Channel)}, &processor.Output{Signal: p.Signal})
	}
}

func (w *Wave) unsettled() (*Submit, *Pulse) {
	for ; w.submit < len(w.submits); w.submit, w.n = w.submit+1, 0 {
		s := w.submits[w.submit]
		for ; w.n < len(s.Pulses); w.n++ {
			if p := &s.Pulses[w.n]; !p.Settled() {
				return s, p
			}
		}
	}
	return nil, nil
}

func (w *Wave) start(s *Submit, p *Pulse) Task {
	target := w.profiles[p.To.Beacon]
	switch {
	case w.spent > quota:
		return Task{At: Home}
	case p.To.Beacon != "" && target == nil:
		return Task{At: Beacon(p.To.Beacon)}
	}
	return Task{At: Beacon(s.Beacon), Launch: p, Target: target}
}

// Split divides the submits of a wave that is Home into those it finished, and those left for the next round.
func (w *Wave) Split() (done, left []*Submit) { return w.submits[:w.submit], w.submits[w.submit:] }
