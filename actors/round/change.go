package round

import (
	"beacon/actors/wave"
	"beacon/persistence/journal"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
	"beacon/runtime/system"
)

// Env is what the state-owning actors of one epoch work with.
type Env struct {
	*system.Registry
	Store  *store.Store
	Limits *protocol.Limits
	Notary *signing.Notary
}

// Change is an acquire, a reshape or anything else that alters the topology. Like a wave it is a message that one
// actor holds at a time, but it has a round to itself. Each actor on its route decides one step: it may refuse, add
// writes, and add steps for others. If any refuses, the rest are told to undo theirs and nothing is written.
type Change struct {
	*wave.Round
	Batch journal.Batch
	// Answer is called when the change, and all that its verdict rests on, is on disk. It may be nil.
	Answer func(error)

	route   []stop
	undo    []stop
	refusal error
}

type stop struct {
	at   system.Name
	step any
}

// Undo is a message that takes back one step. Its actor calls it.
type Undo func()

// Checkpoint is the step that asks a beacon for the state of its steps at the end of a round.
type Checkpoint struct{}

// returned is a change that has been all along its route.
type returned struct{ *Change }

// Then adds a step to the end of the route.
func (c *Change) Then(at system.Name, step any) *Change {
	c.route = append(c.route, stop{at, step})
	return c
}

// Step is what the actor that holds the change must decide.
func (c *Change) Step() any { return c.route[0].step }

// Write adds to what the change stores.
func (c *Change) Write(writes ...store.Write) { c.Batch.Writes = append(c.Batch.Writes, writes...) }

// OnRefusal says how to take back the current step.
func (c *Change) OnRefusal(undo Undo) { c.undo = append(c.undo, stop{c.route[0].at, undo}) }

// Pass ends the current step with a verdict, and sends the change on.
func (env *Env) Pass(c *Change, refusal error) {
	c.route, c.refusal = c.route[1:], refusal
	env.dispatch(c)
}

func (env *Env) dispatch(c *Change) {
	if c.refusal != nil || len(c.route) == 0 {
		env.Send(wave.Home, returned{c})
		return
	}
	env.Send(c.route[0].at, c)
}
