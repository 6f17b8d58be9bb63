// Package feed owns who is listening. It hands each committed batch to the connection actors whose topics it touches,
// in order, and keeps nothing for them: a connection that cannot take its news reads it from the log later.
package feed

import (
	"github.com/asynkron/protoactor-go/actor"

	"beacon/persistence/journal"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
	"beacon/runtime/system"
)

// What a connection sends, with itself as the sender. The journal sends *journal.Batch.
type (
	// Attach starts a subscription. The feed answers Attached.
	Attach struct{ *Subscription }
	// Detach ends one.
	Detach struct{ *Subscription }
	// Watch asks for Revoked when a credential stops working, at once if it already has.
	Watch struct{ signing.Credential }
	// Beat comes back with the seq up to which all news has been sent.
	Beat struct{ Head uint64 }
	// Leave forgets the connection.
	Leave struct{}
)

// What a connection gets.
type (
	// Attached says that news will cover everything after Head.
	Attached struct {
		*Subscription
		Head uint64
	}
	// News is what was committed for a connection's subscriptions, up to Head.
	News struct {
		Head  uint64
		Parts []Part
	}
	// Revoked says that the watched key was replaced, or its entity banned.
	Revoked struct{}
	// Lost says that the feed failed or missed commits, and has forgotten the connection.
	Lost struct{}
)

// flush is the actor's note to itself. It waits behind the mailbox, so a feed that lags sends larger news, not more.
type flush struct{}

// Subscription is one connection's interest in a topic. Its address is its identity.
type Subscription struct {
	Topic protocol.Topic

	// The rest is the feed's.
	reader    *reader
	selection *pulselog.Selection
	part      int // its place in reader.news, plus one
}

type reader struct {
	pid           *actor.PID
	credential    signing.Credential
	subscriptions set[*Subscription]
	news          *News
}

type set[T comparable] = map[T]struct{}

// index finds sets by a key, and keeps no empty one.
type index[K, T comparable] map[K]set[T]

func (x index[K, T]) add(key K, member T) {
	if x[key] == nil {
		x[key] = set[T]{}
	}
	x[key][member] = struct{}{}
}

func (x index[K, T]) remove(key K, member T) {
	if delete(x[key], member); len(x[key]) == 0 {
		delete(x, key)
	}
}

type feed struct {
	store     *store.Store
	head      uint64
	pending   []*journal.Batch
	readers   map[string]*reader
	listeners index[protocol.Topic, *Subscription] // by source: an inbox also listens to its channels
	watchers  index[string, *reader]               // by entity
}

// Start spawns the feed. It outlives epochs, and after a panic restarts empty.
func Start(actors *actor.ActorSystem, s *store.Store) *actor.PID {
	return actors.Root.Spawn(system.Props(func() actor.Actor {
		return &feed{
			store: s, head: s.Head().Seq, readers: map[string]*reader{},
			listeners: index[protocol.Topic, *Subscription]{}, watchers: index[string, *reader]{},
		}
	}, actor.WithGuardian(actor.RestartingSupervisorStrategy())))
}

func (f *feed) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *journal.Batch:
		f.committed(ctx, m)
	case flush:
		f.flush(ctx)
	case Attach:
		f.attach(ctx, m.Subscription)
	case Detach:
		f.detach(m.Subscription)
	case Watch:
		f.watch(ctx, m.Credential)
	case Beat:
		ctx.Respond(Beat{f.head})
	case Leave:
		f.leave(f.readers[ctx.Sender().Id])
	case *actor.Restarting:
		f.lose(ctx)
	}
}

func (f *feed) committed(ctx actor.Context, b *journal.Batch) {
	if b.Jump {
		f.lose(ctx)
		clear(f.readers)
		clear(f.listeners)
		clear(f.watchers)
	}
	if f.pending = append(f.pending, b); len(f.pending) == 1 {
		ctx.Send(ctx.Self(), flush{})
	}
}

func (f *feed) lose(ctx actor.Context) {
	for _, r := range f.readers {
		ctx.Send(r.pid, Lost{})
	}
}
