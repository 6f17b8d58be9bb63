package store

import (
	"errors"
	"math"

	"github.com/dgraph-io/badger/v4"

	"beacon/persistence/folder"
)

// Badger writes through memory maps, so a full disk kills the process. Whatever writes looks here first.

// errNoRoom says that something was not begun because the disk could not take it.
var errNoRoom = errors.New("the disk has too little free space")

const (
	// margin covers Badger's own records, and the file system's rounding.
	margin = 1 << 20
	// largestCompaction is about the most that one compaction writes before it deletes what it read.
	largestCompaction = 512 << 20
)

// room is what may be written now. A file system that gives no figure sets no bound.
func (s *Store) room() int64 {
	free, err := folder.FreeInStore(s.dir)
	if err != nil {
		return math.MaxInt64
	}
	return free - margin
}

// CompactionRoom is what Badger may soon write unasked, before it deletes as much: once level 0 is about to fill, all
// of it and the table that fills it, merged into the level below.
func (s *Store) CompactionRoom() int64 {
	levels, options := s.db.Levels(), s.db.Opts()
	if levels[0].NumTables+1 < options.NumLevelZeroTables {
		return 0
	}
	bytes := levels[0].Size + options.MemTableSize
	for _, level := range levels {
		if level.IsBaseLevel {
			bytes += level.Size
		}
	}
	return bytes
}

func (s *Store) roomFor(writes []Write) bool {
	var bytes int64
	for _, w := range writes {
		bytes += int64(len(w.Key) + len(w.Value))
	}
	return 2*bytes < s.room()
}

// roomToCompact reports whether the keys that are left could be written once more.
func (s *Store) roomToCompact() bool {
	room := s.room()
	if room >= largestCompaction {
		return true
	}
	txn := s.db.NewTransactionAt(s.oldest(true), false)
	defer txn.Discard()
	it := txn.NewIterator(badger.IteratorOptions{})
	defer it.Close()
	const entryOverhead = 32
	for it.Rewind(); it.Valid() && room > 0; it.Next() {
		room -= it.Item().KeySize() + entryOverhead
		if size := it.Item().ValueSize(); size < LargeValue {
			room -= size
		}
	}
	return room > 0
}
