package wire

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"beacon/tests/node"
)

// Socket is an open /v1/ws. One goroutine may write to it while another reads.
type Socket struct {
	t          testing.TB
	conn       *websocket.Conn
	deliveries []Value // those that came while Reply was waiting
}

// OpenSocket asks for a WebSocket, with the client's headers. If the node refuses, the socket is nil.
func (c *Client) OpenSocket() (*Socket, Reply) {
	c.T.Helper()
	dialer := websocket.Dialer{HandshakeTimeout: node.Patience}
	conn, response, err := dialer.Dial("ws"+strings.TrimPrefix(c.URL, "http")+"/v1/ws", c.header)
	if response == nil {
		c.T.Fatal(err)
	}
	reply, _ := c.read(response)
	if err != nil {
		return nil, reply
	}
	s := &Socket{t: c.T, conn: conn}
	c.T.Cleanup(s.Close)
	return s, reply
}

// Socket opens a WebSocket, with the client's headers.
func (c *Client) Socket() *Socket {
	c.T.Helper()
	s, reply := c.OpenSocket()
	if s == nil {
		c.T.Fatalf("no WebSocket: %d %.1000s", reply.Status, reply.Body)
	}
	return s
}

// Socket opens a WebSocket and authenticates as the protocol does, by a message.
func (b *Beacon) Socket() *Socket {
	b.T.Helper()
	s := b.Anonymous().Socket()
	s.Ask(Object{"op": "auth", "api_key": b.APIKey}).Want("type", "auth")
	return s
}

// Close drops the connection.
func (s *Socket) Close() { _ = s.conn.Close() }

// Write sends a message to a node that may have gone.
func (s *Socket) Write(message any) error {
	_ = s.conn.SetWriteDeadline(time.Now().Add(node.Patience))
	return s.conn.WriteMessage(websocket.TextMessage, encode(message))
}

// Read returns the next message of any type, or the error that ended the socket.
func (s *Socket) Read() (Value, error) {
	s.t.Helper()
	_ = s.conn.SetReadDeadline(time.Now().Add(node.Patience))
	_, text, err := s.conn.ReadMessage()
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		s.t.Fatal("the socket is silent")
	}
	if err != nil {
		return Value{}, err
	}
	return Parse(s.t, string(text)), nil
}

// Send sends a message, and does not wait for its reply.
func (s *Socket) Send(message any) {
	s.t.Helper()
	if err := s.Write(message); err != nil {
		s.t.Fatal(err)
	}
}

// Reply returns the next message that is not a delivery. Deliveries are kept for Delivery.
func (s *Socket) Reply() Value {
	s.t.Helper()
	for {
		message, err := s.Read()
		if err != nil {
			s.t.Fatalf("want a reply, got %v", err)
		}
		if !message.Is("type", "pulse") {
			return message
		}
		s.deliveries = append(s.deliveries, message)
	}
}

// Ask is Send and then Reply.
func (s *Socket) Ask(message any) Value {
	s.t.Helper()
	s.Send(message)
	return s.Reply()
}

// Delivery returns the next delivery, with its topic and pulse.
func (s *Socket) Delivery() Value {
	s.t.Helper()
	if len(s.deliveries) > 0 {
		message := s.deliveries[0]
		s.deliveries = s.deliveries[1:]
		return message
	}
	message, err := s.Read()
	if err != nil || !message.Is("type", "pulse") {
		s.t.Fatalf("want a delivery, got %.1000s, %v", message, err)
	}
	return message
}

// Pulse returns the pulse of the next delivery.
func (s *Socket) Pulse() Value {
	s.t.Helper()
	return s.Delivery().Get("pulse")
}

// Rest waits for the node to close the socket. It returns the messages until then, and the close code, which is 1006
// if the node sent none.
func (s *Socket) Rest() (messages []Value, code int) {
	s.t.Helper()
	for messages = s.deliveries; ; {
		message, err := s.Read()
		if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
			return messages, closed.Code
		} else if err != nil {
			return messages, websocket.CloseAbnormalClosure
		}
		messages = append(messages, message)
	}
}
