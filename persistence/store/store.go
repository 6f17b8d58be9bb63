// Package store owns Badger. It offers two things: a commit, which is all or nothing at any size and, but in a replica,
// synced to disk when it returns; and a view, which shows only what was committed and never waits for a commit.
package store

import (
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
)

// Head is the position of a commit.
type Head struct {
	Version uint64 // rises with every commit
	Seq     uint64 // every pulse up to here is stored, and no later one is
}

// Store is one open Badger folder. One goroutine at a time may commit; any number may read.
type Store struct {
	db        *badger.DB
	dir       string
	replica   bool
	log       *logger
	writing   sync.Mutex // held by a commit, and by Reclaim while Badger takes none
	attempted uint64     // the highest version given to Badger, committed or not

	churn atomic.Int64 // since the last Reclaim
	owed  int64        // what Reclaim has heard of, and not compacted for
	paver paver
	leave func() error // gives up the folder, after Badger has

	mu      sync.Mutex
	head    Head
	readers map[reader]int // open views
	closed  bool
	views   sync.WaitGroup
}

// Close waits for open views, then closes Badger. Later views fail.
func (s *Store) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.views.Wait()
	if s.room() <= 0 {
		return s.leave() // closing would write a table, and a start recovers without it
	}
	return errors.Join(s.db.Close(), s.leave())
}

// Head returns the position of the last commit.
func (s *Store) Head() Head {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head
}

// Oldest returns the version of the oldest open view, long ones aside. No view, open now or later, is older.
func (s *Store) Oldest() uint64 { return s.oldest(false) }

func (s *Store) oldest(long bool) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	oldest := s.head.Version
	for r := range s.readers {
		if long || !r.long {
			oldest = min(oldest, r.version)
		}
	}
	return oldest
}

func (s *Store) publish(head Head) {
	s.mu.Lock()
	s.head = head
	s.mu.Unlock()
	s.db.SetDiscardTs(s.oldest(true))
}

func (h Head) write() Write {
	return Write{Key: NewKey(heads), Value: binary.BigEndian.AppendUint64(nil, h.Seq)}
}
