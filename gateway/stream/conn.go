package stream

import (
	"context"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/gorilla/websocket"

	"beacon/actors/feed"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Ending is why a connection ends. On a WebSocket it is the close frame, and tells the client whether to come back.
type Ending struct {
	Code int
	Text string
}

// The endings.
var (
	Stopping    = Ending{websocket.CloseGoingAway, "the node is stopping; reconnect"}
	Unavailable = Ending{websocket.CloseTryAgainLater, "reconnect, and resend what was not acknowledged with the same keys"}
	revoked     = Ending{websocket.ClosePolicyViolation, "the API key was replaced, or the entity banned"}
	Silent      = Ending{websocket.ClosePolicyViolation, "a socket with no key and no subscription must not stay silent"}
	oversized   = Ending{websocket.CloseMessageTooBig, "a message passed message_bytes"}
	dawdling    = Ending{websocket.ClosePolicyViolation, "a message took over a minute to arrive"}
	garbled     = Ending{websocket.CloseInvalidFramePayloadData, "a text message must be UTF-8"}
	boundless   = Ending{websocket.CloseProtocolError, "a length must fit in 63 bits"}
	closed      = Ending{websocket.CloseNormalClosure, ""}
	gone        = Ending{} // there is nobody to tell
)

// Conn is how the goroutine that reads a connection's requests talks to its actor.
type Conn struct {
	root   *actor.RootContext
	pid    *actor.PID
	window window
	slots  uint64
	lapse  *time.Timer // of EndSoon

	ctx    context.Context // ends when the connection takes no more requests
	refuse context.CancelFunc
	busy   sync.WaitGroup // the actor, and its write in progress
}

func (g *Gateway) open(w wire) *Conn {
	c := &Conn{root: g.core.Actors.Root, window: window{shared: &g.unanswered, freed: make(chan struct{}, 1)}}
	c.ctx, c.refuse = context.WithCancel(context.Background())
	c.busy.Add(1)
	g.connections.Add(1)
	adopted := make(chan *actor.PID, 1)
	c.root.Send(g.supervisor, adopt{&connection{Gateway: g, conn: c, wire: w}, adopted})
	c.pid = <-adopted
	return c
}

// Context ends when the connection begins to.
func (c *Conn) Context() context.Context { return c.ctx }

// Watch ends the connection when a credential stops working.
func (c *Conn) Watch(credential signing.Credential) {
	c.root.Send(c.pid, feed.Watch{Credential: credential})
}

// End closes the connection without waiting for the replies that it owes.
func (c *Conn) End(why Ending) { c.root.Send(c.pid, why) }

// grace is how long a socket may take over what it must do.
const grace = time.Minute

var afterFunc = time.AfterFunc // so that a test need not wait that long

// EndSoon ends the connection a minute from now, unless it or Keep is called again before then.
func (c *Conn) EndSoon(why Ending) {
	c.Keep()
	c.lapse = c.endAfterGrace(why)
}

// Keep undoes EndSoon.
func (c *Conn) Keep() {
	if c.lapse != nil {
		c.lapse.Stop()
		c.lapse = nil
	}
}

func (c *Conn) endAfterGrace(why Ending) *time.Timer {
	return afterFunc(grace, func() { c.End(why) })
}

// Next waits for room, and returns the place for the reply to a request of this size. It returns nil once the
// connection is ending.
func (c *Conn) Next(bytes int) *Slot {
	cost := int64(max(bytes, slotBytes))
	if !c.window.acquire(c.ctx, cost) {
		return nil
	}
	return c.slot(cost)
}

func (c *Conn) slot(cost int64) *Slot {
	c.slots++
	return &Slot{conn: c, number: c.slots, cost: cost}
}

// finish ends the connection after the replies that it owes, and waits until nothing uses the wire.
func (c *Conn) finish(why Ending) {
	if slot := c.Next(0); slot != nil {
		slot.End(nil, why)
	}
	c.busy.Wait()
}

// Encoder appends one message. It runs in the connection's actor, so receipts are signed in parallel across connections.
type Encoder func(dst []byte) []byte

// Slot is one reply's place in the order. Exactly one of the methods that fill it must be called, from any goroutine.
type Slot struct {
	conn   *Conn
	number uint64
	cost   int64
	text   bool // its request came as a WebSocket text message

	reply    Encoder
	verbatim []byte
	follow   *follow
	unfollow *protocol.Topic
	ending   *Ending
}

type follow struct {
	topic   protocol.Topic
	since   uint64
	confirm func(dst []byte, cursor uint64) []byte
}

// Hold counts further bytes that the request keeps until its reply is written. Call it before the slot is filled.
func (s *Slot) Hold(bytes int) {
	s.cost += int64(bytes)
	s.conn.window.add(int64(bytes))
}

// Reply sends a message.
func (s *Slot) Reply(reply Encoder) {
	s.reply = reply
	s.conn.root.Send(s.conn.pid, s)
}

// Subscribe sends a confirmation, then every pulse of a topic after since. If the connection has the topic already,
// it only confirms how far that has got.
func (s *Slot) Subscribe(topic protocol.Topic, since uint64, confirm func(dst []byte, cursor uint64) []byte) {
	s.follow = &follow{topic, since, confirm}
	s.Reply(nil)
}

// Unsubscribe sends a message after which none of the topic's follow.
func (s *Slot) Unsubscribe(topic protocol.Topic, reply Encoder) {
	s.unfollow = &topic
	s.Reply(reply)
}

// Garbled reports whether the slot's request came as text and is not UTF-8. If so it has filled the slot, with the end
// that RFC 6455 asks for. A parser that refuses such text need only call it on failure.
func (s *Slot) Garbled(message []byte) bool {
	if !s.text || utf8.Valid(message) {
		return false
	}
	s.conn.window.pause()
	s.End(nil, garbled)
	return true
}

// End sends a last message, if there is one, and closes. No later request is read.
func (s *Slot) End(reply Encoder, why Ending) {
	s.ending = &why
	s.conn.refuse()
	s.Reply(reply)
}
