package store

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/dgraph-io/badger/v4"
	badgeroptions "github.com/dgraph-io/badger/v4/options"
	"github.com/gofrs/flock"
)

// ErrInUse says that another process has the folder open.
var ErrInUse = errors.New("the folder is in use")

// LargeValue is the size from which a value goes to Badger's value log, where compaction does not copy it.
const LargeValue = 64 << 10

const valueFileBytes, memTableBytes = 256 << 20, 16 << 20

// Open opens or creates the store in dir, and undoes any commit that a crash cut short.
func Open(dir string) (*Store, error) { return inPlace(settings(dir)) }

func inPlace(options badger.Options) (*Store, error) {
	leave, err := occupy(options.Dir)
	if err != nil {
		return nil, err
	}
	return start(options, leave)
}

func settings(dir string) badger.Options {
	return badger.DefaultOptions(dir).
		WithSyncWrites(true).
		WithVerifyValueChecksum(true).
		WithChecksumVerificationMode(badgeroptions.OnBlockRead).
		WithDetectConflicts(false).
		WithMetricsEnabled(false).
		// Badger keeps eight buffers for building tables. Each grows to hold a memory table twice, or over four times if
		// a block of pulses does not fit one of Badger's blocks.
		WithBlockSize(LargeValue/4 + 4<<10).
		WithNumMemtables(3).
		WithNumCompactors(2).
		WithBlockCacheSize(64 << 20).
		WithValueThreshold(LargeValue).
		WithValueLogMaxEntries(1024). // about 70 MB: only a finished file can be freed
		WithValueLogFileSize(valueFileBytes)
}

// lockFile is held from before anything in the folder is touched, which Badger's own lock is not.
const lockFile = "IN_USE"

func occupy(dir string) (leave func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o600))
	if got, err := lock.TryLock(); !got {
		return nil, cmp.Or(err, ErrInUse)
	}
	return lock.Close, nil
}

// start calls leave if it fails.
func start(options badger.Options, leave func() error) (*Store, error) {
	s := &Store{dir: options.Dir, replica: !options.SyncWrites, log: new(logger), readers: map[reader]int{}, leave: leave}
	err := cmp.Or(undoCollection(s.dir), spareValues(s.dir))
	if err == nil && !s.replica { // a replica's writes reach the disk in any order, and its owner repeats them
		err = refuseDamagedCommits(s.dir)
	}
	if err == nil {
		s.db, err = openBadger(options.WithLogger(s.log).WithMemTableSize(roomToReplay(s.dir)))
	}
	if err != nil {
		return nil, errors.Join(err, leave())
	}
	if err := s.Recover(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// roomToReplay returns a size of memory table that holds any write-ahead log in dir, or Badger would exit. Up to 0.2.0
// the table was twice as large. A log's file is made twice as long as its table, and cut short when it is replayed.
func roomToReplay(dir string) int64 {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".mem" && info.Size() != 2*memTableBytes {
			return 2 * memTableBytes
		}
	}
	return memTableBytes
}

// openBadger uses managed mode, where we number the versions.
func openBadger(options badger.Options) (*badger.DB, error) {
	for attempt := 0; ; attempt++ {
		// A kill can leave an empty log file. Badger initialises it, and reports that as a failure with no error value.
		if db, err := badger.OpenManaged(options); err == nil || !strings.Contains(err.Error(), "Create a new file") || attempt == 8 {
			return db, err
		}
	}
}
