package replica

import (
	"testing"

	"github.com/hashicorp/raft"
)

func TestASnapshotStandsForItsLastEntryAndDropsThoseThatDoNotLeadToIt(t *testing.T) {
	for name, c := range map[string]struct{ index, term, first uint64 }{
		"its own":            {4, 1, 3},
		"of another history": {4, 2, 5},
		"past the whole log": {9, 2, 0},
	} {
		m, dir := newMachine(t), t.TempDir()
		l, err := openLog(dir, m, func() bool { return false })
		if err != nil {
			t.Fatal(err)
		}
		_ = l.StoreLogs([]*raft.Log{{Index: 3, Term: 1}, {Index: 4, Term: 1}, {Index: 5, Term: 1}})
		_, link := raft.NewInmemTransport("")
		if _, err := l.Create(raft.SnapshotVersionMax, c.index, c.term, raft.Configuration{}, 1, link); err == nil {
			t.Errorf("%s: it was taken before its data arrived", name)
		}
		m.applied.Set(c.index)
		sink, err := l.Create(raft.SnapshotVersionMax, c.index, c.term, raft.Configuration{}, 1, link)
		if err != nil || sink.Close() != nil {
			t.Fatal(err)
		}
		var last raft.Log
		first, _ := l.FirstIndex()
		if err := l.GetLog(c.index, &last); err != nil || last.Term != c.term || first != c.first {
			t.Errorf("%s: the log begins at %d, and has term %d at the snapshot: %v", name, first, last.Term, err)
		}
		_ = l.Close()
	}
}
