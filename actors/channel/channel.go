// Package channel owns each channel's members, in the order they joined. A channel exists as soon as it is named.
package channel

import (
	"fmt"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// Join is the step that adds a member, or notes that one has gained or lost its inbound steps.
type Join struct {
	Handle  string
	Stepped bool
}

// Leave is the step that removes a member.
type Leave struct{ Handle string }

// Actor is one channel.
type Actor struct {
	env    *round.Env
	name   string
	roster *wave.Roster
}

// New returns the actor for a channel.
func New(env *round.Env, name string) actor.Actor { return &Actor{env: env, name: name} }

// Receive implements actor.Actor.
func (a *Actor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		a.roster = system.Must(store.Read(a.env.Store, a.load))
	case *wave.Wave:
		m.Lend(a.name, a.roster)
		a.env.Send(m.Next().At, m)
	case *round.Change:
		a.env.Pass(m, a.decide(m))
	case round.Undo:
		m()
	}
}

func (a *Actor) load(view *store.View) (*wave.Roster, error) {
	roster := new(wave.Roster)
	return roster, pulselog.ScanMembers(view, a.name, pulselog.Open, func(member pulselog.Span) bool {
		member.Channel = a.name
		roster.Put(member)
		return true
	})
}

func (a *Actor) decide(c *round.Change) error {
	switch step := c.Step().(type) {
	case Join:
		if err := a.join(c, step); err != nil {
			return err
		}
	case Leave:
		if member, joined := a.roster.Get(step.Handle); joined {
			a.end(c, member)
		}
	}
	c.Write(pulselog.SaveMemberCount(a.name, a.roster.Len()))
	return nil
}

func (a *Actor) join(c *round.Change, step Join) error {
	now := c.Seq.Add(1)
	span := pulselog.Span{Channel: a.name, Handle: step.Handle, Ordinal: now, Start: now, End: pulselog.Open, Stepped: step.Stepped}
	if member, joined := a.roster.Get(step.Handle); joined {
		span.Ordinal = member.Ordinal // it keeps its place in the order
		a.end(c, member)
	} else if a.roster.Len() >= c.Limits.Max(protocol.ChannelMembers) {
		full := c.Limits.Refuse(protocol.ChannelFull, protocol.ChannelMembers)
		full.Message = fmt.Sprintf("channel %s is full: %s", a.name, full.Message)
		return full
	}
	a.roster.Put(span)
	c.OnRefusal(func() { a.roster.Remove(span) })
	c.Write(span.Begin()...)
	return nil
}

func (a *Actor) end(c *round.Change, member pulselog.Span) {
	a.roster.Remove(member)
	c.OnRefusal(func() { a.roster.Put(member) })
	c.Write(member.Close(c.Seq.Add(1))...)
}
