package pulselog

import (
	"cmp"
	"slices"

	"beacon/persistence/store"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// Draft returns what the owner signed for a pulse that no step transformed, given the pulse decoded.
func (r *Record) Draft(p *protocol.Pulse) *protocol.Draft {
	d := &protocol.Draft{Signal: protocol.Signal{Kind: p.Kind, Payload: r.Payload}, To: r.To}
	if p.Phase != nil {
		d.Phase = canon.AppendNumber(nil, *p.Phase)
	}
	if r.SignedTo != "" {
		d.SentTo = []byte(r.SignedTo)
	}
	return d
}

// Ancestry returns the records that led to r, from its family's original to r itself, unless retention has taken one.
func Ancestry(view *store.View, r *Record) ([]*Record, error) {
	chain := []*Record{r}
	for r.Parent != 0 {
		parent, err := Find(view, r.Parent)
		if parent == nil {
			return nil, cmp.Or[error](err, protocol.NotFound.Errorf("the pulse that this one relays is no longer stored"))
		}
		chain, r = append(chain, parent), parent
	}
	slices.Reverse(chain)
	return chain, nil
}

// ScanFamily visits an original and then its relays, as ScanRecords does. They were all numbered in one round, so it
// reads no more than that round wrote.
func ScanFamily(view *store.View, root *Record, visit func(*Record)) error {
	if visit(root); root.Last <= root.Seq {
		return nil
	}
	return ScanRange(view, root.Seq+1, root.Last, func(r *Record) bool {
		if r.Root == root.Seq {
			visit(r)
		}
		return true
	})
}

// Recipients returns the handles of the beacons whose inbox has a record, in an order that never changes: those with
// a copy, and then its channel's plain members as they joined.
func Recipients(view *store.View, r *Record) (handles []string, err error) {
	for _, own := range r.Copies {
		handles = append(handles, own.Handle)
	}
	if r.Upto == 0 {
		return handles, nil
	}
	type member struct {
		ordinal uint64
		handle  string
	}
	var members []member
	err = ScanMembers(view, r.To.Channel, r.Seq, func(span Span) bool {
		if span.Received(r) {
			members = append(members, member{span.Ordinal, span.Handle})
		}
		return span.End != Open || span.Ordinal < r.Upto
	})
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.ordinal, b.ordinal) })
	for _, m := range members {
		handles = append(handles, m.handle)
	}
	return handles, err
}
