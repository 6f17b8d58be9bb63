package pulselog

import (
	"slices"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// ScanRecords visits the records after a seq that are in a topic, oldest first, until visit returns false. What
// visit is given points into Badger's memory, and is good only during the call.
func ScanRecords(view *store.View, topic protocol.Topic, after uint64, visit func(*Record, Delivery) bool) error {
	if after >= view.Seq {
		return nil
	}
	gaps, err := LoadGaps(view)
	if err != nil {
		return err
	}
	after = max(after, gaps.Cut()) // so as not to wade through deleted keys
	selection, err := Select(view, topic, after)
	if err != nil {
		return err
	}
	var u unpacker
	more, found := true, false
	read := func(block []byte) (_ bool, err error) {
		found = false
		more, err = u.unpack(block, func(r *Record) bool {
			d, picked := selection.Pick(r)
			found = found || picked
			return r.Seq <= after || !picked || visit(r, d)
		})
		return more, err
	}
	// The index costs a seek for each channel, so an inbox with many reads straight on until that has wasted as much.
	if spare := len(selection.Spans) * seekBytes; spare > store.LargeValue {
		err = view.Scan(store.NewKey(store.Blocks), blockKey(after+1), func(key store.Key, block []byte) (bool, error) {
			_, err := read(block)
			if after = key.LastNumber(); !found {
				spare -= len(block)
			}
			return more && spare > 0, err
		})
		if err != nil || !more || spare > 0 {
			return err
		}
	}
	return eachBlock(view, selection, after+1, false, read)
}

// seekBytes is about how much of a block can be read in the time of one seek.
const seekBytes = 8 << 10

// Bounds end a page: at Items, or at the item that takes it to Bytes.
type Bounds struct{ Items, Bytes int }

// Take reports whether there is room for one more. Any list that the node pages counts this way.
func (b *Bounds) Take(size int) bool {
	room := b.Items > 0 && b.Bytes > 0
	b.Items, b.Bytes = b.Items-1, b.Bytes-size
	return room
}

// Read gives one page of a topic to use, and returns the cursor to go on from. Where there is no more, that is the
// view's own seq, so a quiet topic is not searched twice.
func Read(view *store.View, topic protocol.Topic, after uint64, bounds Bounds, use func(Delivery)) (cursor uint64, more bool, err error) {
	cursor = after
	err = ScanRecords(view, topic, after, func(_ *Record, d Delivery) bool {
		if more = !bounds.Take(d.Size()); !more {
			use(d)
			cursor = d.Seq
		}
		return !more
	})
	if !more {
		cursor = max(cursor, view.Seq)
	}
	return cursor, more, err
}

// Newest returns the cursor from which Read gives a topic's last page.
func Newest(view *store.View, topic protocol.Topic, bounds Bounds) (cursor uint64, err error) {
	gaps, err := LoadGaps(view)
	if err != nil {
		return 0, err
	}
	selection, err := Select(view, topic, gaps.Cut())
	if err != nil {
		return 0, err
	}
	type found struct {
		seq  uint64
		size int
	}
	var u unpacker
	var inBlock []found
	cursor = view.Seq
	err = eachBlock(view, selection, view.Seq, true, func(block []byte) (bool, error) {
		inBlock = inBlock[:0]
		_, err := u.unpack(block, func(r *Record) bool {
			if d, picked := selection.Pick(r); picked {
				inBlock = append(inBlock, found{d.Seq, d.Size()})
			}
			return true
		})
		for _, f := range slices.Backward(inBlock) {
			// Read must not stop short of the newest, so only the first pulse taken may pass Bytes.
			if f.size >= bounds.Bytes && cursor != view.Seq || !bounds.Take(f.size) {
				return false, err
			}
			cursor = f.seq - 1
		}
		return bounds.Items > 0, err
	})
	return cursor, err
}

// ScanRange visits every record from one seq to another, private ones too, as ScanRecords does.
func ScanRange(view *store.View, first, last uint64, visit func(*Record) bool) error {
	var u unpacker
	return view.Scan(store.NewKey(store.Blocks), blockKey(first), func(_ store.Key, block []byte) (bool, error) {
		return u.unpack(block, func(r *Record) bool {
			return r.Seq < first || r.Seq <= last && visit(r) && r.Seq < last
		})
	})
}

// Find returns a record that the caller may keep, or nil.
func Find(view *store.View, seq uint64) (found *Record, err error) {
	err = ScanRange(view, seq, seq, func(r *Record) bool {
		found = r.Clone()
		return false
	})
	return found, err
}
