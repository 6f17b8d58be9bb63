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

// In each period rejections get rejectionEntries, of which one address gets addressEntries. The rest are summed by code
// for a summaryPeriod at a time.
const (
	period           = 10 * time.Minute
	rejectionEntries = 2000
	addressEntries   = 500
	summaryPeriod    = time.Minute
	// maxWaiting bounds the entries of one second, of any kind.
	maxWaiting = 50_000
)

// Auditor is safe for concurrent use.
type Auditor struct {
	core     *core.Core
	stop     context.CancelFunc
	flushing sync.Mutex
	unsaved  []store.Write // of a flush whose outcome is unknown

	mu       sync.Mutex
	position uint64
	entries  []protocol.AuditEntry
	places   map[Request]int
	// The allowance used, and what has been summed.
	began, summed time.Time
	rejections    int
	byAddress     map[string]int
	overflow      map[string]int // by outcome
}

// Start returns a node's auditor, which writes every second until Stop.
func Start(c *core.Core) *Auditor {
	a := &Auditor{core: c, places: map[Request]int{}, byAddress: map[string]int{}, overflow: map[string]int{}}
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
	if len(a.entries) >= maxWaiting || r.Outcome != protocol.Accepted && !a.allow(r.Address) {
		a.overflow[r.Outcome]++
		return
	}
	a.places[r] = len(a.entries)
	a.add(r, 1)
}

func (a *Auditor) allow(address string) bool {
	if now := time.Now(); now.Sub(a.began) > period {
		a.began, a.rejections = now, 0
		clear(a.byAddress)
	}
	if a.rejections >= rejectionEntries || a.byAddress[address] >= addressEntries {
		return false
	}
	a.rejections++
	a.byAddress[address]++
	return true
}

func (a *Auditor) add(r Request, count int) {
	now := time.Now()
	a.position = max(a.position+1, uint64(now.UnixMicro()))
	a.entries = append(a.entries, protocol.AuditEntry{
		Position: a.position, TS: protocol.At(now), Count: count,
		Entity: r.Entity, Address: r.Address, Action: r.Action, Target: r.Target, Outcome: r.Outcome,
	})
}

// take returns the entries that are due; with all, the sums too.
func (a *Auditor) take(all bool) []protocol.AuditEntry {
	a.mu.Lock()
	defer a.mu.Unlock()
	if all || time.Since(a.summed) > summaryPeriod {
		for outcome, count := range a.overflow {
			a.add(Request{Action: "further requests", Outcome: outcome}, count)
		}
		clear(a.overflow)
		a.summed = time.Now()
	}
	entries := a.entries
	if len(entries) > 0 {
		a.entries, a.places = nil, map[Request]int{}
	}
	return entries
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

// Flush writes all that has been noted.
func (a *Auditor) Flush(ctx context.Context) { a.flush(ctx, true) }

// entriesPerKey keeps a page of the log from having to decode much more than it shows.
const entriesPerKey = 256

// flush drops the entries if the disk is full: the audit log must not take the space that is kept free.
func (a *Auditor) flush(ctx context.Context, all bool) {
	a.flushing.Lock()
	defer a.flushing.Unlock()
	again := len(a.unsaved)
	for some := range slices.Chunk(a.take(all), entriesPerKey) {
		a.unsaved = append(a.unsaved, audit.Save(some))
	}
	if len(a.unsaved) == 0 || a.core.Full() || a.core.Write(ctx, a.unsaved, core.Essential) == nil {
		again = len(a.unsaved)
	}
	a.unsaved = slices.Delete(a.unsaved, 0, again) // each write is tried twice at most
}
