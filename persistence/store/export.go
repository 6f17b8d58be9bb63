package store

import (
	"bytes"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// Export returns the writes that would recreate the keys from one on, about as many as take up room, and the key to
// go on from, which is nil at the end. It holds none of Badger's locks between calls.
func (v *View) Export(from Key, room int) (writes []Write, next Key, err error) {
	it := v.txn.NewIterator(badger.IteratorOptions{})
	defer it.Close()
	for it.Seek(from); it.Valid(); it.Next() {
		item := it.Item()
		if !exported(item.Key()) {
			continue
		}
		if room <= 0 {
			return writes, item.KeyCopy(nil), nil
		}
		w, err := rewrite(item)
		if err != nil {
			return nil, nil, err
		}
		writes, room = append(writes, w), room-len(w.Key)-len(w.Value)
	}
	return writes, nil, nil
}

func exported(key Key) bool {
	return !slices.Contains([]Space{heads, positions, scratch}, Space(key[0]))
}

// Differences returns the writes that make the keys from one up to another, or to the end if that is nil, the same as
// what another store's Export gave for that stretch.
func (v *View) Differences(from, until Key, theirs []Write) (writes []Write) {
	it := v.txn.NewIterator(badger.IteratorOptions{})
	defer it.Close()
	for it.Seek(from); it.Valid() && (until == nil || bytes.Compare(it.Item().Key(), until) < 0); it.Next() {
		key := it.Item().Key()
		for len(theirs) > 0 && bytes.Compare(theirs[0].Key, key) < 0 {
			writes, theirs = append(writes, theirs[0]), theirs[1:]
		}
		if len(theirs) > 0 && bytes.Equal(theirs[0].Key, key) {
			if own, err := rewrite(it.Item()); err != nil || !bytes.Equal(own.Value, theirs[0].Value) || !own.Expires.Equal(theirs[0].Expires) {
				writes = append(writes, theirs[0])
			}
			theirs = theirs[1:]
		} else if exported(key) {
			writes = append(writes, Write{Key: slices.Clone(key), Delete: true})
		}
	}
	return append(writes, theirs...)
}

// rewrite returns the write that gives an item's key its value again.
func rewrite(item *badger.Item) (Write, error) {
	w := Write{Key: item.KeyCopy(nil)}
	if at := item.ExpiresAt(); at != 0 {
		w.Expires = time.Unix(int64(at), 0)
	}
	err := readValue(item, func(value []byte) error {
		w.Value = slices.Clone(value)
		return nil
	})
	return w, err
}
