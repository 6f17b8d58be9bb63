package directory

import (
	"slices"

	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/harmonics"
)

// slot is a beacon's place in the index. It keeps it for as long as the index lasts.
type slot int32

// row is what a search passes over for each beacon, kept small so that a snapshot is cheap.
type row struct {
	active uint64 // the seq of its last public pulse, or its creation on the same clock
	*entry
}

// silent reports whether the beacon has yet to pulse in public.
func (r row) silent() bool { return r.active == r.created }

// track is what only the actor sees of a beacon.
type track struct {
	beats   []harmonics.Beat // the newest, oldest first
	earlier bool             // the store has beats from before these that would be measured
	links   []linkHash       // sorted
}

// index is the actor's state.
type index struct {
	loaded store.Head
	slots  map[string]slot // by handle
	rows   []row
	tracks []track
	pairs  []pair // sorted by their handles
	room   int    // what is left of termBytes

	// What the last snapshot was given, or nil if that has changed since.
	frozenRows  []row
	frozenPairs []pair
}

// snapshot is the index at one moment. Nobody changes it.
type snapshot struct {
	source *index // for comparing only
	loaded store.Head
	rows   []row
	pairs  []pair
}

func load(view *store.View) (*index, error) {
	x := &index{loaded: view.Head, slots: map[string]slot{}, room: termBytes}
	var handles []string
	err := catalog.ScanListings(view, func(l *catalog.Listing) {
		handles = append(handles, l.Handle)
		x.pairs = append(x.pairs, x.link(x.enter(l), l.Links)...)
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(x.pairs, x.comparePairs)
	seqs, err := pulselog.LastEmissions(view, handles)
	if err != nil {
		return nil, err
	}
	for at, seq := range seqs {
		if seq != 0 {
			x.rows[at].active, x.tracks[at].earlier = seq, true
		}
	}
	return x, nil
}

// enter gives a beacon a slot if it has none, and replaces its entry.
func (x *index) enter(l *catalog.Listing) slot {
	e := entryOf(l)
	at, known := x.slots[l.Handle]
	if known {
		x.room += x.rows[at].size()
	} else {
		at = slot(len(x.rows))
		x.slots[l.Handle] = at
		x.rows, x.tracks = append(x.rows, row{active: e.created}), append(x.tracks, track{})
	}
	if e.size() > x.room {
		e.forgetTerms()
	}
	x.rows[at].entry, x.room, x.frozenRows = e, x.room-e.size(), nil
	return at
}

func (x *index) update(l *catalog.Listing) { x.relink(x.enter(l), l.Links) }

func (x *index) pulsed(at slot, seq uint64, beat harmonics.Beat) {
	x.rows[at].active, x.frozenRows = seq, nil
	t := &x.tracks[at]
	if len(t.beats) >= harmonics.Depth {
		t.beats, t.earlier = slices.Delete(t.beats, 0, 1), false
	}
	t.beats = append(t.beats, beat)
}

// recall puts the beats from before the index was loaded in front of the others, once.
func (t *track) recall(older []harmonics.Beat) {
	if t.earlier {
		older = older[max(0, len(older)+len(t.beats)-harmonics.Depth):]
		t.beats, t.earlier = slices.Concat(older, t.beats), false
	}
}

func (x *index) snapshot() snapshot {
	if x.frozenRows == nil {
		x.frozenRows = slices.Clone(x.rows)
	}
	if x.frozenPairs == nil {
		x.frozenPairs = slices.Clone(x.pairs)
	}
	return snapshot{x, x.loaded, x.frozenRows, x.frozenPairs}
}
