package hive

import (
	"time"

	"beacon/actors/round"
	"beacon/persistence/hivestore"
	"beacon/persistence/store"
	"beacon/runtime/hive"
)

// A community's state grows without bound, so the actor cannot load it when it wakes. It reads single keys through a
// view instead, behind those of its own writes that a view may not show yet.

// recent is the writes that are newer than the oldest view.
type recent struct {
	values map[string]written
	order  []written // oldest first
}

type written struct {
	key   string
	value []byte // nil for a deletion
	round uint64
}

func (r *recent) remember(w store.Write, round uint64) {
	if r.values == nil {
		r.values = map[string]written{}
	}
	latest := written{string(w.Key), w.Value, round}
	r.values[latest.key], r.order = latest, append(r.order, latest)
}

func (r *recent) forget(horizon uint64) {
	for len(r.order) > 0 && r.order[0].round <= horizon {
		if key := r.order[0].key; r.values[key].round <= horizon {
			delete(r.values, key)
		}
		r.order[0], r.order = written{}, r.order[1:]
	}
}

// decision is the community while it holds one change.
type decision struct {
	*community
	change *round.Change
	view   hivestore.View
	now    time.Time
	pulses bool
}

// Value implements hivestore.Values.
func (d *decision) Value(key store.Key) []byte {
	if w, is := d.recent.values[string(key)]; is {
		return w.value
	}
	return d.view.Value(key)
}

func (d *decision) write(writes ...store.Write) {
	d.change.Write(writes...)
	for _, w := range writes {
		if hivestore.Consulted(w.Key) {
			d.recent.remember(w, d.change.Number)
		}
	}
}

// Get implements hive.State.
func (d *decision) Get(row string) []byte { return d.Value(hivestore.RowKey(row)) }

// Put implements hive.State.
func (d *decision) Put(row string, value []byte) {
	d.write(store.Write{Key: hivestore.RowKey(row), Value: value, Delete: value == nil})
}

// turn numbers the next event.
func (d *decision) turn() *hive.Turn {
	return &hive.Turn{State: d, Limits: d.env.Limits, Now: d.now, Seq: d.change.Seq.Add(1)}
}
