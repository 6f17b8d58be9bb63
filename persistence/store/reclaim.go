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

const halfDead = 0.5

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
	if s.replica {
		return errors.Join(err, s.collectUnsynced(s.Sync))
	}
	return errors.Join(err, s.collect(halfDead))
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
	s.writing.Lock()
	err := s.flush()
	if s.writing.Unlock(); err != nil {
		return err
	}
	return s.db.Flatten(1)
}

// flush moves Badger's memory table to disk. Dropping a prefix that has a key is the one call that does so, and it
// holds up reads and writes meanwhile. Its caller keeps commits out.
func (s *Store) flush() error {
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

// collect deletes the files of the value log of which a share is dead. What lives in one is copied first, so the less room
// there is, the more must be dead.
func (s *Store) collect(least float64) error {
	for {
		room := s.room()
		if room <= 0 {
			return ErrNoRoom
		}
		largest := min(valueFileBytes, folder.UsedBy(s.dir, ".vlog")+1)
		dead := max(least, 1-float64(room)/float64(2*largest))
		if err := s.db.RunValueLogGC(dead); errors.Is(err, badger.ErrNoRewrite) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
