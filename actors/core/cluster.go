package core

import (
	"cmp"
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
	"beacon/runtime/protocol"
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

// OnInterrupt adds a function that closes streams. It is called while the node is cut off, and when it has missed
// commits. Call this before Start.
func (c *Core) OnInterrupt(interrupt func()) { c.interrupts = append(c.interrupts, interrupt) }

func (c *Core) interrupt() {
	for _, interrupt := range c.interrupts {
		interrupt()
	}
}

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
		if time.Sleep(retryAfter); time.Since(began) > leaderWait {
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
