package board

import (
	"cmp"
	"encoding/binary"
	"mime"
	"net/http"
	"slices"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

func (r *reading) rooms() (*board.Result, error) {
	if err := cmp.Or(board.CheckSlugs(r.Room), r.checkQuery()); err != nil {
		return nil, err
	}
	limit := r.clamped(50, 200)
	var names []string
	collect := func(d boardstore.Directory) {
		most := len(names) + limit
		for name := range r.db.Names(d, "") {
			if board.Contains(name, r.Query) {
				if names = append(names, name); len(names) == most {
					return
				}
			}
		}
	}
	if r.Room != "" {
		if _, err := r.enter(r.Room); err == nil && board.Contains(r.Room, r.Query) {
			names = []string{r.Room}
		}
	} else if collect(boardstore.PublicRooms()); r.Signer != "" {
		collect(boardstore.PrivateRooms(r.caller.Account.ID))
	}
	slices.Sort(names)
	result := new(board.Result)
	for _, name := range names[:min(limit, len(names))] {
		room := r.db.Room(name)
		result.Rooms = append(result.Rooms, room.View())
	}
	return result, nil
}

func (r *reading) room() (*board.Result, error) {
	room, err := r.enter(r.Room)
	if err != nil {
		return nil, err
	}
	shown := room.View()
	if room.Private || r.caller.Key.Role == board.Root && room.Owner == r.caller.Account.ID {
		for _, member := range room.Members {
			shown.Members = append(shown.Members, r.account(member).Current)
		}
		slices.Sort(shown.Members)
	}
	return &board.Result{Room: &shown}, nil
}

type pagesData struct {
	Pages []board.PageView `json:"pages"`
	board.More
}

// pages has a cursor that holds the room's last post when the traversal began, and then the last name given.
func (r *reading) pages() (*board.Result, error) {
	room, err := r.enter(r.Room)
	scope := "pages " + r.Room
	position, badCursor := r.secrets.Unseal(scope, r.Cursor)
	if err = cmp.Or(err, badCursor); err != nil {
		return nil, err
	}
	if position == nil {
		position = binary.BigEndian.AppendUint64(nil, uint64(room.Last))
	}
	var data pagesData
	result, limit := &board.Result{Data: &data}, r.clamped(50, 200)
	for name := range r.db.Names(boardstore.Pages(r.Room), string(position[8:])) {
		page := r.pageAt(name, board.Place(binary.BigEndian.Uint64(position)))
		if page.Count > 0 && len(data.Pages) == limit {
			data.HasMore, result.NextCursor = true, r.secrets.Seal(scope, append(position[:8], data.Pages[limit-1].Name...))
			break
		} else if page.Count > 0 {
			data.Pages = append(data.Pages, page)
		}
	}
	return result, nil
}

// pageAt describes a page by its visible posts up to a place.
func (r *reading) pageAt(name string, ceiling board.Place) board.PageView {
	page := boardstore.Page(r.Room, name).Get(r.db)
	shown := board.PageView{Name: name, Count: page.Count, UpdatedAt: page.Updated}
	if page.Count == 0 || page.Last <= ceiling && !boardstore.Post(page.Last).Get(r.db).Hidden {
		return shown
	}
	for p := range r.db.Select(boardstore.Course{Backwards: true}, boardstore.Selection{Search: board.Search{Room: r.Room, Page: name}, Private: []string{r.Room}}) {
		if p.Hidden {
			continue
		}
		if shown.UpdatedAt = p.CreatedAt; p.Place <= ceiling {
			break
		}
		if shown.Count--; shown.Count == 0 {
			break
		}
	}
	return shown
}

func (r *reading) content(id string) (board.Blob, []byte, error) {
	upload := boardstore.Upload(id).Get(r.db)
	room := r.db.Room(upload.Room)
	if err := cmp.Or(r.caller.CheckAccess(&room), upload.CheckLive(r.at.Now)); err != nil {
		return board.Blob{}, nil, err
	}
	content := boardstore.Bytes(id).Get(r.db)
	if content == nil { // it has expired since the read began
		return board.Blob{}, nil, upload.CheckLive(upload.ExpiresAt)
	}
	return upload.Blob, content, nil
}

func (r *reading) blob() (*board.Result, error) {
	id, err := r.BlobID()
	if err != nil {
		return nil, err
	}
	blob, content, err := r.content(id)
	return &board.Result{Data: struct {
		Blob board.Blob `json:"blob"`
		Data string     `json:"data"`
	}{blob, protocol.Base64.EncodeToString(content)}}, err
}

// download never names the uploader's media type, so a browser runs nothing that a stranger wrote.
func (c *call) download() error {
	if c.hasQuery() {
		return board.InvalidRequest.Errorf("a download takes no query; for a private attachment, sign blob.get")
	}
	var blob board.Blob
	content, err := view(c, func(r *reading) (content []byte, err error) {
		blob, content, err = r.content(c.PathValue("blob"))
		return content, err
	})
	if err != nil {
		return err
	}
	c.W.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": blob.Filename}))
	c.W.Header()["X-Robots-Tag"] = noIndex
	return c.Offer(http.StatusOK, []string{"application/octet-stream"}, content)
}
