// Package entity owns each entity: its API key, its trust, its beacons, and the rate that they all share. Whatever an
// entity does passes through its actor, which is why a replaced key or a suspension holds at once.
package entity

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/beacon"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/rate"
	"beacon/runtime/system"
)

// Create is the step that makes the entity and its first beacon. It fills in the rest of Entity.
type Create struct {
	Entity catalog.Entity
	Beacon *beacon.Create
}

// Login is the step that replaces the API key, for a caller who has proved the private key.
type Login struct {
	KeyHash string
	Result  protocol.Entity
}

// AddBeacon is the step that makes another beacon.
type AddBeacon struct {
	KeyHash string
	Beacon  *beacon.Create
}

// Act is the step that lets a change go on only if the key is current and the entity in good standing.
type Act struct {
	KeyHash string
	Bytes   int // of the revision that it will store, if any
}

// Draw is the step that counts a change against ProposalsPerDay or CommentsPerHour. It follows an Act.
type Draw struct{ Limit protocol.Limit }

// SetTrust is the operator's step.
type SetTrust struct {
	Trust  protocol.Trust
	Reason *string
	Result protocol.Entity
}

// Review is the step that applies what is due: the end of a quarantine, or a promotion.
type Review struct{}

// RateLimited says that the gateway answered this entity's key with 429.
type RateLimited struct{}

// Actor is one entity.
type Actor struct {
	env *round.Env
	id  string

	record  *catalog.Entity // nil until Create; replaced, never changed
	beacons []string

	pulses, changes rate.Window
	uses            map[protocol.Limit][]protocol.Time // of each allowance, oldest first
	standing        standing
}

// New returns the actor for an entity's id.
func New(env *round.Env, id string) actor.Actor { return &Actor{env: env, id: id} }

// Memory is how long an idle entity must stay awake, for its rates to have nothing left to remember.
func Memory(limits *protocol.Limits) time.Duration {
	if limits.Get(protocol.QuarantineAfterRejections) > 0 {
		return rejectionSpan
	}
	return time.Minute
}

// Passing reports whether a message makes an entity, which uses none of its rates.
func Passing(message any) bool {
	change, ok := message.(*round.Change)
	if ok {
		_, ok = change.Step().(*Create)
	}
	return ok
}

// Receive implements actor.Actor.
func (a *Actor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		a.record = system.Must(store.Read(a.env.Store, a.load))
	case *wave.Submit:
		a.admit(m)
	case wave.Report:
		a.reported(m)
	case RateLimited:
		a.rejected()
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
	case *Login:
		return a.login(c, step)
	case *AddBeacon:
		return a.addBeacon(c, step)
	case Act:
		return a.act(c, step)
	case Draw:
		return a.draw(c, step.Limit)
	case *SetTrust:
		return a.setTrust(c, step)
	case Review:
		return a.review(c)
	}
	return nil
}

func (a *Actor) load(view *store.View) (_ *catalog.Entity, err error) {
	if a.beacons, err = catalog.Owned(view, a.id); err != nil {
		return nil, err
	}
	if err := a.loadUses(view); err != nil {
		return nil, err
	}
	return catalog.LoadEntity(view, a.id)
}

// save replaces the record.
func (a *Actor) save(c *round.Change, next catalog.Entity) {
	old := a.record
	a.record = &next
	c.OnRefusal(func() { a.record = old })
	c.Write(catalog.SaveEntity(old, a.record)...)
	c.Batch.Entities = append(c.Batch.Entities, a.record)
}

// ErrKey refuses an API key that is not the entity's current one.
var ErrKey = &protocol.Error{
	Code:    protocol.Unauthorized,
	Message: "the API key is unknown, or has been replaced",
	Hint:    "Get a new one with your private key: POST /v1/auth.",
}

func (a *Actor) check(keyHash string) error {
	if a.record == nil || a.record.KeyHash != keyHash {
		return ErrKey
	}
	return a.record.Suspension()
}
