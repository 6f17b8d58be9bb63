package store

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"

	"beacon/persistence/folder"
)

const (
	// allDead leaves less of a file than one large value takes, so nothing is copied.
	allDead  = 0.9999
	halfDead = 0.5
	// collecting is the file that says that the write-ahead log has only pointers to copies.
	collecting = "COLLECTING"
)

// collect deletes the files of the value log in which nothing lives.
func (s *Store) collect() error {
	for {
		if freed, err := s.freeBesideCommits(allDead); !freed {
			return err
		}
	}
}

// freeBesideCommits keeps commits out only under the race detector. Badger reads its newest version there without a lock.
// A stale one only makes it keep more for a moment, whereas a lock would hold commits up while it reads the whole file.
func (s *Store) freeBesideCommits(dead float64) (freed bool, _ error) {
	if raceDetector {
		s.writing.Lock()
		defer s.writing.Unlock()
	}
	return s.free(dead)
}

func (s *Store) free(dead float64) (freed bool, _ error) {
	room := s.room()
	if room <= 0 {
		return false, errNoRoom
	}
	// What lives in a file is copied first, so the less room there is, the more must be dead.
	largest := min(valueFileBytes, folder.UsedBy(s.dir, ".vlog")+1)
	err := s.db.RunValueLogGC(max(dead, 1-float64(room)/float64(2*largest)))
	if errors.Is(err, badger.ErrNoRewrite) {
		return false, nil
	}
	return err == nil, err
}

// salvage copies what lives in one half-dead file, and deletes that.
func (s *Store) salvage() (copied bool, _ error) {
	if s.replica {
		return s.salvageUnsynced(s.Sync)
	}
	return s.freeBesideCommits(halfDead)
}

// salvageUnsynced is for a replica. Badger copies a live value and points to the copy, and syncs neither. A loss of
// power could keep the pointer alone, and the value may be older than anything that will be committed again. So the
// pointers get a write-ahead log to themselves, which a start drops if the copies were not synced.
func (s *Store) salvageUnsynced(sync func() error) (copied bool, _ error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	mark := filepath.Join(s.dir, collecting)
	if err := s.flush(); err != nil {
		return false, err
	}
	txn := s.db.NewTransactionAt(s.Head().Version, false)
	defer txn.Discard()
	defer txn.NewIterator(badger.IteratorOptions{}).Close() // Badger keeps the old files while any is open
	err := folder.Replace(mark, nil)
	if err == nil {
		copied, err = s.free(halfDead)
	}
	return copied, errors.Join(err, sync(), os.Remove(mark), folder.SyncNames(s.dir))
}

func undoCollection(dir string) error {
	mark := filepath.Join(dir, collecting)
	if _, err := os.Stat(mark); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".mem" {
			err = cmp.Or(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	if err = cmp.Or(err, folder.SyncNames(dir)); err != nil {
		return err
	}
	return cmp.Or(os.Remove(mark), folder.SyncNames(dir))
}
