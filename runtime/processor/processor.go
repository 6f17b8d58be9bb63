// Package processor owns the ten steps of a beacon's `processors`: it checks and compiles them, and runs a signal
// through them. It does no I/O and takes the time as an argument. Delivering what the steps send is the caller's job.
//
// Steps work on canonical JSON without decoding it, leave it canonical, and never write into a slice they were given.
// A step reads the payload at most twice however many paths it names, plus once for each `contains`. The content of a
// private pulse reaches no State, and no Send but an echo.
package processor

import (
	"bytes"

	"beacon/runtime/protocol"
)

// Program is a beacon's compiled processors. It is immutable, so goroutines may share it.
type Program struct{ Inbound, Outbound Chain }

// Chain is the steps of one direction, in order.
type Chain []step

// step is one of the types that run.apply lists. A method called through an interface would put every run on the heap.
type step any

// Input is one signal on its way into a chain.
type Input struct {
	Signal  protocol.Signal
	Now     protocol.Time
	Private bool   // never forwarded; passes a window unchanged and uncounted; may be echoed
	Echo    bool   // this pulse is an echo, so forward and echo steps are skipped
	Seq     uint64 // the pulse being processed, for echo_of; 0 on outbound
	// MaxPayload is the node's payload_bytes, or 0 for none. Steps may grow a payload to twice that, plus 1 KiB.
	MaxPayload int
}

// Output is what a chain made of one signal.
type Output struct {
	Signal       protocol.Signal // as it left the last step that ran; an unchanged payload is the input's own slice
	Dropped      bool
	TooLarge     bool // dropped because a step would have made the payload too long or too deep
	Altered      bool // Signal differs from the input, if only in its tags or annotations
	StateChanged bool
	Generation   int    // how many windows made a new signal on the way
	Sends        []Send // in the order their steps ran; a later drop does not recall them
}

// Send is a relay that a step asks for.
type Send struct {
	Echo       bool
	To         protocol.Address // for a forward
	Signal     protocol.Signal
	Generation int // at that step
}

// run is one signal's passage through a chain. out.Signal is the signal as it stands.
type run struct {
	in    Input
	out   Output
	state State
}

// Run takes a signal through the steps until one drops it. It updates state, which must have come from this chain.
func (c Chain) Run(state State, in Input) Output {
	r := run{in: in, out: Output{Signal: in.Signal}, state: state}
	for i := 0; i < len(c) && !r.out.Dropped; i++ {
		r.apply(c[i])
	}
	var changed bool
	r.out.Signal, changed = r.settled()
	// Tags are only ever added.
	r.out.Altered = changed || len(r.out.Signal.Tags) != len(in.Signal.Tags) ||
		!bytes.Equal(r.out.Signal.Annotations, in.Signal.Annotations)
	return r.out
}

func (r *run) apply(s step) {
	switch s := s.(type) {
	case *filter:
		s.apply(r)
	case *pick:
		s.apply(r)
	case *rename:
		s.apply(r)
	case *set:
		s.apply(r)
	case *tag:
		s.apply(r)
	case *throttle:
		s.apply(r)
	case *window:
		s.apply(r)
	case *phaseAlign:
		s.apply(r)
	case *forward:
		s.apply(r)
	case *echo:
		s.apply(r)
	}
}

// settled returns the signal as it stands, and whether its kind, phase or payload differs from the input's. Judging
// by the result means that steps which undo each other leave no mark.
func (r *run) settled() (s protocol.Signal, changed bool) {
	s, was := r.out.Signal, &r.in.Signal
	samePayload := bytes.Equal(s.Payload, was.Payload)
	if samePayload {
		s.Payload = was.Payload
	}
	changed = !samePayload || s.Kind != was.Kind || !bytes.Equal(s.Phase, was.Phase)
	s.Transformed = was.Transformed || changed
	return s, changed
}

// growthSlack lets a window's aggregate hold two payloads of the largest size beside its own keys and numbers.
const growthSlack = 1 << 10

// grow replaces the payload with one that may be longer. No check at compile time could do this job: every window on
// a relay's way can double the payload, and they belong to different beacons.
func (r *run) grow(payload []byte) {
	if r.in.MaxPayload > 0 && len(payload) > 2*r.in.MaxPayload+growthSlack {
		r.dropTooLarge()
		return
	}
	r.out.Signal.Payload = payload
}

func (r *run) dropTooLarge() { r.out.Dropped, r.out.TooLarge = true, true }
