package store

import (
	"encoding/binary"
	"errors"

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
