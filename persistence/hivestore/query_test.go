package hivestore

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"beacon/persistence/store"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

func hexOf(seed ...any) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, seed...))) }

// fill stores events that share few authors, kinds, tags and dates. Author 0 keeps out of the first channel.
func fill(t *testing.T, events int) (*store.Store, []*Record) {
	db, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	random := rand.New(rand.NewPCG(1, 2))
	var records []*Record
	var writes []store.Write
	for i := range events {
		author, channel := random.IntN(4), append(hive.ReadyMade[:2:2], hive.Channel{})[random.IntN(3)]
		if author == 0 {
			channel = hive.ReadyMade[1]
		}
		e := &nostr.Event{ID: hexOf(i), Pubkey: hexOf("author", author), CreatedAt: 100 + random.Int64N(40), Kind: 7 + random.IntN(3)}
		for range random.IntN(3) {
			e.Tags = append(e.Tags, []string{[]string{"t", "T"}[random.IntN(2)], fmt.Sprint(random.IntN(4))})
		}
		records = append(records, NewRecord(uint64(i+1), e, channel))
		writes = append(writes, records[i].Save()...)
	}
	if err := db.Commit(store.Head{Version: db.Head().Version + 1}, writes); err != nil {
		t.Fatal(err)
	}
	return db, records
}

func some[T cmp.Ordered](t *rapid.T, odds int, values ...T) []T {
	if rapid.IntRange(0, odds).Draw(t, "present") != odds {
		return nil
	}
	return append([]T{}, slices.Sorted(slices.Values(rapid.SliceOfDistinct(rapid.SampledFrom(values), rapid.ID).Draw(t, "values")))...)
}

func drawFilter(t *rapid.T) *nostr.Filter {
	f := &nostr.Filter{
		IDs:     some(t, 9, hexOf(1), hexOf(2), hexOf(3), hexOf("none")),
		Authors: some(t, 1, hexOf("author", 0), hexOf("author", 1), hexOf("author", 2)),
		Kinds:   some(t, 1, 6, 7, 8, 9),
		Since:   rapid.Int64Range(90, 130).Draw(t, "since"), Until: rapid.SampledFrom([]int64{math.MaxInt64, 120, 135}).Draw(t, "until"),
		BeforeID: rapid.SampledFrom([]string{"", hexOf(1), hexOf(2)}).Draw(t, "before"),
		Limit:    rapid.SampledFrom([]int{500, 30, 3, 1, 0}).Draw(t, "limit"), Tags: map[string][]string{},
	}
	for _, name := range []string{"t", "T"} {
		if values := some(t, 2, "0", "1", "2"); values != nil {
			f.Tags[name] = values
		}
	}
	if values := some(t, 1, hive.Logs.ID, hive.Logs.Name, hive.ReadyMade[1].Name, "nowhere"); values != nil {
		f.Tags["h"] = values
	}
	return f
}

func TestAQueryFindsWhatMatchingEveryEventWould(t *testing.T) {
	db, records := fill(t, 1500)
	limits, _ := protocol.NewLimits(protocol.Public)
	slices.SortFunc(records, func(a, b *Record) int {
		return cmp.Or(cmp.Compare(b.Event().CreatedAt, a.Event().CreatedAt), strings.Compare(a.Event().ID, b.Event().ID))
	})
	rapid.Check(t, func(t *rapid.T) {
		filters := rapid.SliceOfN(rapid.Custom(drawFilter), 1, 5).Draw(t, "filters")
		want, matched := []uint64{}, make([]int, len(filters))
		for _, r := range records {
			for i, f := range filters {
				if matched[i] < f.Limit && f.Matches(r.Event()) {
					matched[i], want = matched[i]+1, append(want, r.Seq)
				}
			}
		}
		got, err := Read(db, func(view View) ([]uint64, error) { return view.Query(filters, limits) })
		if want = slices.Compact(want); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
	})
}

func TestABusyAuthorWhoIsNotInABusyChannelCostsNoWalk(t *testing.T) {
	db, _ := fill(t, 1500)
	limits, _ := protocol.NewLimits(protocol.Public, "hive_query_steps=1")
	f, _ := nostr.ParseFilter(fmt.Appendf(nil, `{"authors":["%s"],"kinds":[9],"#h":["hive-logs"]}`, hexOf("author", 0)))
	if got, err := Read(db, func(view View) ([]uint64, error) { return view.Query([]*nostr.Filter{f}, limits) }); err != nil || len(got) > 0 {
		t.Fatal(got, err)
	}
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can give another
	m.Run()
}
