package node

import (
	"path/filepath"
	"syscall"
	"testing"

	"beacon/persistence/store"
)

// WithStore opens a stopped node's store in the test's own process. use must start no other.
func WithStore(t testing.TB, data string, use func(*store.Store)) {
	t.Helper()
	// A process that another test forks meanwhile would share Badger's lock until its exec, and so past Close.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	db, err := store.Open(filepath.Join(data, "badger"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	}()
	use(db)
}

// Plant commits to a stopped node's store what plan makes of it.
func Plant(t testing.TB, data string, plan func(*store.Store) []store.Write) {
	t.Helper()
	WithStore(t, data, func(db *store.Store) {
		if err := db.Commit(store.Head{Version: db.Head().Version + 1, Seq: db.Head().Seq}, plan(db)); err != nil {
			t.Fatal(err)
		}
	})
}
