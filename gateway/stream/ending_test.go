package stream_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"beacon/actors/core"
	community "beacon/actors/hive"
	"beacon/gateway/api"
	"beacon/gateway/edge"
	"beacon/gateway/hive"
	"beacon/gateway/intake"
	"beacon/gateway/stream"
	"beacon/persistence/store"
	"beacon/runtime/metrics"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve runs a node in this process, and returns its address.
func serve(t *testing.T, listener func(*edge.Edge) http.Handler) (*edge.Edge, string) {
	db := must(store.Open(t.TempDir()))
	e := edge.New(core.New(core.Config{
		Store: db, Storage: db, Limits: must(protocol.NewLimits(protocol.Swarm)),
		Notary: signing.NewNotary("localhost", signing.NewKey(), ""), Metrics: must(metrics.New()),
		DiskFree: func() (int64, error) { return 1 << 40, nil },
	}), edge.Config{})
	server := httptest.NewServer(listener(e))
	must(0, e.Start())
	t.Cleanup(func() {
		e.Shutdown(context.Background())
		server.Close()
		must(0, e.Close())
		_ = db.Close()
	})
	return e, "ws" + strings.TrimPrefix(server.URL, "http")
}

type socket struct {
	*websocket.Conn
	t *testing.T
}

func dial(t *testing.T, url string) socket {
	ws, _, err := websocket.DefaultDialer.Dial(url, nil)
	_ = must(ws, err).SetReadDeadline(time.Now().Add(time.Minute / 2))
	t.Cleanup(func() { _ = ws.Close() })
	return socket{ws, t}
}

// ask wants a part of the reply.
func (s socket) ask(message, want string) {
	s.t.Helper()
	must(0, s.WriteMessage(websocket.TextMessage, []byte(message)))
	if _, reply, err := s.ReadMessage(); !strings.Contains(string(reply), want) {
		s.t.Fatalf("%.100s got %s, %v", message, reply, err)
	}
}

func (s socket) wantClose(code int, mentioning string) {
	s.t.Helper()
	if _, text, err := s.ReadMessage(); !websocket.IsCloseError(err, code) || !strings.Contains(err.Error(), mentioning) {
		s.t.Fatalf("want close code %d and %q, got %s, %v", code, mentioning, text, err)
	}
}

// passAMinute waits until a socket has been given a minute, and ends that.
func passAMinute(t *testing.T) {
	t.Helper()
	if stream.Pass(time.Minute-1) > 0 {
		t.Error("a socket had less than a minute")
	}
	for tick, deadline := time.Tick(time.Millisecond), time.Now().Add(time.Minute/2); stream.Pass(time.Minute) == 0; <-tick {
		if time.Now().After(deadline) {
			t.Fatal("no socket was given a minute")
		}
	}
}

func TestAHiveSocketHasAMinuteToProveAKey(t *testing.T) {
	_, url := serve(t, func(e *edge.Edge) http.Handler {
		e.Define(community.Kind)
		return hive.New(e, hive.Config{Open: true})
	})
	member, stranger := dial(t, url), dial(t, url)
	var challenge []string
	must(0, stranger.ReadJSON(&challenge))
	must(0, member.ReadJSON(&challenge))
	member.ask(`["AUTH",`+string(nostr.NewKey().Answer(time.Now(), url, challenge[1]).AppendJSON(nil))+`]`, "true")
	stranger.ask(`["REQ","a",{}]`, "auth-required")
	passAMinute(t)
	stranger.wantClose(websocket.ClosePolicyViolation, "key")
	member.ask(`["REQ","a",{"limit":0}]`, "EOSE")
}

func TestASocketWithNoKeyAndNoSubscriptionMayBeSilentForAMinute(t *testing.T) {
	_, url := serve(t, func(e *edge.Edge) http.Handler {
		gateway := api.New(e, api.Config{Profile: protocol.Swarm})
		t.Cleanup(gateway.Close)
		return gateway
	})
	reader := dial(t, url+"/v1/ws")
	reader.ask(`{"op":"subscribe","firehose":true}`, "subscribed")
	reader.ask(`{"op":"ping"}`, "pong")
	silent := dial(t, url+"/v1/ws")
	passAMinute(t)
	silent.wantClose(websocket.ClosePolicyViolation, "silent")
	reader.ask(`{"op":"unsubscribe","topic":"firehose"}`, "unsubscribed")
	passAMinute(t)
	reader.wantClose(websocket.ClosePolicyViolation, "silent")
}

// mute is a protocol that answers nothing.
type mute struct{ closed atomic.Bool }

func (*mute) Handle(slot *stream.Slot, _ []byte) { slot.Reply(nil) }
func (*mute) Pause()                             {}
func (*mute) Oversized() stream.Encoder          { return nil }
func (m *mute) Closed()                          { m.closed.Store(true) }

func (m *mute) listener(e *edge.Edge) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		must(0, e.Streams.ServeSocket(w, r, func(conn *stream.Conn) stream.Session {
			conn.Next(0).Reply(func(dst []byte) []byte { return append(dst, "{}"...) })
			return m
		}))
	})
}

func TestALargeMessageHasAMinuteToArrive(t *testing.T) {
	_, url := serve(t, new(mute).listener)
	s := dial(t, url)
	must(0, s.ReadJSON(new(struct{})))
	unfinished := must(s.NextWriter(websocket.TextMessage))
	must(unfinished.Write(make([]byte, 2*intake.Small)))
	passAMinute(t)
	s.wantClose(websocket.ClosePolicyViolation, "arrive")
}

// The process exits soon after Stop, which would reset a socket that was still open.
func TestStopWaitsForASocketThatDoesNotAnswerItsClose(t *testing.T) {
	session := new(mute)
	e, url := serve(t, session.listener)
	s := dial(t, url)
	must(0, s.ReadJSON(new(struct{})))
	if e.Streams.Stop(t.Context()); !session.closed.Load() {
		t.Error("the socket is still open")
	}
	s.wantClose(websocket.CloseGoingAway, "stopping")
}
