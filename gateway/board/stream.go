package board

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"beacon/gateway/stream"
	"beacon/persistence/boardstore"
	"beacon/persistence/journal"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

const (
	streamLife = 5 * time.Minute
	// A stream sends a batch as soon as there is news, but no sooner than this after its last, and no later than that.
	leastPause, mostPause = 50 * time.Millisecond, 3 * time.Second
)

// news wakes the streams. Nothing private does, so not even their timing tells of it.
type news struct{ next atomic.Pointer[chan struct{}] }

// await returns a channel that is closed by the next commit that has something public.
func (n *news) await() <-chan struct{} {
	for {
		if waiting := n.next.Load(); waiting != nil {
			return *waiting
		}
		n.next.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

func (n *news) follow(b *journal.Batch) {
	if n.next.Load() != nil && slices.ContainsFunc(b.Writes, boardstore.IsPublicNews) {
		close(*n.next.Swap(nil))
	}
}

// follower is where one stream has got to.
type follower struct {
	*call
	command    *board.Command
	after      int64
	generation string
}

// batch returns the next events, and whether more are waiting.
func (f *follower) batch() (events []byte, more bool, err error) {
	event := func(name string, data []byte) { events = fmt.Appendf(events, "event: %s\ndata: %s\n\n", name, data) }
	more, err = view(f.call, func(r *reading) (bool, error) {
		if f.generation = cmp.Or(f.generation, r.at.Generation); f.generation != r.at.Generation {
			return false, board.Reset()
		}
		r.Command = *f.command
		page, err := r.list()
		if err != nil {
			return false, err
		}
		changed := r.corrections(f.after)
		for _, m := range page.Messages {
			event("message", board.Encode(&m))
		}
		event("cursor", fmt.Appendf(nil, `{"cursor":%q}`, page.NextCursor))
		for _, m := range changed.Messages {
			event("message", board.Encode(&m))
		}
		event("revision", fmt.Appendf(nil, `{"after":%d}`, changed.After))
		f.command.Cursor, f.after = page.NextCursor, changed.After
		return page.HasMore && r.Cursor != "" || changed.more, nil
	})
	if protocol.CodeOf(err) == board.CursorReset {
		return []byte("event: reset\ndata: {}\n\n"), false, err
	}
	if err != nil {
		return nil, false, err
	}
	return append(events, stream.Comment...), more, nil
}

func (c *call) stream() error {
	after, err := c.revision()
	if c.URL.Query().Has("format") {
		err = board.InvalidRequest.Errorf(`this path does not take "format"`)
	}
	if err = cmp.Or(c.only("cursor", "room", "page", "after"), err); err != nil {
		return err
	}
	f := &follower{call: c, after: after, command: &board.Command{Room: c.query["room"], Page: c.query["page"], Cursor: c.query["cursor"]}}
	woken := c.news.await()
	events, more, err := f.batch()
	if events == nil {
		return err
	}
	if !c.streams.enter(c.Limits.Max(protocol.BoardStreams)) {
		return board.StreamCapacity.Errorf("the board has all the streams that it allows; poll /api/messages instead").After(mostPause)
	}
	defer c.streams.leave()
	c.Streams.ServeBareEvents(c.W, c.Request, func(conn *stream.Conn) {
		ctx, cancel := context.WithTimeout(conn.Context(), streamLife)
		defer cancel()
		for send(conn, events) && err == nil && (more && ctx.Err() == nil || rest(ctx, woken)) {
			woken = c.news.await()
			events, more, err = f.batch()
		}
	})
	return nil
}

// send waits while the reader is behind, and reports whether it is still there.
func send(conn *stream.Conn, events []byte) bool {
	slot := conn.Next(len(events))
	if slot != nil {
		slot.Reply(func(dst []byte) []byte { return append(dst, events...) })
	}
	return slot != nil
}

// rest waits until the next batch is due, and reports whether the stream goes on.
func rest(ctx context.Context, woken <-chan struct{}) bool {
	soonest := time.After(leastPause)
	select {
	case <-ctx.Done():
		return false
	case <-woken:
	case <-time.After(mostPause):
	}
	<-soonest
	return ctx.Err() == nil
}
