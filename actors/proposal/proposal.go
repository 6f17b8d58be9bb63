// Package proposal owns each proposal: its status, its endorsers and the order of its thread. One actor decides all
// that happens to a proposal, so an entity endorses it once however many requests race.
package proposal

import (
	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// Kind is the kind of these actors.
const Kind = "proposal"

// Name names a proposal's actor.
func Name(id string) system.Name { return system.Name{Kind: Kind, Key: id} }

// Create is the step that makes the proposal.
type Create struct {
	Author  protocol.Author
	Request protocol.ProposalRequest
	Result  protocol.Proposal
}

// Append is the step that adds a post to the thread, and does what the post says.
type Append struct {
	Post   protocol.Post
	Result protocol.Proposal // also after ErrDone
}

// ErrDone ends a change that asks for what is so already. As a refusal, it gives back the rate that the change took.
var ErrDone = protocol.Code("done").Errorf("that has been done already")

// Missing refuses an id that no proposal has.
func Missing(id string) error { return protocol.NotFound.Errorf("there is no proposal %.64q", id) }

// Actor is one proposal. Its step is the last of every change, so nothing that it decides is ever undone.
type Actor struct {
	env       *round.Env
	id        string
	record    *catalog.Proposal // nil until Create
	endorsers map[string]bool   // by entity id
}

// New returns the actor for a proposal's id.
func New(env *round.Env, id string) actor.Actor { return &Actor{env: env, id: id} }

// Receive implements actor.Actor.
func (a *Actor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		a.record = system.Must(store.Read(a.env.Store, a.load))
	case *round.Change:
		a.env.Pass(m, a.decide(m))
	}
}

func (a *Actor) load(view *store.View) (_ *catalog.Proposal, err error) {
	if a.endorsers, err = catalog.Endorsers(view, a.id); err != nil {
		return nil, err
	}
	return catalog.LoadProposal(view, a.id)
}

func (a *Actor) decide(c *round.Change) error {
	switch step := c.Step().(type) {
	case *Create:
		return a.create(c, step)
	case *Append:
		return a.append(c, step)
	}
	return nil
}

func (a *Actor) create(c *round.Change, step *Create) error {
	if a.record != nil {
		return protocol.Retry("a random id was taken")
	}
	step.Result = protocol.Proposal{
		ID: a.id, Author: step.Author, ProposalRequest: step.Request, Status: protocol.ProposalOpen, CreatedAt: c.Now, UpdatedAt: c.Now,
	}
	a.record = &catalog.Proposal{Proposal: step.Result, Ordinal: c.Seq.Add(1)}
	c.Write(catalog.SaveProposal(nil, a.record)...)
	return nil
}

func (a *Actor) append(c *round.Change, step *Append) error {
	if a.record == nil {
		return Missing(a.id)
	}
	post, next := &step.Post, *a.record
	post.TS, step.Result = c.Now, next.Proposal
	if err := apply(&next.Proposal, post, a.endorsers[post.EntityID]); err != nil {
		return err
	}
	if post.Type == protocol.PostEndorsement {
		a.endorsers[post.EntityID] = true
		c.Write(catalog.SaveEndorser(a.id, post.EntityID))
	}
	c.Write(catalog.SavePost(a.id, next.Posts, post))
	next.Posts++
	c.Write(catalog.SaveProposal(a.record, &next)...)
	a.record, step.Result = &next, next.Proposal
	return nil
}
