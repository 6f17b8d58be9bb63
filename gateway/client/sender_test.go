package client_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"beacon/gateway/client"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The test plays the node, since a real one pings only after 20 seconds.
func TestAnIdleSenderAnswersPingsAndClosesAndSaysGoodbye(t *testing.T) {
	sockets := make(chan *websocket.Conn, 2)
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !websocket.IsWebSocketUpgrade(r) {
			_, _ = w.Write([]byte(`{}`))
		} else if ws, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			_ = ws.SetReadDeadline(time.Now().Add(10 * time.Second))
			sockets <- ws
		}
	}))
	defer node.Close()
	wantClose := func(ws *websocket.Conn, code int) {
		t.Helper()
		defer ws.Close()
		if _, text, err := ws.ReadMessage(); !websocket.IsCloseError(err, code) {
			t.Fatalf("want close code %d, got %s, %v", code, text, err)
		}
	}
	c, err := client.New(node.URL)
	must(t, err)
	sender, err := c.NewSender(t.Context(), "alice", 4)
	must(t, err)

	first, pong := <-sockets, ""
	first.SetPongHandler(func(data string) error {
		pong = data
		return first.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseGoingAway, ""))
	})
	must(t, first.WriteMessage(websocket.PingMessage, []byte("there?")))
	if wantClose(first, websocket.CloseGoingAway); pong != "there?" {
		t.Errorf("the pong had %q", pong)
	}

	outcome, closed := errors.New("the pulse was not answered"), make(chan error)
	must(t, sender.Send(client.Pulse{Kind: "a"}, func(_ client.Reply, err error) { outcome = err }))
	go func() { closed <- sender.Close() }()
	second := <-sockets
	_, _, err = second.ReadMessage()
	must(t, errors.Join(err, second.WriteMessage(websocket.TextMessage, []byte(`{"type":"ack"}`))))
	wantClose(second, websocket.CloseNormalClosure)
	must(t, <-closed)
	must(t, outcome)
}

func TestASenderThatOwesNothingClosesWithoutItsCluster(t *testing.T) {
	sockets := make(chan *websocket.Conn, 1)
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !websocket.IsWebSocketUpgrade(r) {
			_, _ = w.Write([]byte(`{"server_key":{"public_key":"k"}}`))
		} else if ws, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			sockets <- ws
		}
	}))
	c, err := client.New(node.URL + "," + node.URL)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.Waiting = func(error, time.Duration) { cancel() } // it would go on for a minute
	sender, err := c.NewSender(ctx, "alice", 4)
	must(t, err)
	ws := <-sockets
	defer ws.Close()
	node.Close()
	_, _, _ = ws.ReadMessage() // until the sender has found the node silent, and hung up
	must(t, sender.Close())
}
