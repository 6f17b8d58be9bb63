package board

import (
	"cmp"
	"encoding/binary"
	"iter"
	"net/http"
	"strconv"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// corrections is a page of the public posts that have changed, each as it is now.
type corrections struct {
	OK         bool            `json:"ok"`
	Messages   []board.Message `json:"messages"`
	After      int64           `json:"after"`
	Generation string          `json:"generation"`
	ServiceID  string          `json:"service_id"`

	more bool
}

// revision reads the position in the corrections. -1 asks for the present one.
func (c *call) revision() (int64, error) {
	after, err := strconv.ParseInt(cmp.Or(c.query["after"], "-1"), 10, 64)
	if err != nil || after < -1 {
		return 0, board.InvalidRevision.Errorf("after must be -1, or a number that an earlier reply gave")
	}
	return after, nil
}

func (r *reading) corrections(after int64) corrections {
	last := boardstore.Totals().Get(r.db).Corrections
	page := corrections{OK: true, After: after, Generation: r.at.Generation, ServiceID: r.at.Service}
	if after < 0 {
		page.After = last
	}
	for room := pageBytes; page.After < last && len(page.Messages) < 100; page.After++ {
		p := boardstore.Post(boardstore.Correction(page.After + 1).Get(r.db).Place).Get(r.db)
		m := r.db.Show(&p, r.at.Now)
		if room -= m.Size(); room < 0 && len(page.Messages) > 0 {
			break
		}
		page.Messages = append(page.Messages, m)
	}
	page.more = page.After < last
	return page
}

func (c *call) changes() error {
	after, err := c.revision()
	if err = cmp.Or(c.only("after", "generation"), err); err != nil {
		return err
	}
	page, err := view(c, func(r *reading) (corrections, error) {
		switch expected, given := c.query["generation"]; {
		case given && !board.IsID(expected):
			return corrections{}, board.InvalidRequest.Errorf("generation has 32 hex digits")
		case given && expected != r.at.Generation:
			return corrections{}, board.Reset()
		}
		return r.corrections(after), nil
	})
	if err != nil {
		return err
	}
	return c.sendJSON(page)
}

// archive is a position in the export, which is the public posts and their corrections in the order in which they
// became ready. So reading it writes nothing, and a row's number is how many of both have been passed.
type archive struct{ Place, Posts, Corrections uint64 }

type exportData struct {
	Before         int64 `json:"before"`
	EligibleBefore int64 `json:"eligible_before"`
	SchemaVersion  int   `json:"schema_version"`
}

func (r *reading) export() (*board.Result, error) {
	var at archive
	position, err := r.secrets.Unseal("export", r.Cursor)
	if position != nil {
		_, err = binary.Decode(position, binary.BigEndian, &at)
	}
	if err != nil {
		return nil, err
	}
	delay, before := int64(r.limits.Get(protocol.BoardArchiveDelaySeconds)), cmp.Or(max(r.Before, 0), r.at.Now)
	data := exportData{before, min(before, r.at.Now-delay), 1}
	result, room := &board.Result{Data: data}, 1<<20
	for m, next := range r.rows(at, data.EligibleBefore, delay) {
		if room -= m.Size(); len(result.Messages) == r.clamped(50, 200) || room < 0 && len(result.Messages) > 0 {
			break
		}
		m.Sequence, m.Curated = int64(next.Posts+next.Corrections), false
		result.Messages, at = append(result.Messages, m), next
	}
	position, err = binary.Append(nil, binary.BigEndian, at)
	result.NextCursor = r.secrets.Seal("export", position)
	return result, err
}

// rows yields what is ready after a position, each with the position that follows it.
func (r *reading) rows(at archive, eligible, delay int64) iter.Seq2[board.Message, archive] {
	return func(yield func(board.Message, archive) bool) {
		correction := boardstore.Correction(int64(at.Corrections + 1)).Get(r.db)
		correct := func() bool {
			this := correction
			at.Corrections++
			correction = boardstore.Correction(int64(at.Corrections + 1)).Get(r.db)
			// Only a post whose own row is yet to come can wait for that row. For any other this is the last word.
			toCome := uint64(this.Place) > at.Place
			if toCome && !this.Moderated {
				return true
			}
			p := boardstore.Post(this.Place).Get(r.db)
			m := r.db.Show(&p, r.at.Now)
			if toCome && p.CreatedAt > eligible && !p.Hidden {
				m = m.Tombstone("archive_age_pending")
			}
			return yield(m, at)
		}
		for p := range r.db.Stretch(false, board.Place(at.Place)) {
			if p.CreatedAt > eligible {
				break
			}
			for correction.Place != 0 && correction.At < p.CreatedAt+delay {
				if !correct() {
					return
				}
			}
			if at.Place, at.Posts = uint64(p.Place), uint64(p.Sequence); !yield(r.db.Show(p, r.at.Now), at) {
				return
			}
		}
		for more := true; more && correction.Place != 0; {
			more = correct()
		}
	}
}

func (c *call) export() error {
	command, err := c.queried("export")
	if err = cmp.Or(c.only("before", "cursor", "limit"), err); err != nil {
		return err
	}
	command.Limit = cmp.Or(command.Limit, 200)
	result, err := c.ask(command)
	if err != nil {
		return err
	}
	var lines []byte
	for _, m := range result.Messages {
		lines = append(append(lines, board.Encode(&m)...), '\n')
	}
	c.W.Header().Set("Access-Control-Expose-Headers", "X-Next-Cursor, X-Archive-Delay-Seconds")
	c.W.Header().Set("X-Next-Cursor", result.NextCursor)
	c.W.Header().Set("X-Archive-Delay-Seconds", strconv.Itoa(c.Limits.Get(protocol.BoardArchiveDelaySeconds)))
	return c.Offer(http.StatusOK, []string{"application/x-ndjson; charset=utf-8"}, lines)
}
