// Package directory owns the index behind discovery and harmonics: what each beacon says of itself, when it last
// pulsed in public, its newest beats, and the links that run both ways.
//
// All of that is derived, so nothing is stored for it. The actor sleeps until the first query, wakes from a view of
// the store, and follows the journal from there. A query sees every commit that was answered before it began, and
// does its work on a snapshot, in its own goroutine.
package directory

import (
	"context"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/persistence/catalog"
	"beacon/persistence/journal"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/harmonics"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// Directory is the way to the actor. Any goroutine may use it.
type Directory struct {
	store *store.Store
	root  *actor.RootContext
	pid   *actor.PID
	// following is set before the actor opens the view that it wakes from, so no commit falls between the two.
	following atomic.Bool
}

// Start returns a directory that has read nothing yet. Its Follow must see every commit.
func Start(actors *actor.ActorSystem, s *store.Store) *Directory {
	d := &Directory{store: s, root: actors.Root}
	d.pid = d.root.Spawn(system.Props(func() actor.Actor { return &keeper{directory: d} },
		actor.WithGuardian(actor.RestartingSupervisorStrategy()))) // the default gives up after ten restarts
	return d
}

// Stop ends the actor.
func (d *Directory) Stop() { d.root.Stop(d.pid) }

// Follow takes note of a commit. It keeps none of the records, so a backlog holds no payloads.
func (d *Directory) Follow(b *journal.Batch) {
	if !d.following.Load() {
		return
	}
	n := &news{version: b.Version, jump: b.Jump, pulses: make([]emission, 0, min(len(b.Records), 1024))}
	for _, beacon := range b.Beacons {
		n.listings = append(n.listings, catalog.ListingOf(beacon))
	}
	// Backwards, to pass over the part of a sender's run that is too old to be measured.
	for i, sender, run := len(b.Records)-1, "", 0; i >= 0; i-- {
		r := b.Records[i]
		if r.Private {
			continue
		}
		if r.From != sender {
			sender, run = r.From, 0
		}
		if run++; run <= harmonics.Depth {
			n.pulses = append(n.pulses, emission{r.From, r.Seq, beatOf(r)})
		}
	}
	d.root.Send(d.pid, n)
}

func beatOf(r *pulselog.Record) harmonics.Beat {
	phase, phased := r.Phase()
	return harmonics.NewBeat(r.TS, phase, phased)
}

// ask has the actor copy something out of its index.
func ask[T any](ctx context.Context, d *Directory, read func(*index) T) (none T, err error) {
	var result T
	answered := make(chan error, 1)
	d.root.Send(d.pid, question{func(x *index) { result = read(x) }, answered})
	select {
	case err := <-answered:
		return result, err
	case <-ctx.Done():
		return none, protocol.Retry("the directory did not answer in time")
	}
}

// Count returns how many beacons there are, unlisted ones too.
func (d *Directory) Count(ctx context.Context) (int, error) {
	return ask(ctx, d, func(x *index) int { return len(x.rows) })
}
