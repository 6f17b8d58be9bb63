package main

import (
	"errors"
	"fmt"

	"beacon/actors/core"
	"beacon/persistence/folder"
	"beacon/persistence/store"
)

// openStore refuses a disk so full that Badger would die of opening it.
func openStore(data *folder.Folder, open func(dir string) (*store.Store, error)) (*store.Store, error) {
	if free, err := folder.Free(data.Path); err == nil && free < core.Floor {
		return nil, fmt.Errorf("the disk of %s has %s free, and opening the data needs %s", data.Path, size(free), size(core.Floor))
	}
	db, err := open(data.StoreDir())
	if errors.Is(err, store.ErrInUse) {
		return nil, fmt.Errorf("the data folder %s is in use by a running node; stop that, or choose another with --data", data.Path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", data.StoreDir(), err)
	}
	return db, nil
}

// settleAlone undoes a commit that a crash cut short, in a folder that has no log yet to make it whole.
func settleAlone(data *folder.Folder) error {
	if data.Clustered() {
		return nil
	}
	db, err := openStore(data, store.Open)
	if err != nil {
		return err
	}
	return db.Close()
}
