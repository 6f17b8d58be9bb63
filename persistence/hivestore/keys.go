// Package hivestore owns how a Hive community is stored: its events, their indexes, and the rows of its folds.
// Retention takes events, but for those that only a newer one replaces, and never a row.
package hivestore

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"iter"
	"runtime"

	"beacon/persistence/store"
	"beacon/runtime/nostr"
	"beacon/runtime/system"
)

// HiveLog is seq → record. In the other two spaces a byte says what follows. This is part of the storage format.
const (
	// In HiveIndex.
	ids   = 'i' // id → seq; empty for a deleted event that could still be sent again, and then it expires
	terms = 't' // term, position
	// In HiveState.
	addresses = 'a' // hash of an address → seq
	cut       = 'c' // → the last seq that retention deleted
	kept      = 'k' // seq → the record that holds an address
	proofs    = 'p' // hash of a NIP-98 proof's signature → 1, until the proof is too old to use
	rows      = 'r' // a key of one of runtime/hive's tables → JSON
)

func key(space store.Space, part byte) store.Key { return append(store.NewKey(space), part) }

func logKey(seq uint64) store.Key  { return store.NewKey(store.HiveLog).Number(seq) }
func keptKey(seq uint64) store.Key { return key(store.HiveState, kept).Number(seq) }
func idKey(id string) store.Key    { return append(key(store.HiveIndex, ids), nostr.Bytes(id)...) }

func addressKey(address string) store.Key {
	hash := sha256.Sum256([]byte(address))
	return append(key(store.HiveState, addresses), hash[:]...)
}

// ProofKey returns where it is noted that a NIP-98 proof has been used.
func ProofKey(sig string) store.Key {
	hash := sha256.Sum256([]byte(sig))
	return append(key(store.HiveState, proofs), hash[:16]...)
}

// RowKey returns where a row is stored.
func RowKey(row string) store.Key { return append(key(store.HiveState, rows), row...) }

// Consulted reports whether what becomes of a later event can depend on a key.
func Consulted(k store.Key) bool {
	return store.Space(k[0]) == store.HiveState || store.Space(k[0]) == store.HiveIndex && k[1] == ids
}

// Values is a view, or a view and the writes that are ahead of it.
type Values interface {
	// Value returns nil for a key that is not there, and panics if it cannot tell.
	Value(store.Key) []byte
}

// View is a community as of one commit. Like any hive.Reader, it panics if the disk cannot be read.
type View struct{ *store.View }

// Read runs a query on a view of its own, and returns the view's panic as an error.
func Read[T any](db *store.Store, query func(View) (T, error)) (T, error) {
	return store.Read(db, func(view *store.View) (_ T, err error) {
		defer catch(&err)
		return query(View{view})
	})
}

func catch(err *error) {
	reason := recover()
	failure, is := reason.(error)
	if _, bug := errors.AsType[runtime.Error](failure); bug || reason != nil && !is {
		panic(reason)
	}
	if is {
		*err = failure
	}
}

// Value implements Values.
func (v View) Value(k store.Key) (value []byte) {
	system.Must(v.View.Get(k, func(stored []byte) error {
		value = append([]byte{}, stored...)
		return nil
	}))
	return value
}

// Get implements hive.Reader.
func (v View) Get(row string) []byte { return v.Value(RowKey(row)) }

// List implements hive.Lister.
func (v View) List(prefix, from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for k, value := range v.scan(RowKey(prefix), RowKey(max(prefix, from))) {
			if !yield(string(bytes.TrimPrefix(k, RowKey(""))), value) {
				return
			}
		}
	}
}

func (v View) scan(prefix, from store.Key) iter.Seq2[store.Key, []byte] {
	return func(yield func(store.Key, []byte) bool) {
		if err := v.Scan(prefix, from, func(k store.Key, value []byte) (bool, error) { return yield(k, value), nil }); err != nil {
			panic(err)
		}
	}
}

func number(n uint64) []byte { return store.Key(nil).Number(n) }

// numberAt returns 0 for a key that holds none.
func numberAt(values Values, k store.Key) uint64 {
	if value := values.Value(k); len(value) == 8 {
		return store.Key(value).LastNumber()
	}
	return 0
}
