package core

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"beacon/actors/wave"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

const (
	// patience is how long a request outside a lane waits for room.
	patience = time.Second
	// A small request from an entity that has none waiting does not queue behind a flood, but takes from a reserve.
	smallRequest = 64 << 10
	reserveBytes = 8 << 20
)

// ticket is one request that is owed an answer.
type ticket struct {
	cost    int64
	entity  string
	lane    *wave.Lane
	need    Need
	epoch   *epoch // the only one that may take it
	guest   bool   // another node has admitted it
	failure error  // refuses it before it is admitted
	answer  func(error)
	room    *semaphore.Weighted // that it took its cost from
	view    *store.View         // where its idempotency keys were looked up
}

// cost puts both limits on admission into one unit: a request weighs at least its share of the bytes.
func (c *Core) cost(requests, bytes int) int64 {
	return int64(min(c.capacity, max(bytes, requests*(c.capacity/c.Limits.Max(protocol.InflightRequests)))))
}

// admit reports whether a ticket's epoch will answer it, and otherwise answers it now.
func (c *Core) admit(ctx context.Context, t *ticket) bool {
	if !t.guest {
		t.room = c.findRoom(ctx, t)
	}
	c.mu.Lock()
	refusal := c.refusal(t)
	if refusal == nil {
		c.pending[t] = struct{}{}
		c.waiting[t.entity]++
		c.pendingBytes += t.cost
	} else if protocol.CodeOf(refusal) != protocol.StorageFull {
		t.breakLane()
	}
	c.mu.Unlock()
	if refusal != nil {
		t.finish(refusal)
	}
	return refusal == nil
}

func (t *ticket) finish(err error) {
	if t.room != nil {
		t.room.Release(t.cost)
	}
	if t.view != nil {
		t.view.Close()
	}
	t.answer(err)
}

// findRoom holds up a socket for as long as it takes, which stops it being read. An HTTP caller is better told.
func (c *Core) findRoom(ctx context.Context, t *ticket) *semaphore.Weighted {
	if c.room.TryAcquire(t.cost) {
		return c.room
	}
	c.mu.Lock()
	modest := t.cost <= smallRequest && (t.need == Essential || c.waiting[t.entity] == 0)
	c.mu.Unlock()
	if modest && c.reserve.TryAcquire(t.cost) {
		return c.reserve
	}
	if t.lane == nil && t.need == Ordinary {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	if c.room.Acquire(ctx, t.cost) != nil {
		return nil
	}
	return c.room
}

// refusal is called with the lock held.
func (c *Core) refusal(t *ticket) error {
	// What has been admitted will be written, and may be written twice: to Badger's log and to its tables.
	free := c.free.Load() - 2*(c.pendingBytes+t.cost)
	full := c.free.Load() < Floor || free < c.KeptFree() && t.need == Ordinary
	switch {
	case t.failure != nil:
		return t.failure
	case t.room == nil && !t.guest:
		return protocol.Retry("the node is overloaded")
	case c.draining != nil && t.need == Ordinary:
		return protocol.Retry("the node is stopping")
	case t.epoch == nil || t.epoch != c.epoch.Value() || t.lane != nil && t.lane.Broken:
		return cmp.Or(c.CutOff(), c.errEpochEnded())
	case full && c.Cluster != nil: // another node may have room
		return protocol.Retry("the node's disk is nearly full")
	case full:
		return errFull
	}
	return nil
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
	if owed {
		delete(c.pending, t)
		c.pendingBytes -= t.cost
		if c.waiting[t.entity]--; c.waiting[t.entity] == 0 {
			delete(c.waiting, t.entity)
		}
		if len(c.pending) == 0 && c.draining != nil {
			c.drained()
		}
	}
	c.mu.Unlock()
	if owed {
		t.finish(err)
	}
}

// Drain refuses new requests, but for the essential, and returns when the others have been answered or ctx ends.
func (c *Core) Drain(ctx context.Context) {
	c.mu.Lock()
	c.draining, c.drained = context.WithCancel(ctx)
	if len(c.pending) == 0 {
		c.drained()
	}
	draining := c.draining
	c.mu.Unlock()
	<-draining.Done()
}
