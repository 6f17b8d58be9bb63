package directory

import (
	"context"
	"slices"

	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/harmonics"
	"beacon/runtime/protocol"
)

// Place is how far a reader has got through harmonics. The zero Place is the start.
type Place struct {
	Beacon Rank      `json:"beacon"`
	Link   [2]string `json:"link"`
}

// Resonance is one page of harmonics.
type Resonance struct {
	Rhythms     []protocol.Rhythm // most recently active first
	MutualLinks [][2]string
	Next        Place
	More        bool
}

// Resonance measures up to limit beacons that have pulsed since an instant, and lists as many mutual links. A channel,
// unless it is "", narrows both to its members.
func (d *Directory) Resonance(ctx context.Context, channel string, since protocol.Time, from Place, limit int) (*Resonance, error) {
	page := &Resonance{Next: from}
	return page, d.query(ctx, protocol.Search{Channel: channel}, func(s snapshot, f *filter) (err error) {
		found, moreBeacons := s.newest(func(r row) bool { return !r.silent() && f.passes(r.entry) }, from.Beacon, uint64(since)*1000, limit)
		if len(found) > 0 {
			page.Next.Beacon = s.rank(found[len(found)-1])
		}
		if page.MutualLinks, page.More = s.mutual(f, from.Link, limit); len(page.MutualLinks) > 0 {
			page.Next.Link = page.MutualLinks[len(page.MutualLinks)-1]
		}
		page.More = page.More || moreBeacons
		page.Rhythms, err = d.measure(ctx, f.view, s, found, since)
		return err
	})
}

// measure reads from the store only the beats from before the index was loaded, and hands those to the actor.
func (d *Directory) measure(ctx context.Context, view *store.View, s snapshot, found []slot, since protocol.Time) ([]protocol.Rhythm, error) {
	tracks, err := ask(ctx, d, func(x *index) []track { return x.copyTracks(s, found) })
	if err != nil {
		return nil, err
	}
	rhythms := make([]protocol.Rhythm, 0, len(tracks))
	for i := range tracks {
		t, handle := &tracks[i], s.rows[found[i]].handle
		if t.earlier {
			older, err := pulselog.LastEmitted(view, handle, s.loaded.Seq, harmonics.Depth-len(t.beats), beatOf)
			if err != nil {
				return nil, err
			}
			t.recall(older)
			d.root.Send(d.pid, recalled{s.source, found[i], older})
		}
		if rhythm := harmonics.Measure(handle, t.beats, since); rhythm.Samples > 0 {
			rhythms = append(rhythms, rhythm)
		}
	}
	return rhythms, nil
}

// copyTracks returns nothing for the snapshot of another index, whose slots are not these.
func (x *index) copyTracks(s snapshot, slots []slot) (tracks []track) {
	if s.source != x {
		return nil
	}
	for _, at := range slots {
		tracks = append(tracks, track{beats: slices.Clone(x.tracks[at].beats), earlier: x.tracks[at].earlier})
	}
	return tracks
}
