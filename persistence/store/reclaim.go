package store

import (
	"errors"
	"log/slog"
	"math"
	"time"

	"beacon/persistence/folder"
)

// smallTree is the size up to which rewriting all of Badger's tables takes only seconds.
const smallTree = 1 << 30

// leastChurn is how much must have been rewritten before that alone is worth a Reclaim.
const leastChurn = 128 << 20

// Everything is for Reclaim, when the disk is full.
const Everything = math.MaxInt64 / 2

// noteChurn counts the large values that may have replaced others. Badger frees none of those unasked.
func (s *Store) noteChurn(writes []Write) {
	for _, w := range writes {
		if len(w.Value) >= LargeValue && !Space(w.Key[0]).isLog() {
			s.churn.Add(int64(len(w.Value)))
		}
	}
}

// Bloated reports whether Reclaim is due even if nothing was deleted.
func (s *Store) Bloated() bool {
	churn := s.churn.Load()
	return churn >= leastChurn && churn >= s.treeBytes()
}

func (s *Store) treeBytes() (bytes int64) {
	for _, level := range s.db.Levels() {
		bytes += level.Size
	}
	return bytes
}

// Reclaim gives the space of deleted and replaced values back to the file system, given how much has been deleted since
// the last call. One goroutine at a time may call it.
//
// Badger frees space only when compaction meets a dead key, and compacts only under writes to its tables. A quiet node
// makes too few, and so does a busy one, whose pulses go to the value log. So this forces the compaction, unless the
// tables are large enough to be compacting by themselves, and larger than what it could free.
func (s *Store) Reclaim(deleted int64) error {
	s.owed = min(s.owed+deleted+s.churn.Swap(0), Everything)
	if tree := s.treeBytes(); tree >= smallTree && deleted < Everything && min(s.owed, folder.UsedBy(s.dir, ".vlog")) < tree {
		return s.collect()
	}
	err := s.compactAround(s.salvage)
	if err == nil {
		s.owed = 0
	}
	return err
}

// compactAround makes it safe to copy values out of half-dead files. Badger also copies a deleted value whose tombstone
// has not yet met it, and puts the copy above that tombstone, which then sinks, is dropped, and leaves the copy alive. So
// the old tombstones meet their values first, and no newer one is dropped until it has met the copies.
func (s *Store) compactAround(salvage func() (copied bool, _ error)) error {
	defer s.pin()()
	if err := errors.Join(s.compact(), s.collect()); err != nil {
		return err
	}
	var err error
	files := 0
	for copied := true; copied && err == nil; {
		if copied, err = salvage(); copied {
			files++
		}
	}
	if files > 0 {
		err = errors.Join(err, s.compact())
	}
	return err
}

// pin keeps every version that is kept now, and all later ones, until release.
func (s *Store) pin() (release func()) {
	r := reader{s.oldest(true), true}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers[r]++
	return func() { s.forget(r) }
}

func (s *Store) compact() error {
	if !s.roomToCompact() {
		return errNoRoom
	}
	// Whatever is in level 0 would be compacted while flush holds everyone up. This needs room for deleted keys too.
	if s.db.Levels()[0].NumTables > 0 && s.room() >= largestCompaction {
		if err := s.db.Flatten(1); err != nil {
			return err
		}
	}
	s.writing.Lock()
	err := s.flush()
	s.writing.Unlock()
	if err != nil {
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
