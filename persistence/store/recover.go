package store

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/dgraph-io/badger/v4"
)

// Recover finds the last whole commit, and writes back the old value of every key that a later, partial one touched.
func (s *Store) Recover() error {
	latest := s.db.NewTransactionAt(math.MaxUint64, false)
	defer latest.Discard()
	head := s.Head()
	if head.Version == 0 { // just opened; otherwise a commit that failed stays undone, whatever of it reached Badger
		var err error
		if head, err = storedHead(latest); err != nil {
			return err
		}
	}
	if s.replica && s.db.MaxVersion() > 0 { // what is committed again will cover a partial commit
		s.publish(Head{Version: s.db.MaxVersion(), Seq: head.Seq})
		return nil
	}
	s.publish(head)
	highest := max(s.db.MaxVersion(), s.attempted)
	if highest == head.Version && highest > 0 {
		return nil
	}
	undo, err := s.undo(latest, head.Version)
	if err != nil {
		return err
	}
	return s.Commit(Head{Version: highest + 1, Seq: head.Seq}, undo)
}

func storedHead(txn *badger.Txn) (head Head, err error) {
	item, err := txn.Get(NewKey(heads))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return Head{}, nil
	}
	if err != nil {
		return Head{}, err
	}
	err = item.Value(func(seq []byte) error {
		head = Head{Version: item.Version(), Seq: binary.BigEndian.Uint64(seq)}
		return nil
	})
	return head, err
}

// undo returns the writes that put every key changed after version back as it was.
func (s *Store) undo(latest *badger.Txn, version uint64) ([]Write, error) {
	before := s.db.NewTransactionAt(version, false)
	defer before.Discard()
	changed := latest.NewIterator(badger.IteratorOptions{AllVersions: true, SinceTs: version})
	defer changed.Close()
	var writes []Write
	for changed.Rewind(); changed.Valid(); changed.Next() {
		w := Write{Key: changed.Item().KeyCopy(nil)}
		old, err := before.Get(w.Key)
		if err == nil {
			w, err = rewrite(old)
		}
		if w.Delete = errors.Is(err, badger.ErrKeyNotFound); err != nil && !w.Delete {
			return nil, err
		}
		writes = append(writes, w)
	}
	return writes, nil
}
