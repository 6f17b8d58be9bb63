package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"beacon/persistence/folder"
)

func block(n uint64) Key { return NewKey(Blocks).Number(n) }

// fillValueFile commits a finished file of the value log, with a value for each key.
func fillValueFile(t *testing.T, s *Store, key func(n uint64) Key) {
	value := bytes.Repeat([]byte("v"), LargeValue+1)
	for hundred := range uint64(11) {
		var writes []Write
		for n := range uint64(100) {
			writes = append(writes, Write{Key: key(100*hundred + n), Value: value})
		}
		commit(t, s, 1, writes...)
	}
}

// Badger copies a value that was deleted after the compaction, and a compaction of its own may follow at any moment.
func TestAValueDeletedWhileReclaimingStaysDeleted(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	fillValueFile(t, s, block)
	var deletes []Write
	for n := range uint64(1090) {
		deletes = append(deletes, Write{Key: block(n + 10), Delete: true})
	}
	commit(t, s, 1, deletes...)
	raced := false
	err := s.compactAround(func() (bool, error) {
		if raced {
			return false, nil
		}
		commit(t, s, 1, Write{Key: block(0), Delete: true})
		for range 2 { // which moves the tombstone into a table
			commit(t, s, 1, oversized()...)
		}
		for s.db.Levels()[0].NumTables == 0 {
			runtime.Gosched()
		}
		var err error
		raced, err = s.salvage()
		return raced, errors.Join(err, s.db.Flatten(1))
	})
	if err != nil || !raced {
		t.Fatal(raced, err)
	}
	v := view(t, s)
	defer v.Close()
	for n, want := range []bool{false, true} {
		if found, err := v.Get(block(uint64(n)), func([]byte) error { return nil }); found != want || err != nil {
			t.Errorf("block %d: found is %t, %v", n, found, err)
		}
	}
}

func TestReplacedValuesAreFreed(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	for n := 0; !s.Bloated(); n++ {
		if fillValueFile(t, s, func(n uint64) Key { return NewKey(StepStates).Number(n % 100) }); n > 2 {
			t.Fatal("it is never due")
		}
	}
	if err := s.Reclaim(0); err != nil {
		t.Fatal(err)
	}
	if used := folder.Used(s.dir); used > 20<<20 || s.Bloated() {
		t.Errorf("7 MB of values take %d bytes", used)
	}
}

func TestASecondOpenTouchesNothing(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	if err := os.WriteFile(filepath.Join(s.dir, collecting), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	log := newest(s.dir, ".mem")
	for _, open := range []func(string) (*Store, error){Open, OpenReplica, OpenShadow} {
		if _, err := open(s.dir); !errors.Is(err, ErrInUse) {
			t.Error(err)
		}
	}
	if _, err := os.Stat(log); err != nil {
		t.Error(err)
	}
}

func TestCommitsGoOnWhileAFileIsFreed(t *testing.T) {
	s := open(t, t.TempDir())
	defer func() { _ = s.Close() }()
	for range 8 { // each start begins a file
		commit(t, s, 1, Write{Key: block(1), Value: bytes.Repeat([]byte("v"), LargeValue+1)})
		_ = s.Close()
		s = open(t, s.dir)
	}
	done := make(chan error)
	go func() { done <- s.Reclaim(Everything) }()
	for {
		select {
		case err := <-done:
			if used := folder.UsedBy(s.dir, ".vlog"); err != nil || used > 4*LargeValue {
				t.Errorf("one value takes %d bytes, %v", used, err)
			}
			return
		default:
			commit(t, s, 1, set("a", "b"))
		}
	}
}
