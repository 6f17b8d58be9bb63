package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func commit(t *testing.T, s *Store, seq uint64, writes ...Write) {
	t.Helper()
	if err := s.Commit(Head{Version: s.Head().Version + 1, Seq: seq}, writes); err != nil {
		t.Fatal(err)
	}
}

func set(name, value string) Write { return Write{Key: NewKey(Claims, name), Value: []byte(value)} }

func contents(t *testing.T, view *View) map[string]string {
	t.Helper()
	defer view.Close()
	all := map[string]string{}
	if err := view.Scan(NewKey(Claims), nil, func(key Key, value []byte) (bool, error) {
		all[key.NameAfter(1)] = string(value)
		return true, nil
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

func view(t *testing.T, s *Store) *View {
	t.Helper()
	v, err := s.View()
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// oversized is more than one Badger transaction holds.
func oversized() (writes []Write) {
	for i := range 1500 {
		writes = append(writes, Write{Key: NewKey(Claims, fmt.Sprint("bulk", i)), Value: bytes.Repeat([]byte("x"), 15_000)})
	}
	return writes
}

func TestEveryWriteIsSynced(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	if !s.db.Opts().SyncWrites {
		t.Fatal("Badger would return from a commit before its sync")
	}
}

func TestAViewKeepsItsCommit(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	commit(t, s, 10, set("a", "old"))
	before := view(t, s)
	commit(t, s, 20, set("a", "new"), set("b", "new"))
	if s.Oldest() != before.Version || before.Seq != 10 {
		t.Errorf("oldest is %d with a view at %+v", s.Oldest(), before.Head)
	}
	if got := fmt.Sprint(contents(t, before)); got != "map[a:old]" {
		t.Errorf("the earlier view shows %s", got)
	}
	if s.Oldest() != s.Head().Version {
		t.Error("a closed view still holds its version")
	}
}

func TestACommitLargerThanATransaction(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	commit(t, s, 7, append(append([]Write{set("twice", "first")}, oversized()...), set("twice", "last"))...)
	_ = s.Close()
	s = open(t, dir)
	defer s.Close()
	if all := contents(t, view(t, s)); len(all) != 1501 || all["twice"] != "last" || s.Head().Seq != 7 {
		t.Errorf("%d keys, twice=%q, head %+v", len(all), all["twice"], s.Head())
	}
}

func TestAPartialCommitIsUndone(t *testing.T) {
	for _, restart := range []bool{true, false} {
		dir := t.TempDir()
		s := open(t, dir)
		commit(t, s, 5, set("changed", "old"), set("deleted", "old"))
		partial := append([]Write{set("changed", "new"), {Key: NewKey(Claims, "deleted"), Delete: true}}, oversized()...)
		if rest, err := s.commitSome(s.Head().Version+1, partial, true); err != nil || len(rest) == 0 {
			t.Fatalf("the first part left %d writes, %v", len(rest), err)
		}
		if restart {
			_ = s.Close()
			s = open(t, dir)
		} else if err := s.Recover(); err != nil {
			t.Fatal(err)
		}
		commit(t, s, 6, set("later", "new")) // which would make the part visible, were it still there
		if got := fmt.Sprintf("%.200v", fmt.Sprint(contents(t, view(t, s)))); got != "map[changed:old deleted:old later:new]" {
			t.Errorf("restart=%v: %s", restart, got)
		}
		_ = s.Close()
	}
}

// A kill between creating a log file and sizing it leaves it empty, which Badger alone refuses to open.
func TestOpensAfterAKillLeftEmptyLogs(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	commit(t, s, 1, set("a", "kept"))
	_ = s.Close()
	for _, name := range []string{"00009.mem", "000009.vlog"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s = open(t, dir)
	defer s.Close()
	if got := contents(t, view(t, s))["a"]; got != "kept" {
		t.Errorf("a is %q", got)
	}
}

func TestASyncFailureThatBadgerOnlyLogsFailsTheCommit(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	s.log.Errorf("Error while curlf sync: %v\n", os.ErrInvalid)
	if err := s.Commit(Head{Version: s.Head().Version + 1}, []Write{set("a", "unsynced")}); err == nil {
		t.Fatal("the commit succeeded")
	}
	if err := s.Recover(); err != nil {
		t.Fatal(err)
	}
	if all := contents(t, view(t, s)); len(all) != 0 {
		t.Errorf("the failed commit shows: %v", all)
	}
}

func TestOneProcessAtATimeAndNoViewAfterClose(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	if _, err := Open(dir); !errors.Is(err, ErrInUse) {
		t.Errorf("a second open gave %v", err)
	}
	_ = s.Close()
	if _, err := s.View(); !errors.Is(err, ErrClosed) {
		t.Errorf("a view after close gave %v", err)
	}
}

func TestADamagedLargeValueIsAnErrorAndNotEmpty(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	commit(t, s, 1, Write{Key: NewKey(Claims, "large"), Value: bytes.Repeat([]byte("x"), 2*LargeValue)})
	_ = s.Close()
	_ = open(t, dir).Close() // so that the value's file is no longer the last, which Badger cuts at the first error
	file, err := os.OpenFile(filepath.Join(dir, "000001.vlog"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = file.WriteAt([]byte("y"), 1000)
	_ = file.Close()
	s = open(t, dir)
	defer s.Close()
	v := view(t, s)
	defer v.Close()
	if _, err := v.Get(NewKey(Claims, "large"), func([]byte) error { return nil }); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
