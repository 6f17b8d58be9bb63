package wire

import (
	"encoding/binary"
	"io"
	"net"
	"testing"
	"time"

	"beacon/tests/node"
)

// The first byte of a frame (RFC 6455, section 5.2) is an opcode, with Final unless the message goes on.
const (
	Continuation, Text, Binary = 0x0, 0x1, 0x2
	Close, Ping, Pong          = 0x8, 0x9, 0xa
	Final                      = 0x80
)

// Frame is a client's frame, with a mask of zeros.
func Frame(first byte, payload string) string {
	head := []byte{first, 0x80 | byte(len(payload))}
	if len(payload) >= 126 {
		head = binary.BigEndian.AppendUint16([]byte{first, 0x80 | 126}, uint16(len(payload)))
	}
	return string(head) + "\x00\x00\x00\x00" + payload
}

// Frames is a socket with no library in the way: it answers nothing, and can send what a library would not.
type Frames struct {
	t    testing.TB
	conn net.Conn
}

// Frames takes the socket over. No message may be on its way.
func (s *Socket) Frames() *Frames {
	_ = s.conn.NetConn().SetDeadline(time.Now().Add(node.Patience))
	return &Frames{s.t, s.conn.NetConn()}
}

// Send writes bytes.
func (f *Frames) Send(frames string) *Frames {
	f.t.Helper()
	if _, err := io.WriteString(f.conn, frames); err != nil {
		f.t.Fatal(err)
	}
	return f
}

// Next returns the payload of the next frame, which must be whole and have an opcode. Heartbeats are passed over.
func (f *Frames) Next(opcode byte) string {
	f.t.Helper()
	head := f.read(2)
	length := int(head[1])
	if length == 126 {
		length = int(binary.BigEndian.Uint16(f.read(2)))
	}
	payload := f.read(length)
	if head[0] == Final|Ping {
		return f.Next(opcode)
	}
	if head[0] != Final|opcode {
		f.t.Fatalf("want opcode %#x, got %#x with %.200q", opcode, head[0], payload)
	}
	return string(payload)
}

func (f *Frames) read(bytes int) []byte {
	f.t.Helper()
	got := make([]byte, bytes)
	if _, err := io.ReadFull(f.conn, got); err != nil {
		f.t.Fatalf("want a frame, got %v", err)
	}
	return got
}

// Closes wants a close frame with a code, or with none for 0, and then an orderly end to the connection.
func (f *Frames) Closes(code int) {
	f.t.Helper()
	reason := f.Next(Close)
	Equal(f.t, "the close code", int(binary.BigEndian.Uint16([]byte(reason+"\x00\x00"))), code)
	if rest, err := io.ReadAll(f.conn); err != nil || len(rest) > 0 {
		f.t.Errorf("after the close frame came %.200q, %v", rest, err)
	}
}
