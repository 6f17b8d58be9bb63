package store

import (
	"errors"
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
		return errNoRoom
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
	if err != nil {
		return err
	}
	s.publish(head)
	s.noteChurn(writes)
	if !s.replica { // only a sync gains by it
		s.paver.note(s, writes)
	}
	return nil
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
