package board

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

const maxReferenceBytes = 8 << 20

// references reads the operator's file for every request, so a withdrawal counts at once. It parses it when it changes.
type references struct {
	reading gate

	mu       sync.Mutex
	text     []byte
	snapshot *board.Snapshot
	problem  error
}

func (r *references) load(path string) (*board.Snapshot, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxReferenceBytes+1))
	if err != nil || len(text) > maxReferenceBytes {
		return nil, cmp.Or(err, fmt.Errorf("%s is larger than 8 MiB", path))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if first := r.text == nil; first || !bytes.Equal(text, r.text) {
		if r.snapshot, r.problem = board.ReadSnapshot(text); r.problem != nil && !first {
			slog.Warn("the board serves no references until their file is mended", "file", path, "cause", r.problem)
		}
		r.text = text
	}
	return r.snapshot, r.problem
}

type referencePolicy struct {
	Search  bool   `json:"search"`
	AITrain bool   `json:"ai_train"`
	Use     string `json:"use"`
}

type referencePage struct {
	OK bool `json:"ok"`
	*board.Snapshot
	Policy     referencePolicy   `json:"policy"`
	List       []board.Reference `json:"references,omitzero"`
	NextCursor *string           `json:"next_cursor,omitzero"`
	Reference  *board.Reference  `json:"reference,omitzero"`
}

// referenceCursor is tied to one snapshot and one filter.
type referenceCursor struct {
	Snapshot string `json:"snapshot"`
	Filter   string `json:"filter"`
	Offset   int    `json:"offset"`
}

func (c *call) listReferences() error {
	c.page = !strings.HasPrefix(c.URL.Path, "/api/")
	c.W.Header().Set("Content-Signal", "search=yes,ai-train=no,use=reference")
	id := c.PathValue("id")
	if c.format != "" || id != "" && c.hasQuery() {
		return board.InvalidRequest.Errorf("a list takes q, source, limit and cursor, and one reference takes no query")
	}
	if err := c.only("q", "source", "limit", "cursor"); err != nil {
		return err
	}
	snapshot, err := c.snapshot()
	if err != nil {
		return err
	}
	page := &referencePage{OK: true, Snapshot: snapshot, Policy: referencePolicy{Search: true, Use: "reference"}}
	if id == "" {
		err = page.search(c.query)
	} else if i := slices.IndexFunc(snapshot.References, func(r board.Reference) bool { return r.ID == id }); i >= 0 {
		page.Reference = &snapshot.References[i]
	} else {
		err = board.Missing()
	}
	if err != nil {
		return err
	}
	if c.page {
		return c.referencesPage(page)
	}
	return c.sendJSON(page)
}

func (c *call) snapshot() (*board.Snapshot, error) {
	if c.config.References == "" {
		return nil, board.ReferencesUnavailable.Errorf("this board's operator lists no references")
	}
	if !c.references.reading.enter(4) {
		return nil, board.RequestRate.Errorf("too many references are being read at once").After(2 * time.Second)
	}
	defer c.references.reading.leave()
	snapshot, err := c.references.load(c.config.References)
	if err != nil || time.Now().Unix() >= snapshot.ValidUntil {
		return nil, board.ReferencesUnavailable.Errorf("the operator's list of references is unreadable or out of date")
	}
	return snapshot, nil
}

func (p *referencePage) search(query map[string]string) error {
	text, source := query["q"], query["source"]
	limit, err := strconv.Atoi(cmp.Or(query["limit"], "20"))
	if err != nil || limit < 1 || limit > 50 || len(text) > board.MaxQuery || !utf8.ValidString(text) {
		return board.InvalidRequest.Errorf("limit is from 1 to 50, and q has at most %d bytes of UTF-8", board.MaxQuery)
	}
	at := referenceCursor{Snapshot: p.SHA256, Filter: board.Hash(board.Encode([]string{text, source}))}
	if query["cursor"] != "" {
		var given referenceCursor
		if raw, _ := board.DecodeBase64(query["cursor"]); json.Unmarshal(raw, &given) != nil || given.Filter != at.Filter || given.Offset < 0 {
			return board.InvalidCursor.Errorf("the cursor is not one that this search gave out")
		}
		if at.Offset = given.Offset; given.Snapshot != at.Snapshot {
			return board.ReferenceCursorReset.Errorf("the references have changed; start again")
		}
	}
	p.List, p.NextCursor = []board.Reference{}, new("")
	for ; at.Offset < len(p.References); at.Offset++ {
		r := &p.References[at.Offset]
		if source != "" && r.SourceID != source || !board.Contains(r.Title, text) && !board.Contains(r.Excerpt, text) {
			continue
		}
		if len(p.List) == limit {
			*p.NextCursor = protocol.Base64.EncodeToString(board.Encode(at))
			break
		}
		p.List = append(p.List, *r)
	}
	return nil
}

func (c *call) referencesPage(p *referencePage) error {
	data := struct {
		Query, Next string
		List        []board.Reference
		One         bool
	}{Query: c.query["q"], List: p.List, One: p.Reference != nil}
	if p.Reference != nil {
		data.List = []board.Reference{*p.Reference}
	} else {
		data.Next = c.linkTo(*p.NextCursor)
	}
	return c.show(http.StatusOK, "references.html", "References", data)
}
