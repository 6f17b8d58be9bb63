// Package hitsstore owns how crawler hits, their running totals and site keys are stored. Its functions either read a
// view or return writes for the journal; none commits anything.
//
//	HitsLog    seq                  → the hits of one batch that fell on one day
//	HitsIndex  seq                  → the verdicts that look-ups changed in that block
//	HitsState  "day", day, site     → where its parts begin
//	HitsState  "part", site, day, n → a tally; a day's totals are the sum of its parts
//	HitsState  "key", hash          → a site key
//	HitsState  "seen", roll, site   → nothing: a site that a key's wildcard covered on a day; expires
//	HitsState  "generation"         → the generation in which the keys are known to be complete
//
// Retention cuts the first two. Totals and keys stay.
package hitsstore

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

func state(names ...string) store.Key { return store.NewKey(store.HitsState, names...) }

// LoadKey returns the key with a hash, or nil.
func LoadKey(view *store.View, hash string) (*hits.Key, error) {
	return catalog.Load[hits.Key](view, state("key", hash))
}

// SaveKey returns the write that LoadKey reads.
func SaveKey(hash string, key *hits.Key) store.Write { return catalog.Save(state("key", hash), key) }

// ScanKeys visits the keys whose hashes start with a prefix.
func ScanKeys(view *store.View, prefix string, visit func(hash string, key hits.Key)) error {
	return view.Scan(append(state("key"), prefix...), nil, func(at store.Key, value []byte) (bool, error) {
		var key hits.Key
		if err := json.Unmarshal(value, &key); err != nil {
			return false, err
		}
		visit(at.NameAfter(len(state("key"))), key)
		return true, nil
	})
}

// ListKeys returns every key, oldest first.
func ListKeys(view *store.View) (keys []hits.Key, _ error) {
	err := ScanKeys(view, "", func(_ string, key hits.Key) { keys = append(keys, key) })
	slices.SortStableFunc(keys, func(a, b hits.Key) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	return keys, err
}

// LoadSeen returns the sites on a roll, which is one key's for one day.
func LoadSeen(view *store.View, roll string) map[string]bool {
	sites, prefix := map[string]bool{}, state("seen", roll)
	view.Sizes(prefix, prefix, func(key store.Key, _ int64) bool {
		sites[key.NameAfter(len(prefix))] = true
		return true
	})
	return sites
}

// SaveSeen puts a site on a roll, for longer than that is in use.
func SaveSeen(roll, site string, now protocol.Time) store.Write {
	return store.Write{Key: state("seen", roll, site), Expires: now.Add(48 * time.Hour).Std()}
}

// Restoring reports whether sites may hold keys that a restore has lost.
func Restoring(view *store.View, generation string) (bool, error) {
	complete, err := catalog.Load[string](view, state("generation"))
	if complete != nil || err != nil {
		return complete != nil && *complete != generation, err
	}
	// A backup from before the first key names no generation, but its restore leaves a gap that retention did not make.
	gaps, err := pulselog.LoadGaps(view)
	return slices.ContainsFunc(gaps, func(gap protocol.Gap) bool { return gap.From > 1 }), err
}

// SaveComplete records that no key is missing in a generation.
func SaveComplete(generation string) store.Write {
	return catalog.Save(state("generation"), generation)
}
