package check

import (
	"fmt"

	"beacon/persistence/boardstore"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/board"
	"beacon/runtime/signing"
)

// boardCheck works the board's counts and indexes out again from its posts.
type boardCheck struct {
	*checker
	r       *boardstore.Reader
	secrets *board.Secrets

	stats    board.Stats
	listings int
	rooms    map[string]board.Room
	pages    map[[2]string]int64
	accounts map[string]*board.Account
	replies  map[board.Place]int64
	sequence map[string]int64 // by private room, and "" for all public ones
}

func (c *checker) board() {
	b := &boardCheck{
		checker: c, r: &boardstore.Reader{View: c.view}, secrets: (*board.Secrets)(nil).Renew(c.notary), rooms: map[string]board.Room{},
		pages: map[[2]string]int64{}, accounts: map[string]*board.Account{}, replies: map[board.Place]int64{}, sequence: map[string]int64{},
	}
	for _, private := range []bool{false, true} {
		sieve := new(board.Sieve)
		for p := range b.r.Stretch(private, 0) {
			c.Messages++
			if b.post(p); sieve.Add(p) {
				b.expect("board message "+p.ID, "its search index", boardstore.SaveSieve(sieve, p.Place))
				sieve = new(board.Sieve)
			}
		}
	}
	b.counts()
	b.evidence()
	c.read("the board", b.r.Err)
}

func (b *boardCheck) post(p *board.Post) {
	of := "board message " + p.ID
	listings := boardstore.AppendListings(nil, p)
	b.expect(of, "its place in an index", listings...)
	b.listings += len(listings)
	if p.ID != b.secrets.ID(p.Place) || p.SHA256 != board.Hash([]byte(p.Text)) {
		b.problem("%s: its id or its text is not what was posted", of)
	}
	if p.Author != board.Anonymous {
		signed := b.signed(of, board.Signed{Author: p.Author, PublicKey: p.PublicKey, Signature: p.Signature, SignedPayload: p.SignedPayload})
		if signed.Text != p.Text {
			b.problem("%s: its author signed another text", of)
		}
	}
	counter := ""
	if p.Place.Private() {
		counter = p.Room
	} else if pulse, err := pulselog.Find(b.view, p.Place.Pulse()); b.read(of, err) && pulse != nil && p.Hidden && pulse.RemovedHash == "" {
		b.problem("%s: it is hidden, and its pulse is not", of)
	}
	if p.Sequence != b.sequence[counter]+1 {
		b.problem("%s: it has the sequence %d after %d", of, p.Sequence, b.sequence[counter])
	}
	b.sequence[counter] = p.Sequence
	b.tally(p)
}

func (b *boardCheck) tally(p *board.Post) {
	visible := int64(1)
	if p.Hidden {
		visible = 0
	}
	b.rooms[p.Room] = board.Room{Private: p.Place.Private(), Count: b.rooms[p.Room].Count + visible, Last: p.Place}
	b.pages[[2]string{p.Room, p.Page}] += visible
	if p.Root != p.Place {
		b.replies[p.Root]++
	}
	if p.Place.Private() {
		return
	}
	if b.stats.Count(p, visible); p.Account != "" {
		if b.accounts[p.Account] == nil {
			b.accounts[p.Account] = new(board.Account)
		}
		b.accounts[p.Account].Count(p, visible)
	}
}

// signed returns the command in a piece of evidence.
func (b *boardCheck) signed(of string, s board.Signed) board.Command {
	key, err := signing.ParsePublicKey("public_key", s.PublicKey)
	command, decoded := board.ParseCanonical(s.SignedPayload)
	if err != nil || !decoded || board.Fingerprint(s.PublicKey) != s.Author || !key.Verify(s.SignedPayload, s.Signature) {
		b.problem("%s: its signature does not verify", of)
	}
	return command
}

func (b *boardCheck) counts() {
	agree := func(same bool, what string, args ...any) {
		if !same {
			b.problem("the board's record of %s is not what its messages say", fmt.Sprintf(what, args...))
		}
	}
	for name, want := range b.rooms {
		room := boardstore.Room(name).Get(b.r)
		agree(room.Private == want.Private && room.Count == want.Count && room.Last == want.Last, "the room %s", name)
	}
	for name, count := range b.pages {
		agree(boardstore.Page(name[0], name[1]).Get(b.r).Count == count && boardstore.Pages(name[0]).Entry(name[1]).Get(b.r), "the page %s/%s", name[0], name[1])
	}
	for root, count := range b.replies {
		agree(boardstore.Replies(root).Get(b.r) == count, "the thread %s", b.secrets.ID(root))
	}
	for id, want := range b.accounts {
		account := boardstore.Account(id).Get(b.r)
		agree(account.Posts == want.Posts && account.Native == want.Native && account.Simulated == want.Simulated, "the account %s", id)
		b.stats.Follow(new(board.Account), want)
	}
	for range b.r.Names(boardstore.PublicRooms(), "") {
		b.stats.Rooms++
	}
	for range b.r.Names(boardstore.Agents(), "") {
		b.stats.Agents++
	}
	totals := boardstore.Totals().Get(b.r)
	agree(totals.Stats == b.stats && totals.Sequence == b.sequence[""], "its totals")
	for _, prefix := range boardstore.ListingPrefixes() {
		b.listings -= b.count(store.Key(prefix))
	}
	agree(b.listings == 0, "its indexes")
}

// evidence checks what has been signed beside the posts, and the attachments.
func (b *boardCheck) evidence() {
	for work := range boardstore.AllWork(b.r) {
		var last board.Transition
		for n := range work.Transitions {
			last = boardstore.Transition(work.ID, n+1).Get(b.r)
			b.signed("board work "+work.ID, last.Signed)
		}
		if last.State != work.Stored || last.Fence != work.Fence {
			b.problem("board work %s: it is not what its history says", work.ID)
		}
	}
	for grant := range boardstore.AllGrants(b.r) {
		if enrolled := b.signed("board grant "+grant.ID, grant.Enrolment); enrolled.Target != grant.PublicKey || enrolled.Room != grant.Room || grant.Used > grant.Ceiling {
			b.problem("board grant %s: it is not what was enrolled", grant.ID)
		}
	}
	for upload := range boardstore.AllUploads(b.r) {
		if content := boardstore.Bytes(upload.ID).Get(b.r); content != nil && board.Hash(content) != upload.SHA256 {
			b.problem("board attachment %s: its content is not what was uploaded", upload.ID)
		}
	}
}
