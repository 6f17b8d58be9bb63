package pulselog

import (
	"slices"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Gaps are the stretches of seq whose pulses are gone, oldest first: one from the start if retention has cut the log,
// and one for each restore.
type Gaps []protocol.Gap

// LoadGaps returns the node's gaps.
func LoadGaps(view *store.View) (gaps Gaps, err error) {
	_, err = view.Get(store.NewKey(store.Gaps), func(value []byte) error {
		f := store.Fields{Rest: value}
		for len(f.Rest) > 0 {
			gaps = append(gaps, protocol.Gap{From: f.Number(), To: f.Number()})
		}
		return f.Err
	})
	return gaps, err
}

// Save returns the write that LoadGaps reads.
func (g Gaps) Save() store.Write {
	var value []byte
	for _, gap := range g {
		value = store.AppendNumbers(value, gap.From, gap.To)
	}
	return store.Write{Key: store.NewKey(store.Gaps), Value: value}
}

// After returns what a reader at a cursor will miss.
func (g Gaps) After(cursor uint64) (missed Gaps) {
	for _, gap := range g {
		if gap.To > cursor {
			missed = append(missed, protocol.Gap{From: max(gap.From, cursor+1), To: gap.To})
		}
	}
	return missed
}

// Cut is the seq up to which nothing is stored.
func (g Gaps) Cut() uint64 {
	if len(g) == 0 || g[0].From > 1 {
		return 0
	}
	return g[0].To
}

// WithCut returns the gaps once everything up to a seq is gone too.
func (g Gaps) WithCut(upto uint64) Gaps {
	later := g.After(upto)
	if len(later) > 0 && later[0].From == upto+1 {
		upto, later = later[0].To, later[1:]
	}
	return slices.Concat(Gaps{{From: 1, To: upto}}, later)
}
