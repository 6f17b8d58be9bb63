package api_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/gorilla/websocket"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

var (
	firehose = protocol.Topic{Kind: protocol.Firehose}
	errDisk  = errors.New("the disk failed")
	errTorn  = errors.New("the disk failed with the writes on it")
)

func pulseOp(kind string) string {
	return fmt.Sprintf(`{"op":"pulse","beacon":"alice","pulse":{"to":"beacon:bob","kind":%q,"idempotency_key":%[1]q}}`, kind)
}

func post(t *testing.T, c *client.Client, pulse client.Pulse) <-chan error {
	result := make(chan error, 1)
	go func() { result <- c.Do(t.Context(), http.MethodPost, "/v1/beacons/alice/pulse", pulse, nil) }()
	return result
}

func kinds(t *testing.T, c *client.Client, topic protocol.Topic) (kinds string) {
	for _, p := range must(c.Poll(t.Context(), topic, new(uint64), 100)).Pulses {
		kinds += p.Kind + " "
	}
	return kinds
}

// A kill cannot show this, since the kernel keeps what was written. So the sync is held and then failed: anything that
// had left early would be ahead of the refusal, or of the next pulse, on its connection.
func TestNothingLeavesBeforeItsSyncReturns(t *testing.T) {
	n := start(t)
	alice, bob := n.acquire("alice", nil), n.acquire("bob", nil)
	inbox := protocol.Topic{Kind: protocol.Inbox, Name: "bob"}
	listener := n.dial(bob).send(`{"op":"subscribe","beacon":"bob","inbox":true}`)
	listener.next()
	events := make(chan string, 16)
	go func() {
		_ = bob.Stream(t.Context(), inbox, nil, func(e *client.Event) error {
			if events <- e.Name; e.Name == "pulse" {
				events <- must(e.Pulse()).Kind
			}
			return nil
		})
	}()
	<-events

	n.holding.Store(true)
	sender := n.dial(alice).send(pulseOp("unsynced"))
	sync := <-n.held
	if got := kinds(t, bob, inbox) + kinds(t, bob, firehose); got != "" {
		t.Errorf("a page shows %s before its sync", got)
	}
	if got := listener.send(`{"op":"ping"}`).next(); got.Type != "pong" {
		t.Errorf("the subscriber got %s before the sync", got.Type)
	}
	sync <- errDisk
	if got := sender.next(); got.Receipt != nil || got.Error == nil || got.Error.Code != protocol.Unavailable {
		t.Fatalf("the sender got %+v", got)
	}

	n.ready()
	n.holding.Store(true)
	overHTTP := post(t, alice, client.Pulse{To: "beacon:bob", Kind: "unsynced too"})
	<-n.held <- errDisk
	if err := <-overHTTP; protocol.CodeOf(err) != protocol.Unavailable {
		t.Fatalf("over HTTP the sender got %v", err)
	}

	n.ready()
	n.holding.Store(true)
	sender = n.dial(alice).send(pulseOp("synced"))
	<-n.held <- nil
	if sender.next().Receipt == nil {
		t.Error("no receipt came after the sync")
	}
	<-events
	if live, streamed, paged := listener.next().Pulse.Kind, <-events, kinds(t, bob, inbox); live != "synced" || streamed != "synced" || paged != "synced " {
		t.Errorf("first by WebSocket %q, by SSE %q; the page has %q", live, streamed, paged)
	}
}

func TestNoPulseOvertakesALostOneOnItsSocket(t *testing.T) {
	n := start(t)
	alice, bob := n.acquire("alice", nil), n.acquire("bob", nil)
	n.holding.Store(true)
	sender := n.dial(alice).send(pulseOp("first"))
	sync := <-n.held
	sender.send(pulseOp("second"))
	sync <- errDisk
	sender.next()
	n.ready()
	_ = sender.WriteMessage(websocket.TextMessage, []byte(pulseOp("third")))
	if _, _, err := sender.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseTryAgainLater) {
		t.Fatalf("the socket went on: %v", err)
	}
	again := n.dial(alice).send(pulseOp("first")).send(pulseOp("second"))
	if first, second := again.next(), again.next(); first.Duplicate || second.Duplicate {
		t.Error("the key of a pulse that was lost is remembered")
	}
	if got := kinds(t, bob, firehose); got != "first second " {
		t.Errorf("stored: %s", got)
	}
}

func TestMemoryDoesNotStayAheadOfTheDisk(t *testing.T) {
	n := start(t)
	window := map[string]any{"inbound": []any{map[string]any{"op": "window", "size": 2, "aggregate": []string{"count"}}}}
	alice, bob := n.acquire("alice", nil), n.acquire("bob", client.Declaration{"processors": window})
	reading := client.Pulse{To: "beacon:bob", Kind: "reading"}
	n.holding.Store(true)
	lost := post(t, alice, reading)
	<-n.held <- errDisk
	if err := <-lost; err == nil {
		t.Fatal("the reading was acknowledged")
	}
	for i, want := range []int{0, 1} {
		if ack := must(alice.Send(t.Context(), "alice", reading)); ack.Delivered != want {
			t.Fatalf("reading %d was delivered %d times: the window counted one that was lost", i, ack.Delivered)
		}
	}

	n.holding.Store(true)
	go func() { <-n.held <- errDisk }()
	if _, err := bob.Reshape(t.Context(), "bob", client.Declaration{"purpose": "lost"}, ""); protocol.CodeOf(err) != protocol.Unavailable {
		t.Fatalf("the reshape got %v", err)
	}
	n.ready()
	if r := must(bob.Reshape(t.Context(), "bob", client.Declaration{"purpose": "kept"}, "")); r.Revision.Rev != 1 {
		t.Errorf("the next revision is %d", r.Revision.Rev)
	}
}

func TestAFullNodeShedsHTTPAndRecovers(t *testing.T) {
	n := start(t, "inflight_requests=1")
	alice := n.acquire("alice", nil)
	n.holding.Store(true)
	admitted := post(t, alice, client.Pulse{Kind: "admitted"})
	sync := <-n.held
	refusal, _ := errors.AsType[*protocol.Error](<-post(t, alice, client.Pulse{Kind: "shed"}))
	if refusal == nil || refusal.Code != protocol.Unavailable || refusal.Detail.RetryAfter == 0 {
		t.Errorf("the second request got %v", refusal)
	}
	sync <- nil
	if err := errors.Join(<-admitted, <-post(t, alice, client.Pulse{Kind: "later"})); err != nil {
		t.Fatal(err)
	}
	if got := kinds(t, alice, firehose); got != "admitted later " {
		t.Errorf("stored: %s", got)
	}
}

// The retry's look-up misses, since the first is not yet on disk; the beacon's own memory must catch it.
func TestARetryWaitsForTheFirstInFlight(t *testing.T) {
	n := start(t)
	alice, _ := n.acquire("alice", nil), n.acquire("bob", nil)
	n.holding.Store(true)
	sender := n.dial(alice).send(pulseOp("once"))
	sync := <-n.held
	sender.send(pulseOp("once"))
	retry := n.dial(alice).send(pulseOp("once"))
	must(alice.Me(t.Context()))
	sync <- nil
	first := sender.next()
	for _, again := range []reply{sender.next(), retry.next()} {
		if !again.Duplicate || again.Receipt.Sig != first.Receipt.Sig {
			t.Errorf("a retry got %+v", again)
		}
	}
}
