package stream

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gorilla/websocket"

	"beacon/gateway/intake"
	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
)

// Session is the protocol spoken over one WebSocket. Its methods are called from one goroutine.
type Session interface {
	// Handle must see that the slot is filled. The message is good only during the call.
	Handle(slot *Slot, message []byte)
	// Pause says that the next message may be a while, so whatever Handle has put off must be done.
	Pause()
	// Oversized is the reply to a message past the limit.
	Oversized() Encoder
	// Closed is called last.
	Closed()
}

var upgrader = websocket.Upgrader{
	ReadBufferSize:   ownBuffer,
	WriteBufferPool:  new(sync.Pool), // never drawn on, but it keeps gorilla from holding a buffer
	HandshakeTimeout: 10 * time.Second,
	// Nothing is authorised by cookie, so a foreign page gains nothing by connecting.
	CheckOrigin: func(*http.Request) bool { return true },
	Error:       func(http.ResponseWriter, *http.Request, int, error) {},
}

// ServeSocket upgrades a request and returns at once, so that the HTTP server lets go of its buffers.
func (g *Gateway) ServeSocket(w http.ResponseWriter, r *http.Request, begin func(*Conn) Session) error {
	in := new(inflow)
	ws, err := upgrader.Upgrade(hijacker{w, in}, r, nil)
	if _, refused := errors.AsType[websocket.HandshakeError](err); refused {
		return protocol.BadRequest.Errorf("this is a WebSocket endpoint: %v", err)
	}
	if err != nil {
		return nil // the socket is closed, and there is nobody to answer
	}
	s := &socket{ws: ws, raw: in.Conn, intake: g.intake, limit: g.core.Limits.Max(protocol.MessageBytes)}
	if plain, ok := s.raw.(syscall.Conn); ok {
		s.direct, _ = plain.SyscallConn()
	}
	s.deadline.set = s.raw.SetWriteDeadline
	s.conn = g.open(s)
	ws.SetPingHandler(s.pong)
	ws.SetCloseHandler(func(int, string) error { return nil }) // answered after the replies that are owed
	session := begin(s.conn)
	in.pause = session.Pause
	s.conn.window.pause = in.pause
	go s.serve(session)
	return nil
}

// socket reads through gorilla, and frames what it writes itself so that many frames share one write.
type socket struct {
	ws       *websocket.Conn
	raw      net.Conn
	direct   syscall.RawConn // nil under TLS
	conn     *Conn
	intake   *intake.Intake
	limit    int
	deadline deadline
}

func (s *socket) serve(session Session) {
	defer func() {
		if reason := recover(); reason != nil {
			slog.Error("a socket's reader panicked", "reason", reason, "stack", string(debug.Stack()))
			s.conn.End(Unavailable)
			s.conn.busy.Wait()
		}
		session.Closed()
		_ = s.raw.Close()
	}()
	// It reads on while the connection ends: closing with input unread would reset it, and lose the last replies.
	var err error
	for err == nil {
		err = s.read(session)
	}
	session.Pause()
	if goodbye, ok := errors.AsType[*websocket.CloseError](err); ok && goodbye.Code != websocket.CloseAbnormalClosure {
		s.conn.finish(closed)
	} else {
		s.conn.finish(gone)
	}
}

// messageTime is how long a large message may hold its share of the intake.
const messageTime = time.Minute

func (s *socket) read(session Session) error {
	_, frames, err := s.ws.NextReader()
	if err != nil || s.conn.ctx.Err() != nil {
		return err
	}
	var slow *time.Timer
	message, err := s.intake.Read(frames, s.limit, func(acquire func(context.Context) error) error {
		// The window comes first, or a client that reads no replies would wait for it with everyone's intake in hand.
		if !s.conn.window.acquire(s.conn.ctx, 0) {
			return context.Canceled
		}
		err := acquire(s.conn.ctx)
		slow = time.AfterFunc(messageTime, s.hurry)
		return err
	})
	if slow != nil {
		slow.Stop()
	}
	switch {
	case errors.Is(err, intake.ErrTooLarge):
		session.Pause()
		if slot := s.conn.Next(0); slot != nil {
			slot.End(session.Oversized(), oversized)
		}
	case err != nil && !errors.Is(err, context.Canceled):
		return err
	case err == nil:
		defer message.Release()
		if slot := s.place(message.Len()); slot != nil {
			session.Handle(slot, message.Bytes())
		}
	}
	return nil
}

// place is Conn.Next, but a large message has done its waiting before it was read.
func (s *socket) place(bytes int) *Slot {
	if bytes <= intake.Small || s.conn.ctx.Err() != nil {
		return s.conn.Next(bytes)
	}
	slot := s.conn.slot(0)
	slot.Hold(bytes)
	return slot
}

func (s *socket) pong(data string) error {
	if slot := s.conn.Next(0); slot != nil {
		slot.verbatim = append(appendHeader(nil, websocket.PongMessage, len(data)), data...)
		slot.Reply(nil)
	}
	return nil
}

// appendHeader begins a final, unmasked frame (RFC 6455, section 5.2).
func appendHeader(dst []byte, opcode byte, length int) []byte {
	const final = 0x80
	switch {
	case length < 126:
		return append(dst, final|opcode, byte(length))
	case length <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(dst, final|opcode, 126), uint16(length))
	}
	return binary.BigEndian.AppendUint64(append(dst, final|opcode, 127), uint64(length))
}

func (*socket) reply(dst []byte, encode Encoder) []byte {
	const usual = 4 // the header's size for most replies; others are moved to fit
	start := len(dst)
	dst = encode(append(dst, make([]byte, usual)...))
	var room [10]byte
	return slices.Replace(dst, start, start+usual, appendHeader(room[:0], websocket.TextMessage, len(dst)-start-usual)...)
}

func (*socket) pulse(dst []byte, topic string, d pulselog.Delivery) []byte {
	const before, between = `{"type":"pulse","topic":"`, `","pulse":`
	dst = appendHeader(dst, websocket.TextMessage, len(before)+len(topic)+len(between)+d.Size()+1)
	dst = append(append(append(dst, before...), topic...), between...)
	return append(d.AppendJSON(dst), '}')
}

func (s *socket) gap(dst []byte, topic string, gap protocol.Gap) []byte {
	return s.reply(dst, func(dst []byte) []byte {
		return fmt.Appendf(dst, `{"type":"gap","topic":"%s","from":%d,"to":%d}`, topic, gap.From, gap.To)
	})
}

// heartbeat is a ping, which keeps proxies from dropping a quiet socket.
func (*socket) heartbeat(uint64) []byte { return appendHeader(nil, websocket.PingMessage, 0) }

func (*socket) goodbye(why Ending) []byte {
	if why == gone {
		return nil
	}
	reason := websocket.FormatCloseMessage(why.Code, why.Text)
	return append(appendHeader(nil, websocket.CloseMessage, len(reason)), reason...)
}

func (s *socket) offer(frames []byte) int {
	if s.direct == nil {
		return 0
	}
	s.deadline.renew()
	return writeNow(s.direct, frames)
}

func (s *socket) write(frames []byte) error {
	s.deadline.renew()
	_, err := s.raw.Write(frames)
	return err
}

func (s *socket) hurry() {
	if s.deadline.shorten() {
		_ = s.raw.SetReadDeadline(time.Now().Add(lingerTime))
	}
}
