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
	if value, recent := d.recent.Get(string(key)); recent {
		return value
	}
	return d.view.Value(key)
}

func (d *decision) write(writes ...store.Write) {
	d.change.Write(writes...)
	for _, w := range writes {
		if hivestore.Consulted(w.Key) {
			d.recent.Remember(string(w.Key), w.Value, d.change.Number)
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
