// Package upkeep owns what erases history: retention, and the removal of one pulse's content. It works out the writes
// from a view and commits them through the core like any change, so it holds no round up while it reads.
package upkeep

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"beacon/actors/core"
	"beacon/persistence/audit"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Policy says how much of the logs to keep. A zero field keeps everything.
type Policy struct {
	Age   time.Duration
	Bytes int64
}

// stepBytes is how much one commit deletes.
const stepBytes = 16 << 20

// Upkeep erases for one node.
type Upkeep struct {
	core   *core.Core
	policy Policy

	mu        sync.Mutex // held by each erasure, and guards the rest
	erased    uint64     // the erasures that the logs' counts allow for
	recountAt time.Time
	logs      []log
	deleted   int64     // since reclaimed
	reclaimed time.Time // zero until the first time since the start
	failed    time.Time
}

// Log is a space that retention cuts from its start. Each of its keys is one number: a time in Unix microseconds, such
// as a round's seq, that is above those of all the keys before it.
type Log struct {
	Space store.Space
	// Trim returns the writes that delete the keys from one number up to another, and whatever points to them.
	Trim func(view *store.View, from, upto uint64) ([]store.Write, error)
}

// log is how far a Log has been seen to. Its blocks up to trimmed are gone, and bytes counts the rest up to counted.
type log struct {
	Log
	trimmed, counted uint64
	bytes            int64
}

// block is one key of a log.
type block struct {
	of    *log
	last  uint64
	bytes int64
}

// New returns a node's upkeep, of its pulses, its audit log and the other protocols' logs. Call it before the
// core starts.
func New(c *core.Core, policy Policy, others ...Log) *Upkeep {
	pulses := func(view *store.View, _, upto uint64) ([]store.Write, error) { return pulselog.Trim(view, upto) }
	c.Define(eraserKind)
	u := &Upkeep{core: c, policy: policy}
	for _, l := range append([]Log{{store.Blocks, pulses}, {store.Audit, audit.Trim}}, others...) {
		u.logs = append(u.logs, log{Log: l})
	}
	return u
}

// Run applies the policy every second until ctx ends.
func (u *Upkeep) Run(ctx context.Context) {
	if u.policy == (Policy{}) {
		u.reclaimed = time.Now()
	}
	ticks := time.NewTicker(time.Second)
	defer ticks.Stop()
	for {
		if err := u.apply(ctx); err != nil && ctx.Err() == nil && protocol.CodeOf(err) != protocol.Unavailable && protocol.CodeOf(err) != protocol.StorageFull {
			slog.Error("retention failed, and will try again", "cause", err)
		}
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return
		}
	}
}

// apply trims only on the leader, whose policy counts. Every node reclaims its own space.
func (u *Upkeep) apply(ctx context.Context) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.policy == (Policy{}) && u.core.Cluster == nil {
		return u.reclaim()
	}
	if err := u.catchUp(ctx); err != nil {
		return err
	}
	for more := true; more && ctx.Err() == nil && u.core.Leading(); {
		var err error
		if more, err = u.trim(ctx); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return u.reclaim()
}

// catchUp counts what is new, and all again if something else than this node's retention has erased. That reads every
// block's key, so a follower, which needs the count only for reclaiming, gives it a tenth of its time at most.
func (u *Upkeep) catchUp(ctx context.Context) error {
	erased, err := store.Read(u.core.Store, erasures)
	if err = cmp.Or(err, u.count(ctx)); err != nil || erased == u.erased || !u.core.Leading() && time.Now().Before(u.recountAt) {
		return err
	}
	began, before := time.Now(), u.kept()
	for i := range u.logs {
		u.logs[i].counted, u.logs[i].bytes = u.logs[i].trimmed, 0
	}
	err = u.count(ctx)
	u.erased, u.deleted, u.recountAt = erased, u.deleted+max(0, before-u.kept()), time.Now().Add(10*time.Since(began))
	return err
}

func (u *Upkeep) kept() (bytes int64) {
	for _, l := range u.logs {
		bytes += l.bytes
	}
	return bytes
}

// blocks lists a log's blocks after a position while they are wanted, and says whether stepBytes cut the list short.
func (l *log) blocks(db *store.Store, after uint64, wanted func(block) bool) (blocks []block, more bool, err error) {
	view, err := db.View()
	if err != nil {
		return nil, false, err
	}
	defer view.Close()
	room := int64(stepBytes)
	view.Sizes(store.NewKey(l.Space), store.NewKey(l.Space).Number(after+1), func(key store.Key, bytes int64) bool {
		b := block{l, key.LastNumber(), bytes}
		if !wanted(b) {
			return false
		}
		blocks, room = append(blocks, b), room-bytes
		return room > 0
	})
	return blocks, room <= 0, nil
}

// count adds what has been written since it last ran.
func (u *Upkeep) count(ctx context.Context) error {
	for i := range u.logs {
		l := &u.logs[i]
		for more := true; more; {
			var blocks []block
			var err error
			if blocks, more, err = l.blocks(u.core.Store, l.counted, func(block) bool { return true }); err != nil || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
			for _, b := range blocks {
				l.counted, l.bytes = b.last, l.bytes+b.bytes
			}
		}
	}
	return nil
}

// expired returns the oldest blocks of all the logs that the policy does not keep, one step's worth.
func (u *Upkeep) expired() (doomed []block, err error) {
	var oldest uint64
	if u.policy.Age > 0 {
		oldest = uint64(max(0, time.Now().Add(-u.policy.Age).UnixMicro()))
	}
	over := func(kept int64) bool { return u.policy.Bytes > 0 && kept > u.policy.Bytes }
	kept, known := u.kept(), uint64(pulselog.Open)
	if oldest == 0 && !over(kept) {
		return nil, nil
	}
	for i := range u.logs {
		l := &u.logs[i]
		blocks, more, err := l.blocks(u.core.Store, l.trimmed, func(b block) bool { return b.last <= l.counted && (b.last < oldest || over(kept)) })
		if err != nil {
			return nil, err
		}
		if doomed = append(doomed, blocks...); more {
			known = min(known, blocks[len(blocks)-1].last)
		}
	}
	slices.SortFunc(doomed, func(a, b block) int { return cmp.Compare(a.last, b.last) })
	for i, b := range doomed {
		if b.last > known || b.last >= oldest && !over(kept) {
			return doomed[:i], nil
		}
		kept -= b.bytes
	}
	return doomed, nil
}

// trim deletes one step's worth, and reports whether it deleted anything.
func (u *Upkeep) trim(ctx context.Context) (bool, error) {
	doomed, err := u.expired()
	if len(doomed) == 0 {
		return false, err
	}
	upto := map[*log]uint64{}
	for _, b := range doomed {
		upto[b.of] = b.last
	}
	seen, err := u.erase(ctx, func(view *store.View) (writes []store.Write, _ error) {
		for l, last := range upto {
			deletes, err := l.Trim(view, l.trimmed+1, last)
			if writes = append(writes, deletes...); err != nil {
				return nil, err
			}
		}
		return writes, nil
	})
	if err != nil {
		return false, err
	}
	if seen == u.erased {
		u.erased++
	}
	for _, b := range doomed {
		b.of.trimmed, b.of.bytes, u.deleted = b.last, b.of.bytes-b.bytes, u.deleted+b.bytes
	}
	return true, nil
}
