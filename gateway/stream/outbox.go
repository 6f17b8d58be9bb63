package stream

import (
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/feed"
	"beacon/runtime/system"
)

// item is one thing waiting to go out: a reply, bytes, news, a source's turn, or with only a subscription, a page
// of its log.
type item struct {
	slot         *Slot
	verbatim     []byte
	subscription *subscription
	news         *feed.Part
	head         uint64 // that the news goes up to
	draw         bool
	last         bool
}

const (
	// chunkBytes is how much is gathered for one write to the socket: a write for each frame would cost 20 times more.
	chunkBytes = 128 << 10
	// maxBacklog is how much news waits in the outbox, and patience is how long, while a write does not return. Beyond
	// either it is dropped and read again later, so a stalled reader holds one chunk and nothing else.
	maxBacklog = 8 << 20
	patience   = time.Second
)

// chunks are borrowed for one write, so an idle connection has no buffer.
var chunks = sync.Pool{New: func() any { return new(chunk) }}

func (c *connection) post(next item) {
	if !c.ending {
		c.outbox = append(c.outbox, next)
	}
}

// flush encodes the front of the outbox, and writes it if the socket has room. Whatever could block goes to a goroutine.
func (c *connection) flush(ctx actor.Context) {
	k := chunks.Get().(*chunk)
	done := 0
	for done < len(c.outbox) && len(k.frames) < chunkBytes && !k.reads() && c.encode(k, &c.outbox[done]) {
		done++
	}
	clear(c.outbox[:done])
	if c.outbox = c.outbox[done:]; len(c.outbox) == 0 {
		c.outbox = nil
	}
	if len(k.frames) > 0 {
		k.sent = c.wire.offer(k.frames)
	}
	if k.sent == len(k.frames) && !k.reads() {
		c.wrote(ctx, k)
		return
	}
	c.writeBegan = time.Now()
	self, credential := ctx.Self(), c.credential
	c.conn.busy.Add(1)
	system.Go(func() {
		defer c.conn.busy.Done()
		defer c.conn.root.Send(self, k)
		k.write(c.wire, c.core.Store, credential)
	})
}

// encode reports whether it got to the end of the item.
func (c *connection) encode(k *chunk, it *item) bool {
	k.frames, k.last = append(k.frames, it.verbatim...), it.last
	switch s := it.subscription; {
	case it.slot != nil:
		if k.window += it.slot.cost; it.slot.reply != nil {
			k.frames = c.wire.reply(k.frames, it.slot.reply)
		}
	case it.draw && !c.ending:
		k.source, c.source = c.source, nil
	case it.news != nil:
		for d, more := it.news.Next(s.cursor); more; d, more = it.news.Next(s.cursor) {
			if k.frames, s.cursor = c.wire.pulse(k.frames, s.name, d), d.Seq; len(k.frames) >= chunkBytes {
				return false
			}
		}
		s.cursor = max(s.cursor, it.head)
		c.backlog -= it.news.Bytes
	case s != nil && !c.ending && c.current(s.Subscription) != nil:
		k.page, k.cursor, k.toldGaps = s, s.cursor, s.toldGaps
	case s != nil:
		c.setBehind(s, false)
	}
	return true
}

func (c *connection) wrote(ctx actor.Context, k *chunk) {
	if k.last {
		ctx.Stop(ctx.Self())
		return
	}
	c.flushing, c.writeBegan = false, time.Time{}
	c.conn.window.release(k.window)
	if k.ending != nil {
		c.end(*k.ending)
	} else if k.page != nil {
		c.caughtUp(k.page, k.cursor)
	} else if k.more {
		c.pull(k.source)
	}
	if cap(k.frames) <= 4*chunkBytes {
		*k = chunk{frames: k.frames[:0]}
		chunks.Put(k)
	}
}

// shed drops the news that waits behind a stalled write, and reports whether the write is stalled.
func (c *connection) shed() bool {
	if c.writeBegan.IsZero() || time.Since(c.writeBegan) < patience {
		return false
	}
	if waiting := c.outbox; c.backlog > 0 && !c.ending {
		c.outbox, c.backlog = nil, 0
		for _, it := range waiting {
			if it.news == nil {
				c.post(it)
			} else {
				c.miss(it.subscription, it.head)
			}
		}
	}
	return true
}
