package wave

import (
	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Submit is one request to send pulses from one beacon. It goes from the gateway to the entity's actor, then waits at
// Home for a wave. Whoever holds it may write to it; the gateway reads the results after Answer.
type Submit struct {
	Credential signing.Credential
	Beacon     string // a handle that the gateway found to be the entity's
	Origin     string // the caller's address
	Lane       *Lane  // nil over HTTP, where requests have no order
	Pulses     []Pulse

	// Answer is called once every pulse is settled and on disk, or with an error that refuses them all.
	Answer func(error)
	// Report asks Home to send the entity a Report.
	Report bool
}

// Lane is a socket's order: its pulses get rising seqs, whichever beacons they come from.
type Lane struct {
	// Broken says that a pulse in the lane was lost, so no later one may commit. The core guards it.
	Broken bool
	// Number names the lane to the leader. The uplink gives it.
	Number uint64
}

// Pulse is a draft, and what became of it. It is settled once it has an Err or an Outcome.
type Pulse struct {
	protocol.Draft
	Fingerprint protocol.Fingerprint // if it has an idempotency key

	Err       error
	Outcome   *pulselog.Outcome
	Duplicate bool             // Outcome is that of an earlier pulse
	Record    *pulselog.Record // nil if it was dropped; a duplicate's is for the gateway to find

	Charged bool // it took from the entity's rate
}

// Settled reports whether the pulse needs no wave.
func (p *Pulse) Settled() bool { return p.Err != nil || p.Outcome != nil }

// Repeat settles a pulse whose idempotency key has been used.
func (p *Pulse) Repeat(first *pulselog.Outcome) {
	if first.Fingerprint != p.Fingerprint {
		p.Err = protocol.IdempotencyConflict.Errorf("this beacon used that idempotency key for a different pulse")
		return
	}
	p.Outcome, p.Duplicate = first, true
}

// Settled reports whether no pulse needs a wave.
func (s *Submit) Settled() bool {
	for i := range s.Pulses {
		if !s.Pulses[i].Settled() {
			return false
		}
	}
	return true
}

// Report tells an entity how the pulses that it let through ended.
type Report struct{ Sent, Unspent int }

// Tally makes the report of a settled Submit.
func (s *Submit) Tally() (r Report) {
	for i := range s.Pulses {
		if p := &s.Pulses[i]; p.Charged && (p.Err != nil || p.Duplicate) {
			r.Unspent++
		} else if p.Charged {
			r.Sent++
		}
	}
	return r
}
