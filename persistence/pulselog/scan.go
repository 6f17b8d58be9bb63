package pulselog

import (
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// These read a whole space, for checking it.

// ScanBlocks visits each block's records.
func ScanBlocks(view *store.View, visit func(last uint64, records []*Record)) error {
	var u unpacker
	return view.Scan(store.NewKey(store.Blocks), nil, func(key store.Key, block []byte) (bool, error) {
		var records []*Record
		_, err := u.unpack(block, func(r *Record) bool {
			records = append(records, r.Clone())
			return true
		})
		if err == nil && len(records) == 0 {
			err = store.ErrDamaged
		}
		if err == nil {
			visit(key.LastNumber(), records)
		}
		return true, err
	})
}

// Index returns the index entries that a block of these records has.
func Index(records []*Record) []store.Write {
	p := newPacker(0)
	for _, r := range records {
		r.Topics(func(topic protocol.Topic) { p.list(topic, r.From) })
	}
	p.cut(records[len(records)-1].Seq)
	return p.writes[1:]
}

// ScanSpans visits every span of every channel, until visit returns false.
func ScanSpans(view *store.View, visit func(Span) bool) error {
	return scanSpans(view, store.NewKey(store.Members), nil, visit)
}

// ScanOutcomes visits the outcome of every idempotency key that has not expired.
func ScanOutcomes(view *store.View, visit func(*Outcome)) error {
	return view.Scan(store.NewKey(store.Outcomes), nil, func(_ store.Key, value []byte) (bool, error) {
		o, err := ParseOutcome(value)
		if err == nil {
			visit(o)
		}
		return true, err
	})
}
