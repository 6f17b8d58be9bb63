package stream

import (
	"bufio"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// gorilla keeps its read buffer for as long as the socket lasts, so that one is small. A sender that fills it gets a
// large one, borrowed for as long as it keeps that full too.
const (
	ownBuffer      = 1 << 10
	borrowedBuffer = 32 << 10
)

var readBuffers = sync.Pool{New: func() any { return new([borrowedBuffer]byte) }}

// inflow is the connection that gorilla reads from.
type inflow struct {
	net.Conn
	pause func()  // called before a read that may block; set after the handshake
	fault *Ending // how the client broke the protocol

	borrowed *[borrowedBuffer]byte
	unread   []byte
	busy     bool // the last read filled its buffer
}

func (in *inflow) Read(p []byte) (n int, err error) {
	if len(in.unread) == 0 {
		in.pause()
		if !in.busy || len(p) >= borrowedBuffer {
			n, err = in.Conn.Read(p)
			in.busy = n == len(p)
			return n, err
		}
		in.borrowed = readBuffers.Get().(*[borrowedBuffer]byte)
		n, err = in.Conn.Read(in.borrowed[:])
		in.unread, in.busy = in.borrowed[:n], n == borrowedBuffer
	}
	n = copy(p, in.unread)
	if in.unread = in.unread[n:]; len(in.unread) > 0 {
		return n, nil // an error that came with the bytes will come again after them
	}
	readBuffers.Put(in.borrowed)
	in.borrowed, in.unread = nil, nil
	return n, err
}

// Write keeps back the one thing that gorilla writes after the handshake: its close frame for a protocol error, which
// would overtake the replies that are owed, or land in the middle of one.
func (in *inflow) Write(frame []byte) (int, error) {
	if in.pause == nil {
		return in.Conn.Write(frame)
	}
	const headerAndCode = 4
	in.fault = &Ending{websocket.CloseProtocolError, string(frame[headerAndCode:])}
	return len(frame), nil
}

// SetWriteDeadline leaves the deadline to the connection's own writes, after the handshake.
func (in *inflow) SetWriteDeadline(t time.Time) error {
	if in.pause == nil {
		return in.Conn.SetWriteDeadline(t)
	}
	return nil
}

// hijacker puts an inflow between the connection and the upgrader.
type hijacker struct {
	http.ResponseWriter
	inflow *inflow
}

func (h hijacker) Hijack() (_ net.Conn, buffers *bufio.ReadWriter, err error) {
	h.inflow.Conn, buffers, err = http.NewResponseController(h.ResponseWriter).Hijack()
	return h.inflow, buffers, err
}
