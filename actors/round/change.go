package round

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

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
	Began  store.Head // the last commit before the epoch
}

// Kind describes the actors of one kind.
type Kind struct {
	Name string
	// Wake returns the actor for a key. It must not block: the actor loads its state when it gets actor.Started.
	Wake func(env *Env, key string) actor.Actor
	// Idle is how long one stays awake without a message. 0 means for the whole epoch.
	Idle time.Duration
	// Passing, if set, picks out the messages that are no sign of more to come.
	Passing func(message any) bool
	// Steps has a value of each type of step that a gateway puts on a route. In a cluster such a step goes to the
	// leader as JSON, and one that is a pointer comes back with what the actor wrote into it. A refusal must be a
	// *protocol.Error, of any code.
	Steps []any
}

// Change is an acquire, a reshape or anything else that alters the topology. Like a wave it is a message that one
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

// Afterwards calls answer when all that has been decided so far is on disk.
func (env *Env) Afterwards(answer func()) {
	env.Send(wave.Home, &Change{Answer: func(error) { answer() }})
}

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
	env.Send(c.route[0].At, c)
}
