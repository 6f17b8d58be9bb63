// Package claim owns the names that only one may hold: a public key, an entity's handle, a spent challenge. Each name
// is an actor, so of two who want it the mailbox puts one first.
package claim

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// Kind is the kind of these actors.
const Kind = "claim"

// Take is the one step that a claim decides.
type Take struct {
	Holder  string
	Expires time.Time
	Taken   *protocol.Error
}

// Add makes a change depend on getting a name for ever. If it is held, the change is refused with taken.
func Add(c *round.Change, name catalog.Name, holder string, taken *protocol.Error) {
	c.Then(system.Name{Kind: Kind, Key: string(name)}, Take{Holder: holder, Taken: taken})
}

// Spend returns a change that uses up a challenge, unless a later step refuses.
func Spend(nonce string, expires protocol.Time) *round.Change {
	// The record outlasts the challenge, for a request that was checked just in time and then had to queue.
	step := Take{"spent", expires.Add(time.Hour).Std(), protocol.BadChallenge.Errorf("the challenge has been used; get another")}
	return new(round.Change).Then(system.Name{Kind: Kind, Key: string(catalog.Nonces.Name(nonce))}, step)
}

// Actor is one name.
type Actor struct {
	env    *round.Env
	name   catalog.Name
	holder string // "" while it is free
}

// New returns the actor for a name.
func New(env *round.Env, name string) actor.Actor { return &Actor{env: env, name: catalog.Name(name)} }

// Receive implements actor.Actor.
func (a *Actor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		a.holder = system.Must(store.Read(a.env.Store, func(view *store.View) (string, error) { return catalog.Holder(view, a.name) }))
	case *round.Change:
		a.env.Pass(m, a.take(m, m.Step().(Take)))
	case round.Undo:
		m()
	}
}

func (a *Actor) take(c *round.Change, step Take) error {
	if a.holder != "" {
		return step.Taken
	}
	a.holder = step.Holder
	c.OnRefusal(func() { a.holder = "" })
	c.Write(catalog.SaveHolder(a.name, a.holder, step.Expires))
	return nil
}
