package feed

import (
	"github.com/asynkron/protoactor-go/actor"

	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/signing"
	"beacon/runtime/system"
)

// The two reads in this file are the feed's form of waking: it loads a reader's state itself, so that no
// commit can fall between what it loaded and what it is told.

func (f *feed) reader(pid *actor.PID) *reader {
	if f.readers[pid.Id] == nil {
		f.readers[pid.Id] = &reader{pid: pid, subscriptions: set[*Subscription]{}}
	}
	return f.readers[pid.Id]
}

func (f *feed) attach(ctx actor.Context, s *Subscription) {
	s.reader = f.reader(ctx.Sender())
	s.reader.subscriptions[s] = struct{}{}
	f.listen(s)
	ctx.Respond(Attached{s, f.head})
}

// listen puts a subscription under each source that can feed it after the head.
func (f *feed) listen(s *Subscription) {
	f.unlisten(s)
	s.selection = system.Must(store.Read(f.store, func(view *store.View) (*pulselog.Selection, error) {
		return pulselog.Select(view, s.Topic, f.head+1)
	}))
	for _, source := range s.selection.Sources() {
		f.listeners.add(source, s)
	}
}

func (f *feed) unlisten(s *Subscription) {
	if s.selection != nil {
		for _, source := range s.selection.Sources() {
			f.listeners.remove(source, s)
		}
	}
}

func (f *feed) detach(s *Subscription) {
	if s.reader != nil {
		f.unlisten(s)
		delete(s.reader.subscriptions, s)
	}
}

func (f *feed) watch(ctx actor.Context, credential signing.Credential) {
	r := f.reader(ctx.Sender())
	r.credential = credential
	f.watchers.add(credential.EntityID, r)
	f.recheck(ctx, r)
}

// recheck ends a reader whose credential the entity no longer honours. It reads the latest commit, not the batch in
// hand: the reader may have logged in with a key that is newer than that batch.
func (f *feed) recheck(ctx actor.Context, r *reader) {
	if !system.Must(store.Read(f.store, func(view *store.View) (bool, error) { return catalog.Honours(view, r.credential) })) {
		ctx.Send(r.pid, Revoked{})
		f.leave(r)
	}
}

func (f *feed) leave(r *reader) {
	if r == nil {
		return
	}
	for s := range r.subscriptions {
		f.detach(s)
	}
	f.watchers.remove(r.credential.EntityID, r)
	delete(f.readers, r.pid.Id)
}
