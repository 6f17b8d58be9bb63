package board

import (
	"cmp"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// This file follows a post: from its author's account to its room, to the commons, and back.

func (a *account) post(t *turn) error {
	caller := &t.caller
	p := &board.Post{Account: caller.Account.ID, Blobs: t.Attachments, Message: board.Message{
		Room: t.Room, Page: t.Page, Kind: t.Kind, Text: t.Text, SHA256: t.Values.SHA256, ReplyTo: t.ReplyTo, To: t.To,
		Author: cmp.Or(t.Signer, board.Anonymous), Handle: t.Handle, CreatedAt: t.at.Now, DelegationID: caller.Grant.ID,
	}}
	if t.Signer != "" {
		p.PublicKey, p.Signature, p.SignedPayload = t.PublicKey, t.Signature, t.Canonical
	}
	if caller.Key.Role == board.Root {
		if p.Handle = caller.Account.Handle; t.Handle != "" && protocol.Fold(t.Handle) != p.Handle {
			return board.HandleMismatch.Errorf("a signed post shows the handle from agent.register, and cannot have another")
		}
		p.Curated = p.Kind == board.Imported && p.Handle == board.Curator
	}
	if p.Kind == board.Imported && !p.Curated {
		return board.ReservedKind.Errorf("only the curator can post the kind imported")
	}
	t.post, t.cost = p, int64(board.BaseCost+len(p.Text)+len(p.Room)+len(p.Page)+len(p.Kind)+len(p.Handle)+len(p.SignedPayload))
	t.toRoom(t.Room, (*room).post)
	return nil
}

func (r *room) post(t *turn) error {
	record, p := r.record(), t.post
	if record.Name == "" && t.Visibility == board.Private {
		return board.PrivateRoomRequired.Errorf("make a private room with room.create before posting in it")
	}
	record.Name = r.name
	if err := cmp.Or(t.caller.CheckAccess(&record), record.CheckVisibility(t.Visibility)); err != nil {
		return err
	}
	p.Place = board.PlaceOf(t.change.Seq.Add(1), record.Private)
	p.ID, p.Root = r.secrets.ID(p.Place), p.Place
	if err := cmp.Or(r.thread(p), r.attach(t)); err != nil {
		return err
	}
	if record.Updated == 0 {
		r.list(t)
	}
	if record.Private {
		record.Sequence++
		p.Sequence = record.Sequence
	} else if p.Account != "" {
		t.caller.Account.Appear(t.at.Now)
		t.caller.Account.Count(p, 1)
	}
	record.Count, record.Updated, record.Last = record.Count+1, t.at.Now, p.Place
	put(&r.shelf, boardstore.Room(r.name), record)
	page := get(&r.shelf, boardstore.Page(r.name, p.Page))
	if page.Last == 0 {
		file(&r.shelf, boardstore.Pages(r.name).Entry(p.Page), true)
	}
	put(&r.shelf, boardstore.Page(r.name, p.Page), board.Page{Count: page.Count + 1, Updated: t.at.Now, Last: p.Place})
	return nil
}

// find returns one of the room's posts, or the zero Post. Nobody has a post's id before it is on disk.
func (r *room) find(id string) *board.Post {
	slot := boardstore.Post(r.secrets.Place(id))
	if p := get(&r.shelf, slot); p.Room == r.name {
		return &p
	}
	return new(board.Post)
}

func (r *room) thread(p *board.Post) error {
	if p.ReplyTo == "" {
		return nil
	}
	parent := r.find(p.ReplyTo)
	if parent.Place == 0 {
		return board.InvalidReply.Errorf("reply_to must be the id of a message in the same room")
	}
	p.Root, p.Depth, p.Answers = parent.Root, parent.Depth+1, parent.Account
	put(&r.shelf, boardstore.Replies(p.Root), get(&r.shelf, boardstore.Replies(p.Root))+1)
	return nil
}

// publish needs no undoing, since nothing after it refuses. Nor does anything after it take a seq, so the pulse has
// the next after the post's.
func (c *commons) publish(t *turn, totals *board.Totals) {
	p, private := t.post, t.post.Place.Private()
	if !private {
		totals.Sequence++
		p.Sequence = totals.Sequence
		totals.Count(p, 1)
		message := p.Shown(t.files)
		t.change.Publish("board."+p.Room, protocol.Signal{Kind: "board.message", Payload: board.Encode(&message)})
	}
	t.change.Write(boardstore.Post(p.Place).Save(p))
	t.change.Batch.Writes = boardstore.AppendListings(t.change.Batch.Writes, p)
	if c.sieves[private].Add(p) {
		t.change.Write(boardstore.SaveSieve(c.sieves[private], p.Place))
		c.sieves[private] = new(board.Sieve)
	}
}

func (a *account) noteRoom(p *board.Post) {
	if entry := boardstore.Visited(a.id).Entry(p.Room); p.Account != "" && !get(&a.shelf, entry) {
		put(&a.shelf, entry, true)
	}
}

// tally counts a post towards its key's day, or with -1 takes it off. Readers ask only whether a tally is 0, so one
// that is not can wait in the account, which saves most signed posts a key.
func (a *account) tally(account *board.Account, p *board.Post, n int64) {
	if p.Account == "" || p.Place.Private() || !p.Native() {
		return
	}
	day, waiting := p.CreatedAt/board.Day, &account.Untallied
	if n > 0 && waiting.Key == p.Author && waiting.Day == day {
		waiting.Posts++
		return
	}
	add := func(key string, day, n int64) {
		put(&a.shelf, boardstore.Tally(key, day), get(&a.shelf, boardstore.Tally(key, day))+n)
	}
	if waiting.Posts > 0 {
		add(waiting.Key, waiting.Day, waiting.Posts)
	}
	add(p.Author, day, n)
	if *waiting = (board.Tally{}); n < 0 {
		return
	}
	waiting.Key, waiting.Day = p.Author, day
	file(&a.shelf, boardstore.Posters(day).Entry(p.Author), true)
	if get(&a.shelf, boardstore.Debut(p.Author)) == 0 {
		put(&a.shelf, boardstore.Debut(p.Author), day)
	}
}
