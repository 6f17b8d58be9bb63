package core

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/beacon"
	"beacon/actors/channel"
	"beacon/actors/claim"
	"beacon/actors/entity"
	"beacon/actors/proposal"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/persistence/journal"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// sweepEvery is the period of passivation.
const sweepEvery = 2 * time.Second

var errEpochEnded = protocol.Retry("the node could not commit, and is recovering")

// epoch is one life of the state-owning actors. They run ahead of the disk, so when anything fails they all go, and
// those of the next epoch wake from what was committed.
type epoch struct {
	*round.Env
	journal *journal.Journal
	failed  chan error
}

// Start begins the first epoch.
func (c *Core) Start() {
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	first := c.begin()
	go func() {
		defer close(c.stopped)
		for e := first; ; e = c.begin() {
			cause := c.tend(ctx, e)
			if c.end(e); cause == nil {
				return
			}
			slog.Error("uncommitted requests were refused, and the actors restart from disk", "cause", cause)
			c.Metrics.EpochEnded()
			c.measure() // a full disk may be the cause
			if err := c.Store.Recover(); err != nil {
				c.failure = fmt.Errorf("cannot write to the data folder: %w", err)
				return
			}
		}
	}()
}

// Stopped is closed when the core has stopped, which it does by itself only if the store fails for good.
func (c *Core) Stopped() <-chan struct{} { return c.stopped }

// Close ends the epoch and the feed, and returns why the core had stopped by itself, if it had.
func (c *Core) Close() error {
	c.stop()
	<-c.stopped
	_ = c.Actors.Root.StopFuture(c.Feed).Wait()
	return c.failure
}

func (c *Core) kinds() []round.Kind {
	return append([]round.Kind{
		{Name: wave.EntityKind, Wake: entity.New, Idle: entity.Memory(c.Limits), Passing: entity.Passing},
		{Name: wave.ChannelKind, Wake: channel.New, Idle: 5 * time.Minute}, // a large one is slow to wake
		{Name: wave.BeaconKind, Wake: beacon.New, Idle: time.Minute, Passing: beacon.Passing},
		{Name: claim.Kind, Wake: claim.New, Idle: sweepEvery},
		{Name: proposal.Kind, Wake: proposal.New, Idle: time.Minute},
	}, c.Kinds...)
}

func (c *Core) begin() *epoch {
	e := &epoch{failed: make(chan error, 1)}
	fail := func(cause error) {
		select {
		case e.failed <- cause:
		default:
		}
	}
	e.Env = &round.Env{Registry: system.NewRegistry(c.Actors, fail), Store: c.Store, Limits: c.Limits, Notary: c.Notary}
	e.journal = journal.Start(c.Storage, func(b *journal.Batch, took time.Duration) { c.committed(e, b, took) }, fail)
	rounds := round.Kind{Name: wave.RoundsKind, Wake: func(env *round.Env, _ string) actor.Actor { return round.New(env, e.journal) }}
	for _, kind := range append(c.kinds(), rounds) {
		e.Define(kind.Name, system.Kind{
			IdleSweeps: int64((kind.Idle + sweepEvery - 1) / sweepEvery), Passing: kind.Passing,
			Wake: func(key string) actor.Actor { return kind.Wake(e.Env, key) },
		})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.epoch = e
	return e
}

// committed spreads the news of a commit. The callers hear last, so whatever they do next sees it.
func (c *Core) committed(e *epoch, b *journal.Batch, took time.Duration) {
	if !b.Empty() {
		c.measure()
		c.Catalog.Forget(b.Entities, b.Beacons)
		for _, follower := range c.followers {
			follower(b)
		}
		c.Actors.Root.Send(c.Feed, b)
		defer c.Metrics.Committed(b.Traffic, took)
	}
	e.Send(wave.Home, round.Committed{Version: b.Version})
}

// tend does an epoch's timed work, and returns the failure that ends it, or nil when the core is closed.
func (c *Core) tend(ctx context.Context, e *epoch) error {
	sweeps, reviews := time.NewTicker(sweepEvery), time.NewTicker(time.Second)
	defer sweeps.Stop()
	defer reviews.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case cause := <-e.failed:
			return cause
		case <-sweeps.C:
			e.Send(wave.Home, round.Sweep{})
		case now := <-reviews.C:
			c.measure()
			over, err := store.Read(c.Store, func(view *store.View) ([]string, error) { return catalog.QuarantinesOver(view, protocol.At(now)) })
			if err != nil {
				return err
			}
			for _, id := range over {
				e.Send(wave.Home, new(round.Change).Then(wave.Entity(id), entity.Review{}))
			}
		}
	}
}

// end stops an epoch and refuses what it owed. A lane that loses a pulse is broken before anything new is admitted.
func (c *Core) end(e *epoch) {
	c.mu.Lock()
	c.epoch = nil
	c.mu.Unlock()
	e.Stop()
	e.journal.Close()
	c.mu.Lock()
	owed := slices.Collect(maps.Keys(c.pending))
	for _, t := range owed {
		t.breakLane()
	}
	c.mu.Unlock()
	for _, t := range owed {
		c.redeem(t, errEpochEnded)
	}
}
