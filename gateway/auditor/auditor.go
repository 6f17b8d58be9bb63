// Package auditor gathers requests into the audit log, one write a second. Alike requests share an entry, and
// rejections and anonymous reads have allowances, so a flood of them is counted without filling the disk.
package auditor

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"beacon/actors/claim"
	"beacon/actors/core"
	"beacon/actors/round"
	"beacon/actors/scribe"
	"beacon/runtime/protocol"
)

// Request is what makes requests alike. No field may hold a caller's free text.
type Request struct {
	Entity, Address, Action, Target, Outcome string
	AnonymousRead                            bool // it showed no key, and stored nothing
}

// maxWaiting bounds the entries of one second, of any kind.
const maxWaiting = 50_000

// lot is the entries of one flush.
type lot struct {
	name    string
	entries []protocol.AuditEntry
}

// Auditor is safe for concurrent use.
type Auditor struct {
	core     *core.Core
	stop     context.CancelFunc
	flushing sync.Mutex
	unsaved  []lot

	mu                sync.Mutex
	entries           []protocol.AuditEntry
	places            map[Request]int
	rejections, reads allowance
	excess            excess
	summed            time.Time
}

// Start returns a node's auditor, which writes every second until Stop. Call it before the core starts.
func Start(c *core.Core) *Auditor {
	a := &Auditor{core: c, places: map[Request]int{}}
	ctx, stop := context.WithCancel(context.Background())
	a.stop = stop
	c.Define(scribe.Kind)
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
	if len(a.entries) >= maxWaiting || !a.allows(r) {
		a.excess.count(r)
		return
	}
	a.places[r] = len(a.entries)
	a.add(r, 1)
}

func (a *Auditor) allows(r Request) bool {
	if r.Outcome != protocol.Accepted {
		return a.rejections.take(r.Address, time.Now(), rejectionEntries)
	}
	return !r.AnonymousRead || a.reads.take(r.Address, time.Now(), readEntries)
}

func (a *Auditor) add(r Request, count int) {
	now := time.Now()
	a.entries = append(a.entries, protocol.AuditEntry{
		Position: uint64(now.UnixMicro()), TS: protocol.At(now), Count: count,
		Entity: r.Entity, Address: r.Address, Action: r.Action, Target: r.Target, Outcome: r.Outcome,
	})
}

// take returns the entries that are due, and if asked all the sums too.
func (a *Auditor) take(all bool) (entries []protocol.AuditEntry) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := time.Now(); all || now.Sub(a.summed) > summaryPeriod {
		for _, sum := range a.excess.drain() {
			a.add(sum.Request, sum.count)
		}
		a.summed = now
	}
	if entries = a.entries; len(entries) > 0 {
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

// Seal flushes, and returns a position up to which the log will not change.
func (a *Auditor) Seal(ctx context.Context) (uint64, error) {
	a.Flush(ctx)
	step := new(scribe.Seal)
	if err := a.core.Change(ctx, new(round.Change).Then(scribe.Name, step), 0, core.Essential); err != nil {
		return 0, err
	}
	return step.Upto, nil
}

// flush drops the entries if the disk is full: the audit log must not take the space that is kept free. It keeps those
// whose outcome is unknown, up to maxWaiting, and each lot spends a name of its own so that none is stored twice.
func (a *Auditor) flush(ctx context.Context, all bool) {
	a.flushing.Lock()
	defer a.flushing.Unlock()
	waiting := 0
	for _, l := range a.unsaved {
		waiting += len(l.entries)
	}
	if entries := a.take(all); len(entries) > 0 && waiting < maxWaiting {
		a.unsaved = append(a.unsaved, lot{"audit " + rand.Text(), entries})
	}
	for ; len(a.unsaved) > 0; a.unsaved = a.unsaved[1:] {
		if a.core.Full() {
			continue
		}
		change := claim.Spend(a.unsaved[0].name, protocol.At(time.Now())).Then(scribe.Name, scribe.Append{Entries: a.unsaved[0].entries})
		if err := a.core.Change(ctx, change, 0, core.Essential); protocol.CodeOf(err) == protocol.Unavailable {
			return
		}
	}
}
