// Package auditor gathers requests into the audit log, one write a second. Alike requests share an entry, and
// rejections have an allowance, so a flood of them is counted without filling the disk.
package auditor

import (
	"context"
	"slices"
	"sync"
	"time"

	"beacon/actors/core"
	"beacon/persistence/audit"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Request is what makes requests alike. No field may hold a caller's free text.
type Request struct{ Entity, Address, Action, Target, Outcome string }

// maxWaiting bounds the entries of one second, of any kind.
const maxWaiting = 50_000

// Auditor is safe for concurrent use.
type Auditor struct {
	core     *core.Core
	stop     context.CancelFunc
	flushing sync.Mutex
	unsaved  []store.Write // of a flush whose outcome is unknown

	mu        sync.Mutex
	position  uint64
	entries   []protocol.AuditEntry
	places    map[Request]int
	allowance allowance
	excess    excess
	summed    time.Time
}

// Start returns a node's auditor, which writes every second until Stop.
func Start(c *core.Core) *Auditor {
	a := &Auditor{core: c, places: map[Request]int{}}
	ctx, stop := context.WithCancel(context.Background())
	a.stop = stop
	go a.run(ctx)
	return a
}

// Stop writes what is left.
func (a *Auditor) Stop(ctx context.Context) {
	a.stop()
	a.Flush(ctx)
}

// Note records a request.
func (a *Auditor) Note(r Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if i, alike := a.places[r]; alike {
		a.entries[i].Count++
		return
	}
	if len(a.entries) >= maxWaiting || r.Outcome != protocol.Accepted && !a.allowance.take(r.Address, time.Now()) {
		a.excess.count(r)
		return
	}
	a.places[r] = len(a.entries)
	a.add(r, 1)
}

func (a *Auditor) add(r Request, count int) {
	now := time.Now()
	a.position = max(a.position+1, uint64(now.UnixMicro()))
	a.entries = append(a.entries, protocol.AuditEntry{
		Position: a.position, TS: protocol.At(now), Count: count,
		Entity: r.Entity, Address: r.Address, Action: r.Action, Target: r.Target, Outcome: r.Outcome,
	})
}

// take returns the entries that are due, with all the sums too, and a position that every later entry will be after.
func (a *Auditor) take(all bool) (entries []protocol.AuditEntry, upto uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	if all || now.Sub(a.summed) > summaryPeriod {
		for _, sum := range a.excess.drain() {
			a.add(sum.Request, sum.count)
		}
		a.summed = now
	}
	if entries = a.entries; len(entries) > 0 {
		a.entries, a.places = nil, map[Request]int{}
	}
	a.position = max(a.position, uint64(now.UnixMicro()))
	return entries, a.position
}

func (a *Auditor) run(ctx context.Context) {
	ticks := time.NewTicker(time.Second)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			a.flush(ctx, false)
		case <-ctx.Done():
			return
		}
	}
}

// Flush writes all that has been noted, and returns the position up to which the log is complete.
func (a *Auditor) Flush(ctx context.Context) uint64 { return a.flush(ctx, true) }

// entriesPerKey keeps a page of the log from having to decode much more than it shows.
const entriesPerKey = 256

// flush drops the entries if the disk is full: the audit log must not take the space that is kept free.
func (a *Auditor) flush(ctx context.Context, all bool) uint64 {
	a.flushing.Lock()
	defer a.flushing.Unlock()
	again := len(a.unsaved)
	entries, upto := a.take(all)
	for some := range slices.Chunk(entries, entriesPerKey) {
		a.unsaved = append(a.unsaved, audit.Save(some))
	}
	if len(a.unsaved) == 0 || a.core.Full() || a.core.Write(ctx, a.unsaved, core.Essential) == nil {
		again = len(a.unsaved)
	}
	a.unsaved = slices.Delete(a.unsaved, 0, again) // each write is tried twice at most
	return upto
}
