package store

import (
	"errors"
	"log/slog"
	"time"

	"github.com/dgraph-io/badger/v4"

	"beacon/persistence/folder"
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
	var err error
	if urgent || tree < smallTree {
		err = s.compact()
	}
	return errors.Join(err, s.collect())
}

func (s *Store) compact() error {
	if !s.roomToCompact() {
		return ErrNoRoom
	}
	// Whatever is in level 0 would be compacted while flush holds everyone up. This needs room for deleted keys too.
	if s.db.Levels()[0].NumTables > 0 && s.room() >= largestCompaction {
		if err := s.db.Flatten(1); err != nil {
			return err
		}
	}
	if err := s.flush(); err != nil {
		return err
	}
	return s.db.Flatten(1)
}

// flush moves Badger's memory table to disk. Dropping a prefix that has a key is the one call that does so, and it
// holds up reads and writes meanwhile.
func (s *Store) flush() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	began := time.Now()
	s.db.SetDiscardTs(s.oldest(true))
	// The first key draws the oldest tables in again: a backup may have kept their deleted blocks alive last time.
	if _, err := s.commitSome(s.Head().Version, []Write{{Key: NewKey(Blocks), Delete: true}, {Key: NewKey(scratch)}}, false); err != nil {
		return err
	}
	err := s.db.DropPrefix(NewKey(scratch))
	if took := time.Since(began); took > time.Second {
		slog.Warn("reclaiming space held up reads and writes", "for", took)
	}
	return err
}

// collect deletes the files of the value log that are mostly dead. What lives in one is copied first, so the less room
// there is, the more must be dead.
func (s *Store) collect() error {
	for {
		room := s.room()
		if room <= 0 {
			return ErrNoRoom
		}
		largest := min(valueFileBytes, folder.UsedBy(s.dir, ".vlog")+1)
		dead := max(0.5, 1-float64(room)/float64(2*largest))
		if err := s.collectOne(dead); errors.Is(err, badger.ErrNoRewrite) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *Store) collectOne(dead float64) error {
	if !s.replica {
		return s.db.RunValueLogGC(dead)
	}
	// The copies must be synced before the old file goes, and Badger keeps that while any iterator is open.
	txn := s.db.NewTransactionAt(s.Head().Version, false)
	defer txn.Discard()
	defer txn.NewIterator(badger.IteratorOptions{}).Close()
	if err := s.db.RunValueLogGC(dead); err != nil {
		return err
	}
	return s.Sync()
}
