package core

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"beacon/runtime/protocol"
)

// Fresh returns when this node's store shows every write that was acknowledged, on any node, before the call. Whatever
// answers from the store calls it first. On a lone node it costs nothing.
func (c *Core) Fresh() error {
	if c.Cluster == nil {
		return nil
	}
	// A barrier that its leader's end cuts short is tried under the next.
	for began, e := time.Now(), c.await(); e != nil; e = c.await() {
		if _, err := c.barrier.Do(); err == nil {
			return nil
		}
		time.Sleep(retryAfter)
		if time.Since(began) > leaderWait {
			break
		}
	}
	return cmp.Or[error](c.CutOff(), protocol.Retry("the node cannot tell just now whether its data is current"))
}

// CutOff is the refusal of a node that has lost touch with its cluster, or nil.
func (c *Core) CutOff() error {
	if c.Cluster == nil {
		return nil
	}
	problem := c.Cluster.Problem()
	if last := c.lastFresh.Load(); problem == "" && last != nil && time.Since(*last) < cutOffAfter {
		return nil
	}
	if problem == "" && c.epoch.Value() != nil {
		problem = "it is behind the leader"
	}
	refusal := protocol.Retry("this node is cut off from its cluster: " + cmp.Or(problem, "it reaches no leader with a majority"))
	refusal.Hint = "Use another node."
	return refusal
}

// await returns the epoch, or nil. In a cluster it waits out an election.
func (c *Core) await() *epoch {
	e := c.epoch.Value()
	if c.Cluster == nil {
		return e
	}
	if c.CutOff() != nil {
		return nil
	}
	if e == nil {
		ctx, cancel := context.WithTimeout(context.Background(), leaderWait)
		defer cancel()
		e, _ = c.epoch.Await(ctx.Done(), func(e *epoch) bool { return e != nil })
	}
	return e
}

func (c *Core) passBarrier() (struct{}, error) {
	began, e := time.Now(), c.epoch.Value()
	if e == nil {
		return struct{}{}, c.errEpochEnded()
	}
	index, err := e.index()
	ctx, cancel := context.WithTimeout(e.over, leaderWait)
	defer cancel()
	if err != nil || !c.Cluster.Await(ctx.Done(), index) {
		return struct{}{}, cmp.Or(err, ctx.Err())
	}
	c.lastFresh.Store(&began)
	return struct{}{}, nil
}

// OnInterrupt adds a function that closes streams. It is called while the node is cut off, and when it has missed
// commits. Call this before Start.
func (c *Core) OnInterrupt(interrupt func()) { c.interrupts = append(c.interrupts, interrupt) }

func (c *Core) interrupt() {
	for _, interrupt := range c.interrupts {
		interrupt()
	}
}

// probe keeps trying barriers, and at once in a new epoch.
func (c *Core) probe(ctx context.Context) {
	for {
		_, changed := c.epoch.Get()
		_, _ = c.barrier.Do()
		select {
		case <-changed:
		case <-time.After(probeEvery):
		case <-ctx.Done():
			return
		}
	}
}

// watch closes the streams of a node that is cut off, again and again, since one may have been opening meanwhile. It
// returns when ctx ends or the replica stops.
func (c *Core) watch(ctx context.Context) {
	for connected := false; ; {
		select {
		case <-time.After(probeEvery):
		case <-c.Cluster.Stopped():
			return
		case <-ctx.Done():
			return
		}
		refusal := c.CutOff()
		if refusal != nil {
			c.interrupt()
		}
		if refusal != nil && connected {
			slog.Warn("the node answers 503, and has closed its streams", "cause", refusal)
		}
		connected = refusal == nil
	}
}
