// Package beacon owns each beacon: its shape and the head of its lineage, the state of its steps, and the idempotency
// keys that are too new to be found on disk. Its actor is named by the handle, and exists before the beacon does.
package beacon

import (
	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/lineage"
	"beacon/runtime/processor"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// Create is the step that gives the handle its beacon, with a genesis.
type Create struct {
	Snapshot protocol.Snapshot
	Cause    lineage.Cause
	Result   lineage.Reshaped
}

// Reshape is the step that replaces the shape of revision BaseRev.
type Reshape struct {
	BaseRev int
	Shape   protocol.Shape
	Cause   lineage.Cause
	Result  lineage.Reshaped
}

// SetTrust is the step that writes the owner's new standing into the lineage.
type SetTrust struct {
	Trust protocol.Trust
	Cause lineage.Cause
}

// SetStatus is the operator's step that suspends or restores a beacon.
type SetStatus struct {
	Status string
	Reason *string
}

// Evict is the operator's step that takes a beacon out of a channel.
type Evict struct {
	Channel string
	Reason  *string
}

// Actor is one beacon.
type Actor struct {
	env    *round.Env
	handle string
	state
	dirty bool // its steps' state has changed in the open round
	// recent has the idempotency keys that a look-up on disk may have missed: the first pulse can commit between that
	// look-up and its retry's arrival here.
	recent round.Recent[*pulselog.Outcome]
}

// state is what a revision replaces, as one value so that it can be put back.
type state struct {
	profile           *wave.Profile
	program           *processor.Program
	inbound, outbound processor.State
}

// New returns the actor for a handle.
func New(env *round.Env, handle string) actor.Actor { return &Actor{env: env, handle: handle} }

// Passing reports whether a message is a change. A beacon that is only made or reshaped need not stay awake.
func Passing(message any) bool {
	_, change := message.(*round.Change)
	return change
}

// Receive implements actor.Actor.
func (a *Actor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		a.state = system.Must(store.Read(a.env.Store, a.load))
	case *wave.Wave:
		a.carry(m)
	case *round.Change:
		a.env.Pass(m, a.decide(m))
	case round.Undo:
		m()
	}
}

func (a *Actor) decide(c *round.Change) error {
	switch step := c.Step().(type) {
	case *Create:
		return a.create(c, step)
	case *Reshape:
		return a.reshape(c, step)
	case SetTrust:
		return a.setTrust(c, step)
	case SetStatus:
		return a.setStatus(c, step)
	case Evict:
		return a.evict(c, step)
	case round.Checkpoint:
		a.checkpoint(c)
	}
	return nil
}

func (a *Actor) load(view *store.View) (state, error) {
	b, err := catalog.LoadBeacon(view, a.handle)
	if b == nil {
		return state{profile: new(wave.Profile)}, err
	}
	s, err := compile(b)
	if err != nil || s.inbound == nil && s.outbound == nil {
		return s, err
	}
	stored, err := catalog.LoadStepState(view, a.handle)
	if err != nil {
		return s, err
	}
	if s.inbound, err = s.program.Inbound.ParseState(stored.Inbound); err != nil {
		return s, err
	}
	s.outbound, err = s.program.Outbound.ParseState(stored.Outbound)
	return s, err
}

func (a *Actor) checkpoint(c *round.Change) {
	a.dirty = false
	c.Write(a.saveSteps())
}

func (a *Actor) saveSteps() store.Write {
	return catalog.SaveStepState(a.handle, catalog.StepState{Inbound: a.inbound.AppendBinary(nil), Outbound: a.outbound.AppendBinary(nil)})
}
