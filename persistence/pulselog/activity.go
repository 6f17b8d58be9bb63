package pulselog

import (
	"bytes"
	"slices"

	"beacon/persistence/store"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// phaseMember leaves out the opening quote: a search stops at each copy of its first byte, and a head is full of quotes.
var phaseMember = []byte(`phase":`)

// Phase returns the pulse's phase, if it has one. Quotes inside the strings before it are escaped, so the first match
// is the member itself.
func (d Delivery) Phase() (float64, bool) {
	_, rest, _ := bytes.Cut(d.Head, phaseMember)
	return canon.Number(rest[:max(0, bytes.IndexByte(rest, ','))])
}

// LastEmissions returns for sorted handles a seq each that orders them by their last public pulse, or 0 where there is
// none. It is that pulse's own seq, or the last in its block if no other of the handles ended there.
func LastEmissions(view *store.View, handles []string) ([]uint64, error) {
	index := view.Cursor(store.NewKey(store.Topics), true)
	defer index.Close()
	seqs, endedIn := make([]uint64, len(handles)), map[uint64][]int{}
	for i, handle := range slices.Backward(handles) {
		prefix := topicKey(protocol.Topic{Kind: protocol.Emissions, Name: handle})
		key := index.Last(slices.Clip(prefix).Number(view.Seq))
		if key == nil {
			break
		}
		if bytes.HasPrefix(key, prefix) {
			seqs[i] = key.LastNumber()
			endedIn[seqs[i]] = append(endedIn[seqs[i]], i)
		}
	}
	last := map[string]uint64{}
	for block, tied := range endedIn {
		if len(tied) == 1 {
			continue
		}
		_, err := view.Get(blockKey(block), func(value []byte) error {
			defer clear(last) // its keys point into the block
			_, err := new(unpacker).unpack(value, func(r *Record) bool {
				if !r.Private {
					last[r.From] = r.Seq
				}
				return true
			})
			for _, i := range tied {
				seqs[i] = last[handles[i]]
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return seqs, nil
}

// LastEmitted returns what take makes of a beacon's newest n public pulses up to a seq that ended a commit, oldest
// first. The record is good only during the call.
func LastEmitted[T any](view *store.View, handle string, upto uint64, n int, take func(*Record) T) (taken []T, err error) {
	selection := &Selection{Topic: protocol.Topic{Kind: protocol.Emissions, Name: handle}}
	var u unpacker
	err = eachBlock(view, selection, upto, true, func(block []byte) (bool, error) {
		var older []T
		_, err := u.unpack(block, func(r *Record) bool {
			if _, picked := selection.Pick(r); picked {
				older = append(older, take(r))
			}
			return true
		})
		taken = append(older, taken...)
		return len(taken) < n, err
	})
	return taken[max(0, len(taken)-n):], err
}
