package raftlog

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"beacon/persistence/folder"
)

// Votes is a folder as a raft.StableStore, with a file for each of its few keys.
type Votes string

// Set implements raft.StableStore.
func (v Votes) Set(key, value []byte) error {
	return folder.Replace(filepath.Join(string(v), string(key)), value)
}

// Get implements raft.StableStore. A key that was never set is empty.
func (v Votes) Get(key []byte) ([]byte, error) {
	value, err := os.ReadFile(filepath.Join(string(v), string(key)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return value, err
}

// SetUint64 implements raft.StableStore.
func (v Votes) SetUint64(key []byte, n uint64) error { return v.Set(key, binary.AppendUvarint(nil, n)) }

// GetUint64 implements raft.StableStore.
func (v Votes) GetUint64(key []byte) (uint64, error) {
	value, err := v.Get(key)
	n, _ := binary.Uvarint(value)
	return n, err
}
