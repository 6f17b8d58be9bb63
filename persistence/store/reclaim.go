package store

import (
	"errors"

	"github.com/dgraph-io/badger/v4"
)

// smallTree is the size up to which rewriting all of Badger's tables takes only seconds.
const smallTree = 1 << 30

// Reclaim gives the space of deleted keys back to the file system.
//
// Badger frees space only when compaction meets a deleted key, and compacts only under writes to its tables. A quiet
// node makes too few, and so does a busy one, whose pulses go to the value log. So this forces the compaction, unless
// the tables are large enough to be compacting by themselves and the need is not urgent.
func (s *Store) Reclaim(urgent bool) error {
	var tree int64
	for _, level := range s.db.Levels() {
		tree += level.Size
	}
	if urgent || tree < smallTree {
		if err := s.flush(); err != nil {
			return err
		}
		if err := s.db.Flatten(1); err != nil {
			return err
		}
	}
	for {
		if err := s.db.RunValueLogGC(0.5); errors.Is(err, badger.ErrNoRewrite) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// flush moves Badger's memory table to disk. Dropping a prefix that has a key is the one call that does so.
func (s *Store) flush() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	version := s.Head().Version
	s.db.SetDiscardTs(s.oldest(true))
	if _, err := s.commitSome(version, []Write{{Key: NewKey(scratch)}}, false); err != nil {
		return err
	}
	return s.db.DropPrefix(NewKey(scratch))
}

// VerifyChecksums reads every table, and returns the first damage that it finds.
func (s *Store) VerifyChecksums() error { return s.db.VerifyChecksum() }
