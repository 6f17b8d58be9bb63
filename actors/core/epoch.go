package core

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/entity"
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

// epoch is one life of the state-owning actors, as this node reaches them. They run ahead of the disk, so when anything
// fails they all go, and those of the next epoch wake from what was committed.
type epoch struct {
	*round.Env // nil on a follower
	send       func(to system.Name, message any)
	index      func() (uint64, error) // in a cluster: how far a node must have got to be fresh
	over       context.Context        // its cause is why
	stop       func()
}

func (c *Core) errEpochEnded() error {
	if c.Cluster != nil {
		return protocol.Retry("the cluster is between leaders")
	}
	return protocol.Retry("the node could not commit, and is recovering")
}

// Start begins the first epoch, or in a cluster the wait for it.
func (c *Core) Start() error {
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	run := c.runMember
	if c.Cluster == nil {
		c.enter(c.begin(ctx, c.commitAlone))
		run = c.runAlone
	} else if err := c.joinCluster(); err != nil {
		return err
	}
	go func() {
		defer close(c.stopped)
		c.failure = run(ctx)
	}()
	return nil
}

func (c *Core) runAlone(ctx context.Context) error {
	for {
		cause := c.live(c.epoch.Value())
		if ctx.Err() != nil {
			return nil
		}
		slog.Error("uncommitted requests were refused, and the actors restart from disk", "cause", cause)
		c.Metrics.EpochEnded()
		c.measure() // a full disk may be the cause
		if err := c.Store.Recover(); err != nil {
			return fmt.Errorf("cannot write to the data folder: %w", err)
		}
		c.enter(c.begin(ctx, c.commitAlone))
	}
}

func (c *Core) commitAlone(b *journal.Batch) error {
	if b.Empty() {
		return nil
	}
	err := b.Commit(c.Storage)
	if err == nil {
		c.spread(b)
	}
	return err
}

// Stopped is closed when the core has stopped, which it does by itself only if it cannot go on.
func (c *Core) Stopped() <-chan struct{} { return c.stopped }

// Close ends the epoch and the feed, and returns why the core had stopped by itself, if it had.
func (c *Core) Close() error {
	c.stop()
	<-c.stopped
	_ = c.Actors.Root.StopFuture(c.Feed).Wait()
	return c.failure
}

// begin returns an epoch whose actors are on this node, and which lasts no longer than ctx.
func (c *Core) begin(ctx context.Context, commit func(*journal.Batch) error) *epoch {
	over, fail := context.WithCancelCause(ctx)
	env := &round.Env{Registry: system.NewRegistry(c.Actors, fail), Store: c.Store, Limits: c.Limits, Notary: c.Notary, Began: c.Store.Head()}
	j := journal.Start(commit, func(b *journal.Batch, took time.Duration) {
		env.Send(wave.Home, round.Committed{Version: b.Version})
		if !b.Empty() {
			c.Metrics.Committed(b.Traffic, took)
		}
	}, fail)
	rounds := round.Kind{Name: wave.RoundsKind, Wake: func(env *round.Env, _ string) actor.Actor { return round.New(env, j) }}
	for _, kind := range append(c.kinds(), rounds) {
		env.Define(kind.Name, system.Kind{
			IdleSweeps: int64((kind.Idle + sweepEvery - 1) / sweepEvery), Passing: kind.Passing,
			Wake: func(key string) actor.Actor { return kind.Wake(env, key) },
		})
	}
	return &epoch{Env: env, send: env.Send, over: over, stop: func() {
		fail(nil)
		env.Stop()
		j.Close()
	}}
}

func (c *Core) enter(e *epoch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.epoch.Set(e)
}

// spread tells this node of a commit. The callers hear after that, so whatever they do next sees it.
func (c *Core) spread(b *journal.Batch) {
	c.measure()
	c.Catalog.Forget(b.Entities, b.Beacons)
	if b.Jump {
		c.Catalog.Clear()
		c.interrupt()
	}
	for _, follower := range c.followers {
		follower(b)
	}
	c.Actors.Root.Send(c.Feed, b)
}

// live sees an epoch to its end, and returns the cause of that. Then it refuses what the epoch owed: a lane that loses a
// pulse is broken before anything new is admitted.
func (c *Core) live(e *epoch) error {
	cause := c.tend(e)
	c.enter(nil)
	e.stop()
	c.mu.Lock()
	owed := slices.Collect(maps.Keys(c.pending))
	for _, t := range owed {
		t.breakLane()
	}
	c.mu.Unlock()
	for _, t := range owed {
		c.redeem(t, c.errEpochEnded())
	}
	return cause
}

// tend does an epoch's timed work until it is over.
func (c *Core) tend(e *epoch) error {
	var sweeps, reviews <-chan time.Time
	if e.Env != nil {
		sweeps, reviews = time.Tick(sweepEvery), time.Tick(time.Second)
	}
	for {
		select {
		case <-e.over.Done():
			return context.Cause(e.over)
		case <-sweeps:
			e.Send(wave.Home, round.Sweep{})
		case now := <-reviews:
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
