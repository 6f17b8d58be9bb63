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

func exported(key Key) bool { return Space(key[0]) != heads && Space(key[0]) != scratch }

// Surplus returns the writes that delete each key from one up to another, or to the end if that is nil, which is not
// among what another store's Export gave for that stretch.
func (v *View) Surplus(from, until Key, theirs []Write) (deletes []Write) {
	v.Sizes(nil, from, func(key Key, _ int64) bool {
		if until != nil && bytes.Compare(key, until) >= 0 {
			return false
		}
		if _, kept := slices.BinarySearchFunc(theirs, key, func(w Write, key Key) int { return bytes.Compare(w.Key, key) }); !kept && exported(key) {
			deletes = append(deletes, Write{Key: slices.Clone(key), Delete: true})
		}
		return true
	})
	return deletes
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
