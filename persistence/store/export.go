package store

import (
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// Export returns the writes that would recreate the keys from one on, about as many as take up bytes, and the key to
// go on from, which is nil at the end. It holds none of Badger's locks between calls.
func (v *View) Export(from Key, bytes int) (writes []Write, next Key, err error) {
	it := v.txn.NewIterator(badger.IteratorOptions{})
	defer it.Close()
	for it.Seek(from); it.Valid(); it.Next() {
		item := it.Item()
		if space := Space(item.Key()[0]); space == heads || space == scratch {
			continue
		}
		if bytes <= 0 {
			return writes, item.KeyCopy(nil), nil
		}
		w, err := rewrite(item)
		if err != nil {
			return nil, nil, err
		}
		writes, bytes = append(writes, w), bytes-len(w.Key)-len(w.Value)
	}
	return writes, nil, nil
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
