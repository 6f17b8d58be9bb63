package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// Dial opens a WebSocket, authenticated if the client has an API key. It stays with the node that it reached.
func (c *Client) Dial(ctx context.Context) (*websocket.Conn, error) {
	ws, err := c.connect(ctx)
	return ws.Conn, err
}

func (c *Client) connect(ctx context.Context) (ws socket, err error) {
	err = c.persist(ctx, IsAway, func() error { return ws.dial(ctx, c) })
	return ws, err
}

// socket is a WebSocket, and where it leads.
type socket struct {
	*websocket.Conn
	at *address
}

func (s *socket) dial(ctx context.Context, c *Client) error {
	return c.authorized(ctx, func(a *address, key string) error {
		ctx, unwatch := c.watch(ctx, a)
		defer unwatch()
		header := http.Header{}
		if key != "" {
			header.Set("Authorization", "Bearer "+key)
		}
		keep := func() bool { return true }
		dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, HandshakeTimeout: 30 * time.Second, ReadBufferSize: 32 << 10}
		dialer.NetDialContext = func(dialing context.Context, network, host string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(dialing, network, host)
			if err == nil { // the library's handshake heeds a context's deadline, and not its end
				keep = context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		}
		ws, response, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(a.String(), "http")+"/v1/ws", header)
		keep()
		if errors.Is(err, websocket.ErrBadHandshake) {
			return refusal(a, response)
		}
		if err != nil {
			return unreachable(a, err)
		}
		s.Conn, s.at = ws, a
		return nil
	})
}

// replyTime is how long a node may take over a reply. It pings an idle socket three times in that.
const replyTime = time.Minute

// read replaces message with the next one. If there is none it closes the socket.
func (s *socket) read(message *bytes.Buffer) error {
	_ = s.SetReadDeadline(time.Now().Add(replyTime))
	_, frames, err := s.NextReader()
	if message.Reset(); err == nil {
		_, err = message.ReadFrom(frames)
	}
	if err != nil {
		_ = s.Close()
		return s.dropped(err)
	}
	return nil
}

// sayGoodbye ends a socket on which nothing is owed, so there is no need to wait for the node's own close frame.
func sayGoodbye(ws *websocket.Conn) {
	_ = ws.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), time.Now().Add(time.Second))
	_ = ws.Close()
}

func (s *socket) dropped(cause error) error {
	return awayError{error: fmt.Errorf("the socket to %s dropped: %w", s.at, cause)}
}
