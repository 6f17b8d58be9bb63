package replica

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"testing"

	"github.com/hashicorp/raft"
	"pgregory.net/rapid"

	"beacon/persistence/journal"
	"beacon/persistence/store"
)

func newMachine(t *testing.T) *machine {
	db, err := store.OpenReplica(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return &machine{store: db, spread: func(*journal.Batch) {}, failed: func(err error) { t.Error(err) }}
}

// feed applies entries in a term, and returns the verdict on the last.
func (m *machine) feed(term uint64, parts ...[]byte) (err error) {
	for _, part := range parts {
		err, _ = m.Apply(&raft.Log{Index: m.applied.Value() + 1, Term: term, Data: part}).(error)
	}
	return err
}

func (m *machine) contents() map[string]string {
	all := map[string]string{}
	view, _ := m.store.View()
	defer view.Close()
	writes, _, _ := view.Export(nil, 1<<30)
	for _, w := range writes {
		all[string(w.Key)] = string(w.Value)
	}
	return all
}

func TestABatchCountsOnlyWholeAndInItsOwnTerm(t *testing.T) {
	m := newMachine(t)
	value := bytes.Repeat([]byte("x"), 2*partBytes)
	parts := entries(2, &journal.Batch{Writes: []store.Write{{Key: store.NewKey(store.Claims, "a"), Value: value}}}, nil)
	for name, verdict := range map[string]error{
		"in a later term":    m.feed(4, parts...),
		"without its start":  m.feed(2, parts[1:]...),
		"without its middle": m.feed(2, parts[0], parts[2]),
		"across two terms":   errors.Join(m.feed(2, parts[:2]...), m.feed(4, parts[2])),
	} {
		if !errors.Is(verdict, errStale) || len(m.contents()) > 0 {
			t.Errorf("a batch %s: %v", name, verdict)
		}
	}
	_ = m.feed(2, parts[0])
	if _, err := m.Snapshot(); err == nil {
		t.Error("a snapshot was taken in the middle of a batch")
	}
	if err := m.feed(2, parts[1:]...); err != nil || m.contents()[string(store.NewKey(store.Claims, "a"))] != string(value) {
		t.Errorf("the whole batch: %v", err)
	}
}

// This is what lets the store go unsynced, and a copy be taken from a view later than its snapshot.
func TestTheLogFromASnapshotOnMendsAnyMixtureOfLaterStates(t *testing.T) {
	leader, follower := newMachine(t), newMachine(t)
	rapid.Check(t, func(t *rapid.T) {
		write := rapid.Custom(func(t *rapid.T) store.Write {
			key := store.NewKey(store.Claims, fmt.Sprint(rapid.IntRange(0, 9).Draw(t, "key")))
			return store.Write{Key: key, Value: []byte(rapid.String().Draw(t, "value")), Delete: rapid.Bool().Draw(t, "delete")}
		})
		var log [][]byte
		for _, writes := range rapid.SliceOfN(rapid.SliceOfN(write, 1, 4), 1, 8).Draw(t, "batches") {
			log = append(log, entries(1, &journal.Batch{Writes: writes}, nil)...)
		}
		view := rapid.IntRange(0, len(log)).Draw(t, "view")
		snapshot := rapid.IntRange(0, view).Draw(t, "snapshot")
		_ = leader.feed(1, log[:view]...)

		near, far := net.Pipe()
		go func() {
			v, _ := leader.store.LongView()
			defer v.Close()
			_ = stream(near, v, 8)
		}()
		if err := (&Replica{Config: Config{Store: follower.store}}).merge(far); err != nil {
			t.Fatal(err)
		}
		_ = leader.feed(1, log[view:]...)
		// It crashes having applied some, and starts from the snapshot again.
		_ = follower.feed(1, slices.Concat(log[snapshot:rapid.IntRange(snapshot, len(log)).Draw(t, "crash")], log[snapshot:])...)
		if got, want := follower.contents(), leader.contents(); !maps.Equal(got, want) {
			t.Fatalf("the follower has %q, and the leader %q", got, want)
		}
		_ = leader.feed(1, entries(1, &journal.Batch{Writes: rapid.SliceOfN(write, 1, 6).Draw(t, "missed")}, nil)...)
	})
}
