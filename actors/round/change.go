package round

import (
	"beacon/actors/wave"
	"beacon/persistence/journal"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// Change is an acquire, a reshape or any other write that is not a pulse. Like a wave it is a message that one
// actor holds at a time, but it has a round to itself. Each actor on its route decides one step: it may refuse, add
// writes, and add steps for others. If any refuses, the rest are told to undo theirs and nothing is written.
type Change struct {
	*wave.Round
	Batch journal.Batch
	// Answer is called when the change, and all that its verdict rests on, is on disk. It may be nil.
	Answer func(error)

	route   []Stop
	undo    []Stop
	refusal error
	pulses  []wave.Pulse
}

// Stop is one step of a route, and the actor that decides it.
type Stop struct {
	At   system.Name
	Step any
}

// Undo is a message that takes back one step. Its actor calls it.
type Undo func()

// Checkpoint is the step that asks a beacon for the state of its steps at the end of a round.
type Checkpoint struct{}

// returned is a change that has been all along its route.
type returned struct{ *Change }

// Then adds a step to the end of the route.
func (c *Change) Then(at system.Name, step any) *Change {
	c.route = append(c.route, Stop{at, step})
	return c
}

// Route returns the steps that are still to be decided.
func (c *Change) Route() []Stop { return c.route }

// Step is what the actor that holds the change must decide.
func (c *Change) Step() any { return c.route[0].Step }

// Write adds to what the change stores.
func (c *Change) Write(writes ...store.Write) { c.Batch.Writes = append(c.Batch.Writes, writes...) }

// Publish sends a signal into one of the node's own channels, in the change's commit. Its payload must be canonical.
func (c *Change) Publish(channel string, signal protocol.Signal) {
	c.pulses = append(c.pulses, wave.Pulse{Draft: protocol.Draft{
		Signal: signal, To: protocol.Address{Channel: channel},
		HopLimit: c.Limits.Max(protocol.HopLimit), FanoutBudget: c.Limits.Max(protocol.FanoutBudget),
	}})
}

// OnRefusal says how to take back the current step.
func (c *Change) OnRefusal(undo Undo) { c.undo = append(c.undo, Stop{c.route[0].At, undo}) }
