package board

import (
	"cmp"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
)

func (r *room) report(t *turn) error {
	report := board.Report{ID: board.NewID(), MessageID: t.MessageID, Reporter: cmp.Or(t.Signer, board.Anonymous), Reason: t.Reason, CreatedAt: t.at.Now}
	file(&r.shelf, boardstore.Report(r.secrets.Place(t.MessageID), report.ID), report)
	t.cost, t.data = int64(board.BaseCost+len(t.Reason)), struct {
		ReportID string `json:"report_id"`
		Status   string `json:"status"`
	}{report.ID, "pending_review"}
	return nil
}

func (r *room) moderate(t *turn, step *Moderate) error {
	p, reason, n := get(&r.shelf, boardstore.Post(step.Place)), "", int64(1)
	if step.Hide {
		reason, n = step.Reason, -1
	}
	if p.Hidden == step.Hide && p.Reason == reason {
		return nil
	}
	if p.Hidden != step.Hide {
		r.recount(t, &p, n)
	}
	p.Hidden, p.Reason = step.Hide, reason
	if put(&r.shelf, boardstore.Post(p.Place), p); !p.Place.Private() {
		t.correct(true, p.Place)
	}
	return nil
}

// recount takes a post out of every count that it is in, or with 1 puts it back.
func (r *room) recount(t *turn, p *board.Post, n int64) {
	record, page := r.record(), get(&r.shelf, boardstore.Page(r.name, p.Page))
	record.Count, page.Count = record.Count+n, page.Count+n
	put(&r.shelf, boardstore.Room(r.name), record)
	put(&r.shelf, boardstore.Page(r.name, p.Page), page)
	for _, id := range p.Blobs {
		upload := get(&r.shelf, boardstore.Upload(id))
		upload.Hidden -= int(n)
		put(&r.shelf, boardstore.Upload(id), upload)
	}
	if record.Private {
		return
	}
	var before, after board.Account
	if p.Account != "" {
		t.toAccount(p.Account, func(a *account, _ *turn) error {
			before = get(&a.shelf, boardstore.Account(a.id))
			after = before
			after.Count(p, n)
			a.tally(&after, p, n)
			put(&a.shelf, boardstore.Account(a.id), after)
			return nil
		})
	}
	t.toCommons(func(c *commons, _ *turn) error {
		c.total(func(totals *board.Totals) {
			totals.Count(p, n)
			totals.Follow(&before, &after)
		})
		return nil
	})
}
