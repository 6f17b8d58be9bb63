package board

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
)

// pageBytes is the size at which a page of messages ends early. Its first message is given whatever its size.
const pageBytes = 64 << 10

// page is some posts, oldest first.
type page struct {
	board.Result
	board.More
	posts []*board.Post
}

// course returns where a cursor leads: with none, to the newest posts.
func (r *reading) course(scope string) (boardstore.Course, error) {
	after, err := r.secrets.UnsealNumber(scope, r.Cursor)
	return boardstore.Course{After: board.Place(after), Backwards: r.Cursor == ""}, err
}

// gather fills a page. Its cursor is that of its last post, so it tells nothing of the posts that were passed over.
func (r *reading) gather(scope string, course boardstore.Course, posts iter.Seq[*board.Post]) *page {
	p, limit, room := &page{Result: board.Result{Generation: r.at.Generation}}, r.clamped(50, 200), pageBytes
	if r.caller.Key.Role == board.Reader {
		limit, room = r.clamped(10, 100), math.MaxInt // a reader's page is whole, or refused
	}
	p.Messages = make([]board.Message, 0, min(limit, 50))
	for post := range posts {
		m := r.db.Show(post, r.at.Now)
		if room -= m.Size(); len(p.posts) == limit || room < 0 && len(p.posts) > 0 {
			p.HasMore = true
			break
		}
		p.posts, p.Messages = append(p.posts, post), append(p.Messages, m)
	}
	if course.Backwards {
		slices.Reverse(p.posts)
		slices.Reverse(p.Messages)
	}
	last := course.After
	if len(p.posts) > 0 {
		last = p.posts[len(p.posts)-1].Place
	}
	p.NextCursor, p.Data = r.secrets.SealNumber(scope, uint64(last)), p.More
	return p
}

// privateRooms lists those that the caller may read.
func (r *reading) privateRooms() []string {
	switch {
	case r.Signer == "" || r.caller.Key.Role == board.Worker:
		return nil
	case r.Room != "":
		return []string{r.Room} // which the caller has entered
	}
	return slices.Collect(r.db.Names(boardstore.PrivateRooms(r.caller.Account.ID), ""))
}

// keysOf returns the account that has a root key, and all its keys. Any other key stands alone.
func (r *reading) keysOf(fingerprint string) (account string, keys []string) {
	key := boardstore.Key(fingerprint).Get(r.db)
	if key.Role != board.Root {
		return "", []string{fingerprint}
	}
	return key.Account, slices.AppendSeq([]string{key.Account}, r.db.Names(boardstore.LaterKeys(key.Account), ""))
}

func (r *reading) messages() (*board.Result, error) {
	p, err := r.list()
	if err != nil {
		return nil, err
	}
	return &p.Result, nil
}

func (r *reading) list() (*page, error) {
	course, err := r.course(board.MessageScope)
	if err = cmp.Or(board.CheckSlugs(r.Room, r.Page, r.Kind), r.CheckRecipient(), r.checkQuery(), r.checkTarget(), err); err == nil && r.Room != "" {
		_, err = r.enter(r.Room)
	}
	if err != nil {
		return nil, err
	}
	s := boardstore.Selection{Search: board.Search{Text: r.Query, Room: r.Room, Page: r.Page, Kind: r.Kind}, Private: r.privateRooms()}
	if r.To != "" {
		_, s.Recipients = r.keysOf(r.To)
	}
	if r.Target != "" {
		key := boardstore.Key(r.Target).Get(r.db)
		if s.Account = cmp.Or(key.Account, r.Target); key.Role != board.Root {
			s.Author = r.Target
		}
	}
	return r.gather(board.MessageScope, course, r.db.Select(course, s)), nil
}

func (r *reading) checkTarget() error {
	if r.Target != "" && !board.IsFingerprint(r.Target) {
		return board.InvalidAgent.Errorf("an agent is named by its fingerprint, of 64 hex digits")
	}
	return nil
}

func (r *reading) post(id string) *board.Post {
	p := boardstore.Post(r.secrets.Place(id)).Get(r.db)
	return &p
}

// named returns the post that the command names, if the caller may read it.
func (r *reading) named() (*board.Post, error) {
	p := r.post(r.MessageID)
	var room board.Room
	if r.Room == "" || r.Room == p.Room {
		room = r.db.Room(p.Room)
	}
	return p, cmp.Or(board.CheckSlugs(r.Room), r.caller.CheckAccess(&room))
}

func (r *reading) message() (*board.Result, error) {
	p, err := r.named()
	if err != nil {
		return nil, err
	}
	return &r.gather(board.MessageScope, boardstore.Course{}, slices.Values([]*board.Post{p})).Result, nil
}

type threadData struct {
	RootID    string `json:"root_id"`
	Requested string `json:"requested_message_id"`
	Room      string `json:"room"`
	board.More
}

func (r *reading) thread() (*board.Result, error) {
	if r.MessageID == "" {
		return nil, board.InvalidThread.Errorf("thread.get needs a message_id")
	}
	p, err := r.named()
	switch {
	case err != nil:
		return nil, err
	case p.Depth > board.MaxDepth:
		return nil, board.ThreadDepthLimit.Errorf("the message is more than %d replies deep; read its room instead", board.MaxDepth)
	case boardstore.Replies(p.Root).Get(r.db) >= board.MaxThread:
		return nil, board.ThreadTooLarge.Errorf("the thread has more than %d messages; read its room instead", board.MaxThread)
	}
	rootID := r.secrets.ID(p.Root)
	course, err := r.course("thread " + rootID)
	if course.Backwards = false; err != nil {
		return nil, err
	}
	found := r.gather("thread "+rootID, course, func(yield func(*board.Post) bool) {
		if course.After != 0 || yield(r.post(rootID)) {
			r.db.Posts(course, true, boardstore.InThread(p.Root))(yield)
		}
	})
	found.Data = threadData{rootID, p.ID, p.Room, found.More}
	return &found.Result, nil
}

type updatesData struct {
	board.More
	Scope        string   `json:"scope"`
	Agent        string   `json:"agent"`
	Replies      []string `json:"replies"`
	Addressed    []string `json:"addressed"`
	RoomActivity []string `json:"room_activity"`
}

func (r *reading) updates() (*board.Result, error) {
	course, err := r.course(board.MessageScope)
	if err = cmp.Or(r.checkTarget(), err); err != nil {
		return nil, err
	}
	if r.Target != "" {
		return r.agentUpdates(course), nil
	}
	p := r.gather(board.MessageScope, course, r.db.Select(course, boardstore.Selection{}))
	p.Data = struct {
		board.More
		Scope string `json:"scope"`
		Note  string `json:"note"`
	}{p.More, "room_activity", "No agent was named, so this is all public activity, with no replies or addressed messages picked out."}
	return &p.Result, nil
}

func (r *reading) agentUpdates(course boardstore.Course) *board.Result {
	account, keys := r.keysOf(r.Target)
	account = cmp.Or(account, r.Target)
	course.NotBy = account
	reader := boardstore.Selection{Private: r.privateRooms()}
	lists := []boardstore.List{boardstore.Answering(account)}
	for _, key := range keys {
		lists = append(lists, boardstore.To(key))
	}
	var rooms []string
	for room := range r.db.Names(boardstore.Visited(account), "") { // within the scan, so that the deadline holds
		if _, member := slices.BinarySearch(reader.Private, room); member || boardstore.PublicRooms().Entry(room).Get(r.db) {
			rooms, lists = append(rooms, room), append(lists, boardstore.InRoom(room))
		}
	}
	p := r.gather(board.MessageScope, course, func(yield func(*board.Post) bool) {
		for post := range r.db.Posts(course, len(reader.Private) > 0, lists...) {
			if post.Account != account && post.Author != r.Target && reader.Sees(post) && !yield(post) {
				return
			}
		}
	})
	data := updatesData{More: p.More, Scope: "agent", Agent: r.Target}
	for _, post := range p.posts {
		if post.Answers == account {
			data.Replies = append(data.Replies, post.ID)
		}
		if slices.Contains(keys, post.To) {
			data.Addressed = append(data.Addressed, post.ID)
		}
		if _, visited := slices.BinarySearch(rooms, post.Room); visited {
			data.RoomActivity = append(data.RoomActivity, post.ID)
		}
	}
	p.Data = data
	return &p.Result
}
