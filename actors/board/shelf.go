package board

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/round"
	"beacon/persistence/boardstore"
	"beacon/persistence/store"
	"beacon/runtime/board"
	"beacon/runtime/system"
)

// shelf is the records that one actor owns. An account has every nonce that it ever used, and a room every post, which
// is too much to load on waking. So unlike other actors these read the disk key by key. They keep what they have
// written until every view shows it, and the last few records besides.
type shelf struct {
	env     *round.Env
	change  *round.Change // that the actor holds
	undo    []was         // of what it has changed while holding that
	records map[string]*record
	order   []*record // oldest first
	secrets *board.Secrets
}

type record struct {
	key   string
	value any    // a *T, never written through
	round uint64 // that wrote it; 0 if it was read
	used  bool   // since it last came up for eviction
}

// was is a record's earlier state.
type was struct {
	record *record
	value  any
	round  uint64
}

// kept is how many records stay in memory when they could go.
const kept = 24

// receive is Receive for all three kinds of actor. begin turns a gateway's step into the visits that it needs.
func (s *shelf) receive(ctx actor.Context, self system.Name, owner any, begin func(step any, t *turn)) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		s.records, s.secrets = map[string]*record{}, s.secrets.Renew(s.env.Notary)
	case *round.Change:
		s.change = m
		s.evict()
		t, underWay := m.Step().(*turn)
		if !underWay {
			m.Batch.Writes = slices.Grow(m.Batch.Writes, 10) // enough for a signed post
			t = &turn{change: m, plan: make([]visit, 0, 4), at: board.Moment{Now: m.Now.Std().Unix(), Generation: s.secrets.Generation}}
			begin(m.Step(), t)
		}
		refusal := t.advance(self, owner)
		if undo := s.undo; undo != nil {
			m.OnRefusal(func() {
				for _, old := range slices.Backward(undo) {
					old.record.value, old.record.round = old.value, old.round
				}
			})
		}
		s.change, s.undo = nil, nil
		s.env.Pass(m, refusal)
	case round.Undo:
		m()
	}
}

// evict gives a record that is in use a second chance, and stops at the first that the disk may not show yet.
func (s *shelf) evict() {
	for len(s.order) > kept {
		oldest := s.order[0]
		if !oldest.used && oldest.round > s.change.Horizon {
			return
		}
		if s.order[0], s.order = nil, s.order[1:]; oldest.used {
			oldest.used, s.order = false, append(s.order, oldest)
		} else {
			delete(s.records, oldest.key)
		}
	}
}

func (s *shelf) keep(key []byte, value any) *record {
	r := &record{key: string(key), value: value}
	s.records[r.key], s.order = r, append(s.order, r)
	return r
}

// get returns a record that the actor owns.
func get[T any](s *shelf, slot boardstore.Slot[T]) T {
	if r := s.records[string(slot)]; r != nil && r.value != nil {
		r.used = true
		return *r.value.(*T)
	}
	value := peek(s, slot)
	if r := s.records[string(slot)]; r != nil {
		r.value = &value
	} else {
		s.keep(slot, &value)
	}
	return value
}

// peek returns a record as it is on disk. Any actor may, for the parts that never change, such as a key's account.
func peek[T any](s *shelf, slot boardstore.Slot[T]) T { return system.Must(slot.Load(s.env.Store)) }

// put stores a record that the actor owns.
func put[T any](s *shelf, slot boardstore.Slot[T], value T) { s.replace(&value, slot.Save(&value)) }

// remove deletes one.
func remove[T any](s *shelf, slot boardstore.Slot[T]) { s.replace(new(T), slot.Delete()) }

func (s *shelf) replace(value any, write store.Write) {
	r := s.records[string(write.Key)]
	if r == nil {
		r = s.keep(write.Key, nil)
	}
	if s.undo == nil {
		s.undo = make([]was, 0, 4)
	}
	s.undo = append(s.undo, was{r, r.value, r.round})
	r.value, r.round = value, s.change.Number
	s.change.Write(write)
}

// file stores a record that no actor will read.
func file[T any](s *shelf, slot boardstore.Slot[T], value T) { s.change.Write(slot.Save(&value)) }
