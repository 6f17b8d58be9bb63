package stream

import (
	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/feed"
	"beacon/runtime/protocol"
)

// subscription is a cursor into the log. Everything up to cursor has been encoded, and all news after missed is in the
// outbox or yet to come. While cursor is short of missed, the difference is read from the log, a page at a time.
type subscription struct {
	*feed.Subscription
	name           string
	cursor, missed uint64
	attached       bool
	behind         bool // a page is in the outbox or being read
	toldGaps       bool // of restores, which cannot happen while it lasts
}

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
	return func(dst []byte) []byte { return f.confirm(dst, s.cursor) }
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
	stalled := c.shed()
	for i := range news.Parts {
		part := &news.Parts[i]
		switch s := c.current(part.Subscription); {
		case s == nil:
		case s.behind || stalled || c.backlog+part.Bytes > maxBacklog:
			c.miss(s, news.Head)
		default:
			c.post(item{subscription: s, news: part, head: news.Head})
			c.backlog += part.Bytes
		}
	}
}

// miss notes that news up to a seq will not come, and asks for a page if the cursor is short of that.
func (c *connection) miss(s *subscription, upto uint64) {
	if s.missed = max(s.missed, upto); s.cursor < s.missed && !s.behind {
		c.setBehind(s, true)
		c.post(item{subscription: s})
	}
}

func (c *connection) caughtUp(s *subscription, cursor uint64) {
	s.cursor, s.toldGaps = cursor, true
	c.setBehind(s, false)
	c.miss(s, 0)
}

func (c *connection) setBehind(s *subscription, behind bool) {
	change := int64(-1)
	if s.behind = behind; behind {
		change = 1
	}
	c.behind += change
	c.lagging.Add(change)
}

// beat tells the client how far it has got. A connection that has something to send needs no heartbeat.
func (c *connection) beat(head uint64) {
	c.shed()
	if c.flushing {
		return
	}
	var cursor uint64
	for _, s := range c.subscriptions {
		if s.attached {
			s.cursor = max(s.cursor, head)
		}
		cursor = s.cursor
	}
	c.post(item{verbatim: c.wire.heartbeat(cursor)})
}
