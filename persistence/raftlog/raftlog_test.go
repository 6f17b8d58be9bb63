package raftlog_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/raft"
	"pgregory.net/rapid"

	"beacon/persistence/raftlog"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t rapid.TB, dir string) *raftlog.Log {
	l, err := raftlog.Open(dir, 40<<10)
	must(t, err)
	return l
}

// The data is large enough for an append to go without its megabyte of zeros.
func entry(index, term uint64) *raft.Log {
	return &raft.Log{Index: index, Term: term, Type: raft.LogType(term % 5), Data: bytes.Repeat([]byte{byte(index), byte(term)}, 9000)}
}

func TestItAgreesWithASliceOfEntries(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		must(t, err)
		defer os.RemoveAll(dir)
		l, next, term := open(t, dir), uint64(1), uint64(1)
		defer func() { _ = l.Close() }()
		var model []*raft.Log
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 5), 1, 10).Draw(t, "steps") {
			switch n := rapid.IntRange(0, len(model)).Draw(t, "place"); {
			case step <= 2:
				added := []*raft.Log{entry(next, term), entry(next+1, term)}[:1+step%2]
				must(t, []func([]*raft.Log) error{l.StoreLogs, l.StoreLogs, l.StoreAhead}[step](added))
				model, next = append(model, added...), next+uint64(len(added))
			case step == 3 && n < len(model): // another leader's entries replace the last
				must(t, l.DeleteRange(model[n].Index, next-1))
				model, next, term = model[:n], model[n].Index, term+1
			case step == 4 && n == len(model): // a snapshot from past the end
				must(t, l.DeleteRange(0, next+4))
				model, next = nil, next+5
			case step == 4:
				must(t, l.DeleteRange(model[0].Index, model[n].Index))
				model = model[n+1:]
			case step == 5:
				must(t, l.Close())
				if l = open(t, dir); len(model) > 0 {
					must(t, l.DeleteRange(0, model[0].Index-1))
				}
			}
			compare(t, l, model, next)
		}
	})
}

func compare(t rapid.TB, l *raftlog.Log, model []*raft.Log, next uint64) {
	first, _ := l.FirstIndex()
	last, _ := l.LastIndex()
	if len(model) == 0 && first+last != 0 || len(model) > 0 && (first != model[0].Index || last != next-1) {
		t.Fatalf("the log goes from %d to %d, with %d entries before %d", first, last, len(model), next)
	}
	var got raft.Log
	for _, want := range model {
		if err := l.GetLog(want.Index, &got); err != nil || got.Term != want.Term || got.Type != want.Type || !bytes.Equal(got.Data, want.Data) {
			t.Fatalf("entry %d differs: %v", want.Index, err)
		}
	}
	for _, absent := range []uint64{next - uint64(len(model)) - 1, next} {
		if err := l.GetLog(absent, &got); !errors.Is(err, raft.ErrLogNotFound) {
			t.Fatalf("entry %d: %v", absent, err)
		}
	}
}

func TestATornAppendIsDroppedForGoodAndOlderDamageIsRefused(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir)
	must(t, errors.Join(l.StoreLogs([]*raft.Log{entry(1, 1), entry(2, 1), entry(3, 1)}), l.StoreLogs([]*raft.Log{entry(4, 1), entry(5, 1), entry(6, 1)}), l.Close()))
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	spoil := func(file string) {
		content, _ := os.ReadFile(file)
		content[len(content)/2]++
		must(t, os.WriteFile(file, content, 0o600))
	}
	spoil(files[1])
	l = open(t, dir)
	must(t, errors.Join(l.StoreLog(entry(5, 2)), l.Close())) // which ends where the old entry 6 began
	l = open(t, dir)
	compare(t, l, []*raft.Log{entry(1, 1), entry(2, 1), entry(3, 1), entry(4, 1), entry(5, 2)}, 6)
	must(t, l.Close())
	spoil(files[0])
	if _, err := raftlog.Open(dir, 40<<10); err == nil {
		t.Error("a log with a hole was opened")
	}
}
