package round

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/wave"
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
