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
	badgeroptions "github.com/dgraph-io/badger/v4/options"
)

// ErrInUse says that another process has the folder open.
var ErrInUse = errors.New("the folder is in use")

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

	mu      sync.Mutex
	head    Head
	readers map[reader]int // open views
	closed  bool
	views   sync.WaitGroup
}

// Open opens or creates the store in dir, and undoes any commit that a crash cut short.
func Open(dir string) (*Store, error) { return openStore(dir, false) }

func openStore(dir string, replica bool) (*Store, error) {
	s := &Store{dir: dir, replica: replica, log: new(logger), readers: map[reader]int{}}
	options := badger.DefaultOptions(dir).
		WithSyncWrites(!replica).
		WithLogger(s.log).
		WithVerifyValueChecksum(true).
		WithChecksumVerificationMode(badgeroptions.OnBlockRead).
		WithDetectConflicts(false).
		WithMetricsEnabled(false).
		WithMemTableSize(32 << 20).
		WithNumMemtables(3).
		WithNumCompactors(2).
		WithBlockCacheSize(64 << 20).
		WithValueThreshold(LargeValue).
		WithValueLogMaxEntries(1024). // about 70 MB: only a finished file can be freed
		WithValueLogFileSize(valueFileBytes)
	err := undoCollection(dir)
	if err == nil {
		s.db, err = openBadger(options)
	}
	if err != nil {
		return nil, err
	}
	if err := s.Recover(); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	return s, nil
}

// LargeValue is the size from which a value goes to Badger's value log, where compaction does not copy it.
const LargeValue = 64 << 10

const valueFileBytes = 256 << 20

// openBadger uses managed mode, where we number the versions. Badger has no error values for these two cases.
func openBadger(options badger.Options) (*badger.DB, error) {
	for attempt := 0; ; attempt++ {
		db, err := badger.OpenManaged(options)
		switch {
		case err == nil:
			return db, nil
		case strings.Contains(err.Error(), "Another process is using this Badger database"):
			return nil, ErrInUse
		case strings.Contains(err.Error(), "Create a new file") && attempt < 8:
			// A kill left an empty log file. Badger has just initialised it, and reports that as a failure.
		default:
			return nil, err
		}
	}
}

// Close waits for open views, then closes Badger. Later views fail.
func (s *Store) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.views.Wait()
	if s.room() <= 0 {
		return nil // closing would write a table, and every commit is synced without it
	}
	return s.db.Close()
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
