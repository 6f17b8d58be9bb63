package stream

import (
	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/feed"
	"beacon/runtime/protocol"
)

// maxBacklog is how much news a connection holds for a slow reader. Past it, news is dropped and read again later.
const maxBacklog = 4 << 20

// subscription is a cursor into the log. Everything up to cursor has been put in the outbox, and the feed has sent
// news of everything after missed. While cursor is behind missed, the difference comes from the log, a page at a time.
type subscription struct {
	*feed.Subscription
	name           string
	cursor, missed uint64
	attached       bool
	paging         bool // a page is in the outbox or being written, and will move the cursor
}

func (s *subscription) live() bool { return s.attached && !s.paging && s.cursor >= s.missed }

func (c *connection) subscribe(ctx actor.Context, f *follow) Encoder {
	s := c.subscriptions[f.topic]
	if s == nil {
		if c.subscriptions == nil {
			c.subscriptions = map[protocol.Topic]*subscription{}
		}
		s = &subscription{Subscription: &feed.Subscription{Topic: f.topic}, name: f.topic.String(), cursor: f.since}
		c.subscriptions[f.topic] = s
		ctx.Request(c.core.Feed, feed.Attach{Subscription: s.Subscription})
	}
	cursor := s.cursor
	return func(dst []byte) []byte { return f.confirm(dst, cursor) }
}

func (c *connection) unsubscribe(ctx actor.Context, topic protocol.Topic) {
	if s := c.subscriptions[topic]; s != nil {
		delete(c.subscriptions, topic)
		ctx.Request(c.core.Feed, feed.Detach{Subscription: s.Subscription})
	}
}

// current returns the subscription that a message is about, unless it has ended since.
func (c *connection) current(about *feed.Subscription) *subscription {
	if s := c.subscriptions[about.Topic]; s != nil && s.Subscription == about {
		return s
	}
	return nil
}

func (c *connection) attached(m feed.Attached) {
	if s := c.current(m.Subscription); s != nil {
		s.attached = true
		c.miss(s, m.Head)
	}
}

func (c *connection) news(news *feed.News) {
	for i := range news.Parts {
		part := &news.Parts[i]
		switch s := c.current(part.Subscription); {
		case s == nil:
		case s.live() && c.backlog+part.Bytes <= maxBacklog:
			c.post(item{subscription: s, news: part, after: s.cursor})
			c.backlog += part.Bytes
			s.cursor = max(s.cursor, news.Head)
		default:
			c.miss(s, news.Head)
		}
	}
}

// miss notes that news up to a seq will not come, and asks for a page if that leaves the cursor behind.
func (c *connection) miss(s *subscription, upto uint64) {
	if s.missed = max(s.missed, upto); s.cursor < s.missed && !s.paging {
		s.paging = true
		c.post(item{subscription: s, after: s.cursor})
	}
}

func (c *connection) caughtUp(p page) {
	if s := c.current(p.subscription.Subscription); s != nil {
		s.cursor, s.paging = p.cursor, false
		c.miss(s, 0)
	}
}

// beat tells the client how far it has got, unless a page is about to take it further.
func (c *connection) beat(head uint64) {
	var cursor uint64
	for _, s := range c.subscriptions {
		if !s.live() {
			return
		}
		s.cursor = max(s.cursor, head)
		cursor = s.cursor
	}
	if len(c.outbox) == 0 {
		c.post(item{verbatim: c.wire.heartbeat(cursor)})
	}
}
