package store

import (
	"bytes"
	"errors"

	"github.com/dgraph-io/badger/v4"
)

// ErrClosed is what a view of a closed store gives.
var ErrClosed = errors.New("the store is closed")

// View is the store as of one commit. It is for one goroutine at a time, and must be closed.
type View struct {
	Head
	store  *Store
	txn    *badger.Txn
	reader reader
}

type reader struct {
	version uint64
	long    bool
}

// View opens a view of the last commit.
func (s *Store) View() (*View, error) { return s.view(false) }

// LongView is View for a backup or the like. Oldest does not count it, so actors do not wait for it.
func (s *Store) LongView() (*View, error) { return s.view(true) }

func (s *Store) view(long bool) (*View, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	r := reader{s.head.Version, long}
	s.readers[r]++
	s.views.Add(1)
	return &View{Head: s.head, store: s, reader: r, txn: s.db.NewTransactionAt(s.head.Version, false)}, nil
}

// Close lets Badger forget the versions that only this view needed.
func (v *View) Close() {
	v.txn.Discard()
	v.store.forget(v.reader)
	v.store.views.Done()
}

func (s *Store) forget(r reader) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers[r]--
	if s.readers[r] == 0 {
		delete(s.readers, r)
	}
}

// Read runs one query on a view of its own.
func Read[T any](s *Store, query func(*View) (T, error)) (result T, err error) {
	view, err := s.View()
	if err != nil {
		return result, err
	}
	defer view.Close()
	return query(view)
}

// Get calls use with the value of key, if it has one. The value is good only during the call.
func (v *View) Get(key Key, use func(value []byte) error) (found bool, err error) {
	item, err := v.txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, readValue(item, use)
}

// readValue adds the error that Badger leaves out: when it cannot read its value log, it gives an empty value.
func readValue(item *badger.Item, use func([]byte) error) error {
	return item.Value(func(value []byte) error {
		if len(value) == 0 && item.ValueSize() > 0 {
			return ErrDamaged
		}
		return use(value)
	})
}

// Scan visits the keys under prefix in order, starting at from unless that is nil, until visit returns false. Keys
// and values are good only during the call.
func (v *View) Scan(prefix, from Key, visit func(key Key, value []byte) (bool, error)) error {
	cursor := v.Cursor(prefix, false)
	defer cursor.Close()
	return cursor.Scan(prefix, from, visit)
}

// Sizes is Scan for the sizes of values, which it need not read.
func (v *View) Sizes(prefix, from Key, visit func(key Key, bytes int64) bool) {
	it := v.txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer it.Close()
	for it.Seek(from); it.Valid() && visit(it.Item().Key(), it.Item().ValueSize()); {
		it.Next()
	}
}

// Cursor makes many scans under one prefix cheap.
type Cursor struct{ it *badger.Iterator }

// Cursor opens a cursor, which must be closed before its view.
func (v *View) Cursor(prefix Key, backwards bool) Cursor {
	return Cursor{v.txn.NewIterator(badger.IteratorOptions{Prefix: prefix, Reverse: backwards})}
}

// Scan is View.Scan in the cursor's direction. Going backwards needs a from.
func (c Cursor) Scan(prefix, from Key, visit func(key Key, value []byte) (bool, error)) error {
	if from == nil {
		from = prefix
	}
	more := true
	use := func(value []byte) (err error) {
		more, err = visit(c.it.Item().Key(), value)
		return err
	}
	for c.it.Seek(from); c.it.ValidForPrefix(prefix); c.it.Next() {
		if err := readValue(c.it.Item(), use); err != nil || !more {
			return err
		}
	}
	return nil
}

// Last moves a backward cursor to the last key up to one, and returns that or nil. The keys asked for must descend. Most
// are then a few steps on, which is cheaper than a seek.
func (c Cursor) Last(upto Key) Key {
	for steps := 0; c.it.Valid() && steps < 16; steps++ {
		if key := c.it.Item().Key(); bytes.Compare(key, upto) <= 0 {
			return key
		}
		c.it.Next()
	}
	if c.it.Seek(upto); !c.it.Valid() {
		return nil
	}
	return c.it.Item().Key()
}

// Close releases the cursor.
func (c Cursor) Close() { c.it.Close() }
