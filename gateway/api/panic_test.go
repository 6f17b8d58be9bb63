package api_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gorilla/websocket"

	"beacon/actors/beacon"
	"beacon/actors/claim"
	"beacon/actors/core"
	"beacon/actors/entity"
	"beacon/actors/feed"
	"beacon/actors/proposal"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/gateway/client"
	"beacon/gateway/intake"
	"beacon/gateway/stream"
	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// The panics here come from messages that no caller can cause.

func TestAPanicInAnActorWithStateEndsTheEpochAndTheNodeGoesOn(t *testing.T) {
	n := start(t)
	alice, _ := n.acquire("alice", nil), n.acquire("bob", pairs)
	unsortable := new(round.Change)
	unsortable.Batch.Records = make([]*pulselog.Record, 2)
	for kind, broken := range map[string]*round.Change{
		"entity":   new(round.Change).Then(wave.Entity(must(alice.Me(t.Context())).Entity.ID), (*entity.Login)(nil)),
		"beacon":   new(round.Change).Then(wave.Beacon("bob"), (*beacon.Reshape)(nil)),
		"claim":    new(round.Change).Then(system.Name{Kind: claim.Kind, Key: "name"}, "not a step"),
		"proposal": new(round.Change).Then(system.Name{Kind: proposal.Kind, Key: "id"}, (*proposal.Create)(nil)),
		"rounds":   unsortable,
	} {
		reading := client.Pulse{To: "channel:lobby", Kind: "reading"}
		must(alice.Send(t.Context(), "alice", reading))
		if err := n.Change(t.Context(), broken, 0, core.Ordinary); protocol.CodeOf(err) != protocol.Unavailable {
			t.Fatalf("%s: the caller got %v", kind, err)
		}
		if n.ready(); must(alice.Send(t.Context(), "alice", reading)).Delivered != 1 {
			t.Errorf("%s: the window lost its first reading", kind)
		}
		n.check()
	}
}

// No step makes a channel panic, but an undo runs in its actor. This one waits until a wave is queued behind it.
func TestAPanicInAChannelRefusesTheWaveThatWaitsForIt(t *testing.T) {
	n := start(t)
	alice, _ := n.acquire("alice", nil), n.acquire("bob", pairs)
	queued := make(chan struct{})
	refused := new(round.Change).Then(wave.Channel("lobby"), nil).Then(wave.Beacon("bob"), &beacon.Create{})
	refused.OnRefusal(func() {
		<-queued
		panic("broken")
	})
	if n.Change(t.Context(), refused, 0, core.Ordinary) == nil {
		t.Fatal("a beacon was made twice")
	}
	reading := client.Pulse{To: "channel:lobby", Kind: "reading"}
	lost := post(t, alice, reading)
	n.until("the wave to queue", func(_, waiting, pending int) bool { return waiting > 0 && pending > 0 })
	close(queued)
	if err := <-lost; protocol.CodeOf(err) != protocol.Unavailable {
		t.Fatalf("the caller got %v", err)
	}
	if must(alice.Send(t.Context(), "alice", reading)).Delivered != 0 || n.check().Pulses != 1 {
		t.Error("the refused reading was kept")
	}
}

// A supervisor that gave up after some restarts would leave every later reader in silence.
func TestAPanicInTheFeedSendsItsReadersBackToTheirCursors(t *testing.T) {
	n := start(t)
	alice := n.acquire("alice", nil)
	for range 12 {
		reader := n.dial(alice).send(`{"op":"subscribe","firehose":true}`)
		reader.next()
		must(alice.Send(t.Context(), "alice", client.Pulse{Kind: "live"}))
		if got := reader.next(); got.Type != "pulse" {
			t.Fatalf("the reader got %+v", got)
		}
		n.Actors.Root.Send(n.Feed, feed.Detach{})
		if _, _, err := reader.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseTryAgainLater) {
			t.Fatalf("the reader got %v", err)
		}
	}
}

func TestAPanicInAConnectionEndsOnlyThatOne(t *testing.T) {
	n := start(t)
	streams := stream.Start(n.Core, intake.New(1))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		streams.ServeEvents(w, r, func(conn *stream.Conn) {
			if r.URL.Path == "/broken" {
				conn.Next(0).Reply(func([]byte) []byte { panic("broken") })
				return
			}
			conn.Next(0).End(func(dst []byte) []byte { return append(dst, `"whole"`...) }, stream.Stopping)
		})
	}))
	defer server.Close()
	c := must(client.New(server.URL))
	for path, want := range map[string]string{"/broken": "", "/before": "whole", "/after": "whole"} {
		var got string
		if err := c.Do(t.Context(), http.MethodGet, path, nil, &got); got != want {
			t.Errorf("%s gave %q, %v", path, got, err)
		}
	}
	if open, _ := streams.Census(); open != 0 {
		t.Errorf("%d connections are still counted", open)
	}
}
