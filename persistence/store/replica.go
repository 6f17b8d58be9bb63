package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"

	"beacon/persistence/folder"
)

// OpenReplica is Open for a store behind a log that is itself synced. Its commits are durable only after Sync, and
// after a crash its owner must commit again all that came later.
func OpenReplica(dir string) (*Store, error) { return inPlace(settings(dir).WithSyncWrites(false)) }

// Sync makes a replica's commits so far durable. Badger's own Sync leaves out the logs that it has just filled.
func (s *Store) Sync() error {
	return errors.Join(s.db.Sync(), folder.Sync(s.dir, ".vlog", ".mem"))
}

// SetPosition records, beside the commits, that the store has applied a cluster's log up to an index.
func (s *Store) SetPosition(index uint64) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.commitSome(s.Head().Version, []Write{{Key: NewKey(positions), Value: binary.AppendUvarint(nil, index)}}, false)
	return err
}

// Position returns the last SetPosition, or 0.
func (v *View) Position() (index uint64, err error) {
	_, err = v.Get(NewKey(positions), func(value []byte) error {
		index, _ = binary.Uvarint(value)
		return nil
	})
	return index, err
}

const (
	// allDead leaves less of a file than one large value takes.
	allDead = 0.9999
	// collecting is the file that says that the write-ahead log has only pointers to copies.
	collecting = "COLLECTING"
)

// collectUnsynced is collect for a replica. Badger copies a live value and points to the copy, and syncs neither. A
// loss of power could keep the pointer alone, and the value may be older than anything that will be committed again.
// So the pointers get a write-ahead log to themselves, which a start drops if the copies were not synced.
func (s *Store) collectUnsynced(sync func() error) error {
	if err := s.collect(allDead); err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	mark := filepath.Join(s.dir, collecting)
	if err := s.flush(); err != nil {
		return err
	}
	txn := s.db.NewTransactionAt(s.Head().Version, false)
	defer txn.Discard()
	defer txn.NewIterator(badger.IteratorOptions{}).Close() // Badger keeps the old files while any is open
	err := folder.Replace(mark, nil)
	if err == nil {
		err = s.collect(halfDead)
	}
	return errors.Join(err, sync(), os.Remove(mark), folder.SyncNames(s.dir))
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
