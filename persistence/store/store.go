// Package store owns Badger. It offers two things: a commit, which is all or nothing at any size and is synced to
// disk when it returns, and a view, which shows only what was committed and never waits for a commit in progress.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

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
		return s.leave() // closing would write a table, and every commit is synced without it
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

// logger passes on Badger's warnings, and catches the one failure that Badger logs instead of returning.
type logger struct {
	mu         sync.Mutex
	syncFailed error
}

func (l *logger) Errorf(format string, args ...any) {
	text := strings.TrimSpace(fmt.Sprintf(format, args...))
	if strings.Contains(format, "curlf sync") {
		l.mu.Lock()
		l.syncFailed = errors.New(text)
		l.mu.Unlock()
	}
	slog.Error("badger", "says", text)
}

func (l *logger) takeSyncFailure() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err, l.syncFailed = l.syncFailed, nil
	return err
}

func (l *logger) Warningf(format string, args ...any) {
	slog.Warn("badger", "says", strings.TrimSpace(fmt.Sprintf(format, args...)))
}
func (*logger) Infof(string, ...any)  {}
func (*logger) Debugf(string, ...any) {}
