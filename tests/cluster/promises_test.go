package cluster

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestWhatOneNodeAcknowledgesHoldsOnTheOthers(t *testing.T) {
	t.Parallel()
	leader, followers := start(t, "--limit", "streams_per_entity=2", "--limit", "changes_per_min=20")
	urls := []string{followers[0].URL, followers[1].URL, leader.URL}
	run := func(name string, test func(*testing.T, *wire.Client)) {
		t.Run(name, func(t *testing.T) { test(t, wire.Connect(t, urls[0])) })
	}

	run("a read sees the write before it, and a new key works at once", func(t *testing.T, c *wire.Client) {
		for i := range 12 {
			writer, reader := urls[i%3], urls[(i+1+i/3%2)%3]
			b := c.At(writer).Acquire("alice", nil)
			sent := b.Via(reader).Pulse(object{"kind": "hello"}).OK()
			c.Attested(sent.Get("receipt"), "pulse-receipt").Want("pulse_id", sent.Str("pulse.id"))
			b.Get(b.Path("/emissions")).OK().Want("pulses", []any{sent.Get("pulse")})
		}
	})

	run("a replaced key and a ban", func(t *testing.T, c *wire.Client) {
		b := c.Acquire("bob", nil)
		repeat := object{"kind": "once", "idempotency_key": "k"}
		b.Pulse(repeat).OK()
		for i := range 9 {
			old := b.Via(urls[(i+1)%3])
			stream := old.Stream(old.Path("/inbox?stream=1"))
			b = b.Via(urls[i%3]).Login()
			old.Pulse(object{"kind": "late"}).Refused(http.StatusUnauthorized, "unauthorized")
			old.Pulse(repeat).Refused(http.StatusUnauthorized, "unauthorized")
			old.Get("/v1/me").Refused(http.StatusUnauthorized, "unauthorized")
			stream.Rest()
		}
		operate(t, followers[0], "trust", b.EntityID, "banned")
		for _, url := range urls {
			b.Via(url).Pulse(object{"kind": "late"}).Refused(http.StatusForbidden, "suspended")
		}
	})

	run("a retry through another node is delivered once", func(t *testing.T, c *wire.Client) {
		b := c.Acquire("carol", object{"processors": object{"outbound": []object{{"op": "set", "path": "payload.seen", "value": true}}}})
		pulse := b.Signed(object{"kind": "once", "payload": object{"n": 1}, "tags": []string{"a"}, "phase": 0.5, "idempotency_key": "k"})
		first := b.Pulse(pulse).OK().Want("pulse.payload", object{"n": 1, "seen": true})
		for _, url := range urls {
			b.Via(url).Pulse(pulse).OK().Want("duplicate", true, "pulse", first.Get("pulse"), "receipt", first.Get("receipt"))
			b.Via(url).Pulse(object{"kind": "other", "idempotency_key": "k"}).Refused(http.StatusConflict, "idempotency_conflict")
		}
		wire.Equal(t, "the emissions", b.Emissions(), []any{first.Get("pulse")})
	})

	run("challenges and stream tokens", func(t *testing.T, c *wire.Client) {
		b := c.Acquire("dave", nil)
		token := b.Post("/v1/stream-token", object{"beacon": b.Handle}).OK().Str("token")
		c.At(urls[1]).Get(b.Path("/inbox?token=" + token)).OK()
		login := c.AuthBody(b.Key)
		c.At(urls[1]).Post("/v1/auth", login).OK()
		for _, url := range urls {
			c.At(url).Post("/v1/auth", login).Refused(http.StatusBadRequest, "bad_challenge")
		}
	})

	run("an entity's limits", func(t *testing.T, c *wire.Client) {
		b := c.Acquire("erin", nil)
		first := b.Via(urls[0]).Socket()
		b.Via(urls[1]).Socket()
		third := b.Via(urls[2])
		_, refusal := third.OpenStream(b.Path("/inbox?stream=1"))
		refusal.Refused(http.StatusTooManyRequests, "rate_limited").Want("detail.limit", "streams_per_entity")
		first.Close()
		node.Eventually(t, "the closed stream's place", func() bool {
			stream, _ := third.OpenStream(b.Path("/inbox?stream=1"))
			return stream != nil
		})
		for i := range 20 {
			b.Via(urls[i%3]).Reshape(object{"purpose": wire.Name("to")}).OK()
		}
		b.Reshape(object{"purpose": "more"}).Refused(http.StatusTooManyRequests, "rate_limited")
	})

	run("the audit log has every node's requests, in one order", func(t *testing.T, c *wire.Client) {
		for _, url := range urls {
			c.At(url).Get("/v1/beacons/nobody").Expect(http.StatusNotFound)
		}
		node.Eventually(t, "three entries", func() bool {
			return strings.Count(admin(t, leader, "audit", "--outcome", "not_found").Stdout, "nobody") == 3
		})
	})
}

func TestFullBatchesOfLargePulsesCrossIntact(t *testing.T) {
	t.Parallel()
	leader, followers := start(t, "--limit", "body_bytes=8000000")
	b := wire.Connect(t, followers[0].URL).Acquire("alice", nil)
	var batch []object
	for i := range 100 {
		batch = append(batch, object{"kind": "large", "payload": strings.Repeat(string(rune('a'+i%26)), 48*1024-2)})
	}
	results := b.Batch(batch...).OK().List("results")
	for _, n := range append(followers, leader) {
		pulses := b.Via(n.URL).Emissions()
		if len(pulses) != len(batch) {
			t.Fatalf("%d pulses", len(pulses))
		}
		for i, pulse := range pulses {
			if pulse.Str("payload") != batch[i]["payload"] || pulse.Str("id") != results[i].Str("id") || results[i].Str("payload_hash") != wire.Hash(batch[i]["payload"]) {
				t.Fatalf("pulse %d differs", i)
			}
		}
	}
}

func TestWithoutAMajorityANodeRefusesAndClosesItsStreams(t *testing.T) {
	t.Parallel()
	leader, followers := start(t)
	b := wire.Connect(t, leader.URL).Acquire("alice", nil)
	kept := send(t, b, 1)
	socket, stream := b.Socket(), b.Stream("/v1/firehose?stream=1")
	followers[0].Kill()
	followers[1].Kill()

	refused := b.Pulse(object{"kind": "unsure", "idempotency_key": "k"})
	if refused.Refused(http.StatusServiceUnavailable, "unavailable"); refused.Has("receipt") {
		t.Error("there is a receipt")
	}
	b.Get("/v1/firehose").Refused(http.StatusServiceUnavailable, "unavailable")
	if _, code := socket.Rest(); code != 1013 {
		t.Errorf("the socket closed with %d", code)
	}
	if pulses, _ := stream.Rest(); len(pulses) > 0 {
		t.Errorf("the stream had %s", pulses)
	}
	wantSaid(t, b.Get("/readyz").Refused(http.StatusServiceUnavailable, "unavailable").Str("message"), "cut off")
	b.Get("/healthz").OK()
	operate(t, leader, "status").Want("cut_off", true, "ready", false)
	wantSaid(t, admin(t, leader, "cluster", "status").Stdout, "unreachable", "authority expires")

	followers[0].Restart()
	again := retried(t, b.Client, http.MethodPost, b.Path("/pulse"), object{"kind": "unsure", "idempotency_key": "k"}).OK()
	wire.Equal(t, "the pulses", firehose(t, b.Client, followers[0]), []any{kept, again.Get("pulse")})
}

func TestARollingRestartChangesTheLimitsAndFailsNoRetry(t *testing.T) {
	t.Parallel()
	leader, followers := start(t)
	b := wire.Connect(t, followers[0].URL).Acquire("alice", nil)
	tags := object{"kind": "tagged", "tags": []string{"a", "b"}}
	var sent []wire.Value
	for i, n := range append(followers, leader) {
		if n != leader { // its own flag does not count while another leads
			b.Via(followers[0].URL).Pulse(tags).OK()
		}
		if code := n.Signal(syscall.SIGTERM); code != 0 {
			t.Fatalf("a node stopped with %d", code)
		}
		if n == leader {
			wantSaid(t, n.Output(), "handed the leadership over")
		}
		sent = append(sent, send(t, b.Via(followers[(i+1)%2].URL), i))
		n.Restart("--limit", "tags=1")
		node.AwaitReady(t, n)
		b.HangUp()
	}
	for _, n := range append(followers, leader) {
		b.Via(n.URL).Pulse(tags).Refused(http.StatusRequestEntityTooLarge, "too_large")
		b.At(n.URL).Get("/v1/limits").OK().Want("limits.tags", 1)
		all := firehose(t, b.Client, n)
		wire.Equal(t, "the counts", []any{all[1], all[3], all[4], len(all)}, []any{sent[0], sent[1], sent[2], 5})
	}
	stopAndCheck(t, followers[0], leader, followers[1])
}
