package directory

import (
	"cmp"
	"context"
	"slices"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Rank is a beacon's place in the order of activity. The zero Rank comes before every beacon.
type Rank struct {
	Active uint64 `json:"active"` // a seq, and so a time in microseconds
	Handle string `json:"handle"`
}

// At is when the beacon was last active.
func (r Rank) At() protocol.Time { return protocol.Time(r.Active / 1000) }

// Search returns up to limit beacons that may be shown and come after a rank, most recently active first.
func (d *Directory) Search(ctx context.Context, search protocol.Search, after Rank, limit int) (ranks []Rank, more bool, err error) {
	err = d.query(ctx, search, func(s snapshot, f *filter) error {
		var found []slot
		found, more = s.newest(func(r row) bool { return f.passes(r.entry) }, after, 0, limit)
		for _, at := range found {
			ranks = append(ranks, s.rank(at))
		}
		return nil
	})
	return ranks, more, err
}

// query gives use a snapshot, and a filter over a view that is at least as new.
func (d *Directory) query(ctx context.Context, search protocol.Search, use func(snapshot, *filter) error) error {
	s, err := ask(ctx, d, (*index).snapshot)
	if err != nil {
		return err
	}
	f, err := store.Read(d.store, func(view *store.View) (*filter, error) {
		f := newFilter(view, search)
		return f, use(s, f)
	})
	if err != nil {
		return err
	}
	return f.err
}

func (s snapshot) rank(at slot) Rank { return Rank{s.rows[at].active, s.rows[at].handle} }

// follows reports whether a row comes after a rank. It looks at the entry only for a tie.
func (r row) follows(rank Rank) bool {
	return rank.Active == 0 || r.active < rank.Active || r.active == rank.Active && r.handle > rank.Handle
}

func (s snapshot) compare(a, b slot) int {
	if order := cmp.Compare(s.rows[b].active, s.rows[a].active); order != 0 {
		return order
	}
	return cmp.Compare(s.rows[a].handle, s.rows[b].handle)
}

// newest returns the first limit beacons after a rank that are wanted and were active at or after floor. Nothing
// is kept sorted, or every pulse would pay for it: one pass raises the floor as it finds enough above it.
func (s snapshot) newest(wanted func(row) bool, after Rank, floor uint64, limit int) (found []slot, more bool) {
	cut := func() {
		if slices.SortFunc(found, s.compare); len(found) > limit {
			found, more = found[:limit], true
			floor = s.rows[found[limit-1]].active
		}
	}
	for at, r := range slices.Backward(s.rows) { // the newest beacons tend to raise it soonest
		if r.active >= floor && r.follows(after) && wanted(r) {
			if found = append(found, slot(at)); len(found) > 2*limit {
				cut()
			}
		}
	}
	cut()
	return found, more
}
