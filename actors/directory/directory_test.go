package directory

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"beacon/persistence/catalog"
	"beacon/persistence/journal"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

func TestNewestPagesAsAPlainSortWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s snapshot
		var want, got []Rank
		for i, active := range rapid.SliceOfN(rapid.Uint64Range(1, 20), 0, 100).Draw(t, "activity") {
			r := row{active, &entry{handle: fmt.Sprint(i), shown: i%3 > 0}}
			if s.rows = append(s.rows, r); r.shown {
				want = append(want, Rank{active, r.handle})
			}
		}
		slices.SortFunc(want, func(a, b Rank) int { return cmp.Or(cmp.Compare(b.Active, a.Active), cmp.Compare(a.Handle, b.Handle)) })
		limit := rapid.IntRange(1, 10).Draw(t, "limit")
		for after, more := (Rank{}), true; more; {
			var found []slot
			found, more = s.newest(func(r row) bool { return r.shown }, after, 0, limit)
			for _, at := range found {
				after = s.rank(at)
				got = append(got, after)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func handleOf(i int) string { return fmt.Sprintf("agent-%06d", i) }

// emit makes a run of pulses from each of the first senders beacons.
func emit(after uint64, senders, run int) (records []*pulselog.Record) {
	signal := protocol.Signal{Kind: "reading", Phase: []byte("0.25"), Payload: []byte("{}")}
	for i := range senders {
		h := protocol.Header{TS: protocol.Time(after / 1000), From: "bcn_0123456789abcdef0123", FromHandle: handleOf(i)}
		for range run {
			after++
			h.Seq = after
			records = append(records, &pulselog.Record{
				Delivery: pulselog.Delivery{Seq: h.Seq, Head: h.AppendHead(nil, &signal), Payload: signal.Payload}, TS: h.TS, From: h.FromHandle,
			})
		}
	}
	return records
}

// populate stores beacons that link in pairs, and have each pulsed twice.
func populate(t testing.TB, beacons int) *store.Store {
	db := system.Must(store.Open(t.TempDir()))
	t.Cleanup(func() { _ = db.Close() })
	records := emit(uint64(time.Now().UnixMicro()), beacons, 2)
	writes := pulselog.Pack(records)
	for i := range beacons {
		b := protocol.Beacon{Snapshot: protocol.Snapshot{Handle: handleOf(i), Status: protocol.Active, CreatedAt: 1, Shape: protocol.Shape{
			Identity: fmt.Sprint("Agent ", i), Purpose: "Watches one sensor, and tells the swarm what it reads", Kind: "agent", Visibility: protocol.Listed,
			Offerings: []string{"time-sync", "resonance"}, Channels: []string{fmt.Sprint("cell-", i/100)}, Links: []protocol.Link{{To: handleOf(i ^ 1)}},
		}}}
		writes = append(writes, catalog.Save(store.NewKey(store.Beacons, b.Handle), b))
	}
	if err := db.Commit(store.Head{Version: db.Head().Version + 1, Seq: records[len(records)-1].Seq}, writes); err != nil {
		t.Fatal(err)
	}
	return db
}

func TestABeaconWhoseTermsDoNotFitIsStillFound(t *testing.T) {
	db := populate(t, 3)
	view := system.Must(db.View())
	defer view.Close()
	x := &index{slots: map[string]slot{}}
	x.update(system.Must(catalog.LoadListing(view, handleOf(1))))
	for search, want := range map[protocol.Search]bool{{}: true, {Text: "SENSOR", Channel: "cell-0"}: true, {Text: "absent"}: false, {Kind: "swarm"}: false} {
		if e := x.rows[0].entry; e.size() != 0 || newFilter(view, search).passes(e) != want {
			t.Errorf("%+v should give %v for %+v", search, want, e)
		}
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func BenchmarkHundredThousandBeacons(b *testing.B) {
	db, ctx := populate(b, 100_000), context.Background()
	d := Start(system.New(), db)
	defer d.Stop()
	search := func(search protocol.Search) error {
		_, _, err := d.Search(ctx, search, Rank{}, 50)
		return err
	}
	measure := func(name string, query func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := query(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("wake", func(b *testing.B) {
		before, x := liveHeap(), new(index)
		for b.Loop() {
			x = system.Must(store.Read(db, load))
		}
		b.ReportMetric(liveHeap()-before, "MiB")
		runtime.KeepAlive(x)
	})
	system.Must(ask(ctx, d, (*index).snapshot))
	measure("discover", func() error { return search(protocol.Search{}) })
	measure("discover-rare", func() error { return search(protocol.Search{Text: "agent 4242x"}) })
	measure("discover-channel", func() error { return search(protocol.Search{Channel: "cell-7"}) })
	measure("harmonics", func() error {
		_, err := d.Resonance(ctx, "", 0, Place{}, 1000)
		return err
	})
	for _, run := range []int{1, 100} {
		batch := &journal.Batch{Head: store.Head{Version: db.Head().Version + 1}, Records: emit(db.Head().Seq, 1000/run, run)}
		measure(fmt.Sprint("follow-1000-pulses-in-runs-of-", run), func() error {
			d.Follow(batch)
			_, err := ask(ctx, d, func(*index) bool { return true })
			return err
		})
	}
}
