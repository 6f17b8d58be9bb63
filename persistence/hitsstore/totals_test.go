package hitsstore

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"beacon/persistence/store"
	"beacon/runtime/hits"
)

// Whatever the batches, corrections, folds and wakes, the stored totals count what a plain count of the hits does.
func TestTotalsFollowTheirHits(t *testing.T) {
	db, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	sites := 0
	rapid.Check(t, func(t *rapid.T) {
		sites++
		day, room := SiteDay{fmt.Sprint("site", sites), 20_000}, rapid.SampledFrom([]int{1, 50_000, 1 << 30}).Draw(t, "room")
		load := func() *Ledger {
			return must(store.Read(db, func(view *store.View) (*Ledger, error) { return LoadLedger(view, day) }))
		}
		ledger, all, writes := load(), []hits.Hit{}, []store.Write{}
		commit := func() {
			if err := db.Commit(store.Head{Version: db.Head().Version + 1}, writes); err != nil {
				t.Fatal(err)
			}
			writes = nil
		}
		wakeAt := rapid.IntRange(0, 12).Draw(t, "wake")
		for i := range 12 {
			batch := rapid.SliceOfN(anyHit, 1, 30).Draw(t, "batch")
			writes = append(writes, ledger.Add(1, hits.TallyOf(batch), room)...)
			correction, verdict := hits.NewTally(), hits.Verdict{State: hits.Signed, Signer: fmt.Sprint("signer", i)}
			correction.Move(batch[0], verdict)
			batch[0].Verdict, all = verdict, append(all, batch[1:]...)
			all, writes = append(all, batch[0]), append(writes, ledger.Add(1, correction, room)...)
			if i == wakeAt {
				commit()
				ledger = load()
			}
		}
		commit()
		q := hits.Query{Site: day.Site, Since: day.Day, Until: day.Day}
		got, want := must(store.Read(db, func(view *store.View) (*hits.Sums, error) { return Sum(view, q) })), hits.TallyOf(all)
		if total := want.Paths.Total(); got.Paths.Total() != total || got.Sources.Total() != total || got.Days.Total() != total {
			t.Fatalf("the totals are not %v", total)
		}
		for path, counts := range got.Paths {
			if path != hits.Other && *counts != *want.Paths[path] {
				t.Fatalf("%.9s has %v, not %v", path, counts, want.Paths[path])
			}
		}
		if room > 1<<20 && len(got.Paths) != len(want.Paths) || len(got.Paths) > 1+room/2000 {
			t.Fatalf("%d of %d paths are named in %d bytes", len(got.Paths), len(want.Paths), room)
		}
	})
}

// Its paths are long, so that a few batches make a fold.
var anyHit = rapid.Custom(func(t *rapid.T) hits.Hit {
	return hits.Hit{
		Path:    fmt.Sprint(rapid.IntRange(0, 60).Draw(t, "path"), strings.Repeat("/", 2000)),
		Client:  hits.Client{Agent: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "agent"), Category: hits.MarkdownClient},
		Verdict: hits.Verdict{State: hits.State(rapid.IntRange(1, 3).Draw(t, "state"))},
	}
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestABlockIsReadBackWholeOrNotAtAll(t *testing.T) {
	b := &Block{Site: "a.org", Host: "www.a.org", Day: 20_000, Hits: make([]hits.Hit, 3)}
	for i := range b.Hits {
		h := &b.Hits[i]
		h.At, h.Status, h.State = b.Day.Start()+5, 200+i, hits.State(i)
		for j, text := range texts(h) {
			*text = strings.Repeat("x", (i+j)%7)
		}
	}
	encoded := b.Encode()
	if got := must(decodeBlock(encoded, "")); !reflect.DeepEqual(got, b) {
		t.Errorf("got %+v", got)
	}
	for cut := range encoded {
		if _, err := decodeBlock(encoded[:cut], ""); err == nil {
			t.Errorf("%d of %d bytes were read", cut, len(encoded))
		}
	}
}
