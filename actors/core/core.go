// Package core is the one way in to the actors that own state. It admits requests up to a bound, and answers each
// exactly once: after its commit, with its refusal, or with "unavailable" as soon as the epoch that it was in ends.
package core

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
	"golang.org/x/sync/semaphore"

	"beacon/actors/entity"
	"beacon/actors/feed"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/persistence/journal"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/metrics"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
	"beacon/runtime/system"
)

// Config is what a core is made from.
type Config struct {
	Store   *store.Store
	Storage journal.Storage // of a lone node: Store itself, unless a test stands between
	Cluster *Cluster        // nil on a lone node
	Limits  *protocol.Limits
	Notary  *signing.Notary
	Metrics *metrics.Metrics
	Kinds   []round.Kind // beside the Beacon protocol's
	// Below MinFree bytes, as DiskFree measures them, only essential requests are admitted.
	MinFree  int64
	DiskFree func() (int64, error)
}

// Core runs a node's actors, one epoch after another.
type Core struct {
	Config
	Actors  *actor.ActorSystem
	Feed    *actor.PID
	Catalog *catalog.Cache

	room, reserve *semaphore.Weighted // in bytes
	capacity      int                 // of room
	free          atomic.Int64        // on the disk
	compaction    atomic.Int64        // of that, what Badger may soon need
	followers     []func(*journal.Batch)
	stop          context.CancelFunc
	stopped       chan struct{}
	failure       error // why it stopped by itself
	membership

	mu           sync.Mutex
	epoch        system.Watched[*epoch] // nil between two; set with mu held
	pending      map[*ticket]struct{}
	waiting      map[string]int // pending tickets, by entity
	pendingBytes int64
	draining     context.Context // set by Drain, and ends when nothing is pending
	drained      context.CancelFunc
}

// New returns a core that is not yet running.
func New(config Config) *Core {
	c := &Core{
		Config: config, Actors: system.New(), Catalog: catalog.NewCache(config.Store),
		room:    semaphore.NewWeighted(int64(config.Limits.Max(protocol.InflightBytes))),
		stopped: make(chan struct{}), pending: map[*ticket]struct{}{}, waiting: map[string]int{},
		reserve: semaphore.NewWeighted(reserveBytes),
	}
	c.capacity = config.Limits.Max(protocol.InflightBytes)
	c.measure()
	c.Feed = feed.Start(c.Actors, config.Store)
	return c
}

// Follow adds a function that sees each commit before anyone is answered. It must not block. Call it before Start.
func (c *Core) Follow(follower func(*journal.Batch)) { c.followers = append(c.followers, follower) }

// Submit sends pulses that take up bytes, once there is room or ctx ends. s.Answer must not block.
func (c *Core) Submit(ctx context.Context, s *wave.Submit, bytes int) {
	c.submit(ctx, s, &ticket{cost: c.cost(len(s.Pulses), bytes), epoch: c.await()})
}

func (c *Core) submit(ctx context.Context, s *wave.Submit, t *ticket) {
	t.entity, t.lane, t.answer = s.Credential.EntityID, s.Lane, s.Answer
	if t.epoch != nil && t.epoch.Env != nil {
		t.failure = c.recall(s, t)
	}
	// A cluster's node cannot tell from its own disk that the key still holds, so there the entity has the last word.
	if t.failure == nil && c.Cluster == nil && s.Settled() {
		t.finish(nil)
		return
	}
	s.Answer = func(err error) { c.redeem(t, err) }
	if c.admit(ctx, t) {
		t.epoch.send(wave.Entity(s.Credential.EntityID), s)
	}
}

// recall settles the pulses whose idempotency keys are on disk. While the ticket's view is open, the epoch's beacons
// remember every key that it cannot see.
func (c *Core) recall(s *wave.Submit, t *ticket) (err error) {
	for i := range s.Pulses {
		p := &s.Pulses[i]
		if p.Settled() || p.IdempotencyKey == "" {
			continue
		}
		if t.view == nil {
			if t.view, err = c.Store.View(); err != nil {
				return err
			}
		}
		first, err := pulselog.LoadOutcome(t.view, s.Beacon, p.IdempotencyKey)
		if err != nil {
			return err
		} else if first != nil {
			p.Repeat(first)
		}
	}
	return nil
}

// Change runs a change and waits for its verdict, which this node's store then shows. ctx bounds only the wait for room.
func (c *Core) Change(ctx context.Context, change *round.Change, bytes int, need Need) error {
	verdict := make(chan error, 1)
	change.Answer = func(err error) { verdict <- err }
	c.change(ctx, change, &ticket{cost: c.cost(1, bytes), need: need, epoch: c.await()})
	return <-verdict
}

func (c *Core) change(ctx context.Context, change *round.Change, t *ticket) {
	t.answer, change.Answer = change.Answer, func(err error) { c.redeem(t, err) }
	if c.admit(ctx, t) {
		t.epoch.send(wave.Home, change)
	}
}

// Write commits to keys that no actor owns.
func (c *Core) Write(ctx context.Context, writes []store.Write, need Need) error {
	change := new(round.Change)
	change.Write(writes...)
	return c.Change(ctx, change, 0, need)
}

// Census counts the actors that are awake, the messages in their mailboxes, and the requests not yet answered.
func (c *Core) Census() (actors, queued, pending int) {
	if e := c.current(); e != nil && e.Env != nil {
		actors, queued = e.Census()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return actors, queued, len(c.pending)
}

// RateLimited counts a 429 that the gateway gave to an entity's own key.
func (c *Core) RateLimited(entityID string) {
	if e := c.current(); e != nil {
		e.send(wave.Entity(entityID), entity.RateLimited{})
	}
}

// Ready reports whether the core takes requests.
func (c *Core) Ready() bool { return c.current() != nil && c.CutOff() == nil }

// Leading reports whether the actors that own state are on this node.
func (c *Core) Leading() bool {
	e := c.current()
	return e != nil && e.Env != nil
}

func (c *Core) current() *epoch {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.draining != nil {
		return nil
	}
	return c.epoch.Value()
}
