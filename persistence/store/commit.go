package store

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// Write sets or deletes one key. Of two writes to a key in one commit, the later counts.
type Write struct {
	Key     Key
	Value   []byte
	Delete  bool
	Expires time.Time // zero for never
}

// Commit makes writes durable, and then visible. head.Version must be above the last. After an error, call Recover
// before the next commit.
func (s *Store) Commit(head Head, writes []Write) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if !s.roomFor(writes) { // another program can fill the disk after a request was admitted
		return ErrNoRoom
	}
	s.attempted = max(s.attempted, head.Version)
	writes = append(slices.Clip(writes), head.write())
	rest, err := s.commitSome(head.Version, writes, false)
	if len(rest) > 0 {
		// Too much for one transaction. The head goes in the last of several, and Recover undoes the others without it.
		for rest = lastOfEachKey(writes); len(rest) > 0 && err == nil; {
			rest, err = s.commitSome(head.Version, rest, true)
		}
	}
	if err == nil {
		s.publish(head)
	}
	if err == nil && !s.replica { // only a sync gains by it
		s.paver.note(s, writes)
	}
	return err
}

// commitSome commits writes in one transaction. If they do not fit it commits as many as do, or none unless split is
// set, and returns the rest.
func (s *Store) commitSome(version uint64, writes []Write, split bool) (rest []Write, err error) {
	txn := s.db.NewTransactionAt(version, true)
	defer txn.Discard()
	for i, w := range writes {
		err := w.addTo(txn)
		if errors.Is(err, badger.ErrTxnTooBig) && i > 0 {
			if !split {
				return writes, nil
			}
			rest = writes[i:]
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return rest, errors.Join(txn.CommitAt(version, nil), s.log.takeSyncFailure())
}

func (w Write) addTo(txn *badger.Txn) error {
	if w.Delete {
		return txn.Delete(w.Key)
	}
	entry := badger.NewEntry(w.Key, w.Value)
	if !w.Expires.IsZero() {
		entry.ExpiresAt = uint64(w.Expires.Add(time.Second - 1).Unix()) // Badger counts whole seconds; never expire early
	}
	return txn.SetEntry(entry)
}

// lastOfEachKey keeps the order of what it keeps.
func lastOfEachKey(writes []Write) []Write {
	last := make(map[string]int, len(writes))
	for i, w := range writes {
		last[string(w.Key)] = i
	}
	kept := make([]Write, 0, len(last))
	for i, w := range writes {
		if last[string(w.Key)] == i {
			kept = append(kept, w)
		}
	}
	return kept
}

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
