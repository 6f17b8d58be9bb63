package stream

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/gorilla/websocket"

	"beacon/gateway/intake"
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
		w.Header().Set("Sec-WebSocket-Version", "13")
		return protocol.BadRequest.Errorf("this is a WebSocket endpoint: %v", err)
	}
	if err != nil {
		return nil // the socket is closed, and there is nobody to answer
	}
	s := &socket{ws: ws, in: in, raw: in.Conn, intake: g.intake, limit: g.core.Limits.Max(protocol.MessageBytes)}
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
	go func() {
		defer g.leave()
		s.serve(session)
	}()
	return nil
}

// socket reads through gorilla, and frames what it writes itself so that many frames share one write.
type socket struct {
	ws       *websocket.Conn
	in       *inflow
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
		s.conn.Keep()
		session.Closed()
		_ = s.raw.Close()
	}()
	// It reads on while the connection ends: closing with input unread would reset it, and lose the last replies.
	var err error
	for err == nil {
		err = s.read(session)
	}
	session.Pause()
	if errors.Is(err, websocket.ErrReadLimit) { // none is set, so the length has overflowed
		s.in.fault = &boundless
	}
	switch goodbye, said := errors.AsType[*websocket.CloseError](err); {
	case s.in.fault != nil:
		s.conn.finish(*s.in.fault)
		s.drain()
	case said && goodbye.Code != websocket.CloseAbnormalClosure:
		s.conn.finish(Ending{Code: goodbye.Code})
	default:
		s.conn.finish(gone)
	}
}

// drain reads on where gorilla will not, until the client hangs up or lingerTime has passed.
func (s *socket) drain() {
	if half, ok := s.raw.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
	_, _ = io.Copy(io.Discard, s.raw)
}

func (s *socket) read(session Session) error {
	kind, frames, err := s.ws.NextReader()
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
		slow = s.conn.endAfterGrace(dawdling) // it holds a share of the intake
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
			slot.text = kind == websocket.TextMessage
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
