// Package core is the one way in to the actors that own state. It admits requests up to a bound, and answers each
// exactly once: after its commit, with its refusal, or with "unavailable" as soon as the epoch that it was in ends.
package core

import (
	"context"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"golang.org/x/sync/semaphore"

	"beacon/actors/entity"
	"beacon/actors/feed"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/persistence/journal"
	"beacon/persistence/store"
	"beacon/runtime/metrics"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
	"beacon/runtime/system"
)

// Config is what a core is made from.
type Config struct {
	Store   *store.Store
	Storage journal.Storage // Store itself, unless a test stands between
	Limits  *protocol.Limits
	Notary  *signing.Notary
	Metrics *metrics.Metrics
}

// Core runs a node's actors, one epoch after another.
type Core struct {
	Config
	Actors  *actor.ActorSystem
	Feed    *actor.PID
	Catalog *catalog.Cache

	room      *semaphore.Weighted // in bytes
	followers []func(*journal.Batch)
	stop      context.CancelFunc
	stopped   chan struct{}
	failure   error // why it stopped by itself

	mu       sync.Mutex
	epoch    *epoch // nil between two
	pending  map[*ticket]struct{}
	draining chan struct{} // set by Drain, and closed when nothing is pending
}

// ticket is one request that is owed an answer.
type ticket struct {
	cost   int64
	lane   *wave.Lane
	answer func(error)
}

// New returns a core that is not yet running.
func New(config Config) *Core {
	c := &Core{
		Config: config, Actors: system.New(), Catalog: catalog.NewCache(config.Store),
		room:    semaphore.NewWeighted(int64(config.Limits.Max(protocol.InflightBytes))),
		stopped: make(chan struct{}), pending: map[*ticket]struct{}{},
	}
	c.Feed = feed.Start(c.Actors, config.Store)
	return c
}

// Follow adds a function that sees each commit before anyone is answered. It must not block. Call it before Start.
func (c *Core) Follow(follower func(*journal.Batch)) { c.followers = append(c.followers, follower) }

// Submit sends pulses that take up bytes, once there is room or ctx ends. s.Answer must not block.
func (c *Core) Submit(ctx context.Context, s *wave.Submit, bytes int) {
	t := &ticket{cost: c.cost(len(s.Pulses), bytes), lane: s.Lane, answer: s.Answer}
	s.Answer = func(err error) { c.redeem(t, err) }
	if e := c.admit(ctx, t); e != nil {
		e.Send(wave.Entity(s.Credential.EntityID), s)
	}
}

// Change runs a change and waits for its verdict. ctx bounds only the wait for room.
func (c *Core) Change(ctx context.Context, change *round.Change, bytes int) error {
	verdict := make(chan error, 1)
	t := &ticket{cost: c.cost(1, bytes), answer: func(err error) { verdict <- err }}
	change.Answer = func(err error) { c.redeem(t, err) }
	if e := c.admit(ctx, t); e != nil {
		e.Send(wave.Home, change)
	}
	return <-verdict
}

// RateLimited counts a 429 that the gateway gave to an entity's own key.
func (c *Core) RateLimited(entityID string) {
	if e := c.current(); e != nil {
		e.Send(wave.Entity(entityID), entity.RateLimited{})
	}
}

// Ready reports whether the core takes requests.
func (c *Core) Ready() bool { return c.current() != nil }

func (c *Core) current() *epoch {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.draining != nil {
		return nil
	}
	return c.epoch
}

// cost puts both limits on admission into one unit: a request weighs at least its share of the bytes.
func (c *Core) cost(requests, bytes int) int64 {
	capacity := c.Limits.Max(protocol.InflightBytes)
	return int64(min(capacity, max(bytes, requests*(capacity/c.Limits.Max(protocol.InflightRequests)))))
}

// admit returns the epoch that will answer a ticket, or answers it now and returns nil.
func (c *Core) admit(ctx context.Context, t *ticket) *epoch {
	var refusal error
	roomy := c.room.TryAcquire(t.cost) || c.wait(ctx, t)
	c.mu.Lock()
	e := c.epoch
	switch {
	case !roomy:
		refusal = protocol.Retry("the node is overloaded")
	case c.draining != nil:
		refusal = protocol.Retry("the node is stopping")
	case e == nil || t.lane != nil && t.lane.Broken:
		refusal = errEpochEnded
	default:
		c.pending[t] = struct{}{}
		c.mu.Unlock()
		return e
	}
	t.breakLane()
	c.mu.Unlock()
	if roomy {
		c.room.Release(t.cost)
	}
	t.answer(refusal)
	return nil
}

// patience is how long a request outside a lane waits for room.
const patience = time.Second

// wait holds up a socket for as long as it takes, which stops it being read. An HTTP caller is better told.
func (c *Core) wait(ctx context.Context, t *ticket) bool {
	if t.lane == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	return c.room.Acquire(ctx, t.cost) == nil
}

func (t *ticket) breakLane() {
	if t.lane != nil {
		t.lane.Broken = true
	}
}

// redeem answers a ticket, unless that has been done.
func (c *Core) redeem(t *ticket, err error) {
	c.mu.Lock()
	_, owed := c.pending[t]
	delete(c.pending, t)
	if owed && len(c.pending) == 0 && c.draining != nil {
		close(c.draining)
	}
	c.mu.Unlock()
	if owed {
		c.room.Release(t.cost)
		t.answer(err)
	}
}

// Drain refuses new requests, and returns when the others have been answered or ctx ends.
func (c *Core) Drain(ctx context.Context) {
	c.mu.Lock()
	if c.draining == nil {
		if c.draining = make(chan struct{}); len(c.pending) == 0 {
			close(c.draining)
		}
	}
	c.mu.Unlock()
	select {
	case <-c.draining:
	case <-ctx.Done():
	}
}
