package api

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/gateway/edge"
	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
)

const defaultRevisions = 100

// history answers a query about the lineage of the beacon in the path, if the caller may see it.
func (s *Server) history(c *call, query func(*store.View, *protocol.Beacon) (any, error)) error {
	return s.read(c, func(view *store.View) (any, error) {
		b, err := catalog.LoadBeacon(view, protocol.Fold(c.PathValue("ref")))
		if err != nil {
			return nil, err
		}
		if b == nil || !c.caller.inspects(b) {
			return nil, noListedBeacon(c.PathValue("ref"))
		}
		return query(view, b)
	})
}

func (s *Server) lineage(c *call) error {
	from, badFrom := c.Number("from", 0)
	limit, badLimit := c.limit(defaultRevisions)
	full, badFull := c.Flag("full")
	if err := cmp.Or(badFrom, badLimit, badFull); err != nil {
		return err
	}
	return s.history(c, func(view *store.View, b *protocol.Beacon) (any, error) {
		return s.revisions(view, b, int(from), limit, full)
	})
}

func (s *Server) revisions(view *store.View, b *protocol.Beacon, from, limit int, full bool) (*lineage.Page, error) {
	page, room := &lineage.Page{BeaconID: b.ID, Domain: s.domain()}, s.Limits.Max(protocol.PageBytes)
	return page, catalog.ScanRevisions(view, b.Handle, from, func(r *lineage.Revision) bool {
		if !full {
			r.Snapshot = nil
		}
		page.Revisions, page.HasMore = append(page.Revisions, *r), r.Rev < b.Rev
		if room -= len(r.Snapshot) + len(r.Diff) + len(r.Changes); r.Reason != nil {
			room -= len(*r.Reason)
		}
		return len(page.Revisions) < limit && room > 0
	})
}

func revisionOf(view *store.View, b *protocol.Beacon, rev uint64) (*lineage.Revision, error) {
	r, err := catalog.LoadRevision(view, b.Handle, int(rev))
	if r == nil && err == nil {
		err = protocol.NotFound.Errorf("beacon %s has revisions 0 to %d, and no %d", b.Handle, b.Rev, rev)
	}
	return r, err
}

type oneRevision struct {
	Revision *lineage.Revision `json:"revision"`
}

func (s *Server) revision(c *call) error {
	rev, err := edge.ParseNumber("rev", c.PathValue("rev"))
	if err != nil {
		return err
	}
	return s.history(c, func(view *store.View, b *protocol.Beacon) (any, error) {
		r, err := revisionOf(view, b, rev)
		return oneRevision{r}, err
	})
}

type difference struct {
	From uint64         `json:"from"`
	To   uint64         `json:"to"`
	Diff jsontext.Value `json:"diff"`
}

func (s *Server) diff(c *call) error {
	return s.history(c, func(view *store.View, b *protocol.Beacon) (any, error) {
		from, badFrom := c.Number("from", 0)
		to, badTo := c.Number("to", uint64(b.Rev))
		before, noFrom := revisionOf(view, b, from)
		after, noTo := revisionOf(view, b, to)
		if err := cmp.Or(badFrom, badTo, noFrom, noTo); err != nil {
			return nil, err
		}
		diff, err := lineage.Diff(before.Snapshot, after.Snapshot)
		return difference{from, to, diff}, err
	})
}

func (s *Server) verifyLineage(c *call) error {
	return s.history(c, func(view *store.View, b *protocol.Beacon) (any, error) { return s.verdict(c, view, b) })
}

func (s *Server) verdict(c *call, view *store.View, b *protocol.Beacon) (*lineage.Verdict, error) {
	v := lineage.Verifier{Domain: s.domain(), ServerKey: s.Notary.Key.Public()}
	err := catalog.ScanRevisions(view, b.Handle, 0, func(r *lineage.Revision) bool {
		v.Add(r)
		return c.Context().Err() == nil
	})
	if c.Context().Err() != nil {
		return nil, protocol.Retry("the caller left")
	}
	verdict := v.Verdict()
	if verdict.HeadHash != b.HeadHash {
		verdict.Valid = false
		verdict.Problems = append(verdict.Problems, lineage.Problem{Rev: b.Rev, Check: "head_hash", Message: "the lineage does not end at the beacon's head"})
	}
	return &verdict, err
}
