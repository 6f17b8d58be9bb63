package load

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// BufferSize is the size of every driver's read buffer.
const BufferSize = 64 << 10

const dialTime = 30 * time.Second

// link is a connection that can hold its writes back, and that says when it is about to read.
type link struct {
	net.Conn
	drained func()
	corked  bool
	held    []byte
}

func dial(ctx context.Context, address string, secure bool, drained func()) (_ *link, err error) {
	l, dialer := &link{drained: drained}, &net.Dialer{Timeout: dialTime}
	if secure {
		l.Conn, err = (&tls.Dialer{NetDialer: dialer}).DialContext(ctx, "tcp", address)
	} else {
		l.Conn, err = dialer.DialContext(ctx, "tcp", address)
	}
	return l, err
}

func (l *link) Read(p []byte) (int, error) {
	if l.drained != nil {
		l.drained()
	}
	return l.Conn.Read(p)
}

func (l *link) Write(p []byte) (int, error) {
	if !l.corked {
		return l.Conn.Write(p)
	}
	l.held = append(l.held, p...)
	return len(p), nil
}

// SetWriteDeadline does nothing: gorilla would call it for every frame.
func (*link) SetWriteDeadline(time.Time) error { return nil }

func (l *link) Flush() error {
	_, err := l.Conn.Write(l.held)
	l.held = l.held[:0]
	return err
}

// Socket is a WebSocket whose queued messages share one write. One goroutine may read, and any may write.
type Socket struct {
	ws      *websocket.Conn
	link    *link
	writing sync.Mutex
	message bytes.Buffer
	frames  io.Reader
}

// DialSocket connects to an http or https URL. Until Ready is called, reads have a deadline.
func DialSocket(ctx context.Context, url string, header http.Header, drained func()) (_ *Socket, err error) {
	s := new(Socket)
	connect := func(ctx context.Context, _, address string) (_ net.Conn, err error) {
		s.link, err = dial(ctx, address, strings.HasPrefix(url, "https"), drained)
		return s.link, err
	}
	dialer := websocket.Dialer{
		NetDialContext: connect, NetDialTLSContext: connect, HandshakeTimeout: dialTime, ReadBufferSize: BufferSize, WriteBufferSize: BufferSize,
	}
	var response *http.Response
	if s.ws, response, err = dialer.DialContext(ctx, "ws"+strings.TrimPrefix(url, "http"), header); errors.Is(err, websocket.ErrBadHandshake) {
		body, _ := io.ReadAll(response.Body)
		err = Refusal(fmt.Sprintf("%s %s", response.Status, body))
	}
	if err != nil {
		return nil, err
	}
	s.link.corked = true
	s.ws.SetPingHandler(func(data string) error { return s.Send(websocket.PongMessage, []byte(data)) })
	s.ws.SetCloseHandler(func(int, string) error { return nil })
	return s, s.ws.SetReadDeadline(time.Now().Add(dialTime))
}

// Ready ends the opening exchange, and closes the socket if that failed. From here on a run watches for silence.
func (s *Socket) Ready(failure error) error {
	if failure != nil {
		_ = s.Close()
		return failure
	}
	return s.ws.SetReadDeadline(time.Time{})
}

// Queue adds a text or binary message to the next write.
func (s *Socket) Queue(kind int, message []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.ws.WriteMessage(kind, message) // to memory; Flush meets the network
}

// Flush writes what is queued.
func (s *Socket) Flush() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.link.Flush()
}

// Send is Queue and Flush.
func (s *Socket) Send(kind int, message []byte) error {
	s.Queue(kind, message)
	return s.Flush()
}

// Next returns a message, which is good until the next call.
func (s *Socket) Next() ([]byte, error) {
	_, frames, err := s.ws.NextReader()
	if s.message.Reset(); err == nil {
		_, err = s.message.ReadFrom(frames)
	}
	return s.message.Bytes(), err
}

// Read joins the messages into one stream, for a protocol that ignores their bounds.
func (s *Socket) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if s.frames == nil {
			_, s.frames, err = s.ws.NextReader()
		} else if n, err = s.frames.Read(p); errors.Is(err, io.EOF) {
			s.frames, err = nil, nil
		}
	}
	return n, err
}

// Close drops the connection.
func (s *Socket) Close() error { return s.ws.Close() }
