package core

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"beacon/actors/remoting"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/replica"
	"beacon/runtime/system"
)

// Cluster is what makes a node one of several. The core starts and closes both parts.
type Cluster struct {
	*replica.Replica
	Remoting remoting.Config
}

// membership is the core's state as a member of a cluster.
type membership struct {
	link       *remoting.Node
	ownLimits  map[string]int
	barrier    system.Shared[struct{}]
	lastFresh  atomic.Pointer[time.Time] // when the last barrier that held had begun
	interrupts []func()
}

const (
	// leaderWait is how long a request waits for an election.
	leaderWait = 2 * time.Second
	retryAfter = 20 * time.Millisecond
	// A node tries a barrier every probeEvery, and is cut off when none has held for cutOffAfter.
	probeEvery  = 250 * time.Millisecond
	cutOffAfter = 3 * time.Second
)

func (c *Core) joinCluster() (err error) {
	c.ownLimits, c.barrier.Run = c.Limits.ByName(), c.passBarrier
	if c.link, err = remoting.Start(c.Cluster.Remoting, c.kinds()); err != nil {
		return err
	}
	return c.Cluster.Start(c.spread, func() bool {
		c.measure()
		return c.Full()
	})
}

// runMember has one epoch after another, each for as long as its leader lasts.
func (c *Core) runMember(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	watchers.Go(func() { c.probe(ctx) })
	watchers.Go(func() {
		c.watch(ctx)
		stop()
	})
	for ctx.Err() == nil {
		leader, changed := c.Cluster.Leader.Get()
		reign, end := context.WithCancelCause(ctx)
		go func() {
			select {
			case <-changed:
				end(errors.New("the leader changed"))
			case <-reign.Done():
			}
		}()
		if e := c.serve(reign, leader); e != nil {
			slog.Info("the cluster has a leader", "leader", leader.Address(), "self", leader.Self, "term", leader.Term)
			c.enter(e)
			if cause := c.live(e); ctx.Err() == nil {
				slog.Warn("uncommitted requests were refused", "cause", cause)
				c.Metrics.EpochEnded()
			}
		}
		select {
		case <-reign.Done():
		case <-time.After(retryAfter):
		}
		end(nil)
	}
	watchers.Wait()
	c.link.Stop()
	return c.Cluster.Close()
}

// serve returns an epoch under a leader, or nil if there is none to be had just now.
func (c *Core) serve(reign context.Context, leader replica.Leader) *epoch {
	switch {
	case leader == replica.Leader{}:
		<-reign.Done()
		return nil
	case leader.Self:
		return c.lead(reign, leader)
	}
	details, err := c.Cluster.Meet(reign, leader)
	if err != nil {
		return nil
	}
	session, err := c.link.Open(reign, details.Remoting, c.Cluster.Await)
	if err != nil {
		return nil
	}
	c.Limits.Adopt(session.Limits)
	return &epoch{send: session.Send, index: session.Index, over: session.Over(), stop: session.Close}
}

func (c *Core) lead(reign context.Context, leader replica.Leader) *epoch {
	term, err := c.Cluster.Lead(reign, leader)
	if err != nil {
		return nil
	}
	c.Limits.Adopt(c.ownLimits)
	e := c.begin(reign, term.Commit)
	stop := e.stop
	e.index, e.stop = term.Index, func() {
		c.link.Serve(nil)
		term.End()
		stop()
	}
	c.enter(e) // before any follower's request
	guest := func(bytes int, need Need) *ticket {
		return &ticket{cost: int64(bytes), need: need, epoch: e, guest: true}
	}
	c.link.Serve(&remoting.Host{
		Term: term, Limits: c.ownLimits, RateLimited: c.RateLimited,
		Submit: func(s *wave.Submit, bytes int) { c.submit(reign, s, guest(bytes, Ordinary)) },
		Change: func(change *round.Change, bytes int) { c.change(reign, change, guest(bytes, Ordinary)) },
	})
	return e
}
