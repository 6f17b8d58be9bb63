package protocol

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"beacon/tests/wire"
)

func slugs(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("n", i))
	}
	return names
}

// overLimit checks a refusal for which the protocol leaves the choice of 400 or 413.
func overLimit(t *testing.T, reply wire.Reply, limit string) {
	t.Helper()
	if reply.Status == 413 {
		hinted(t, reply.Failed("too_large"), limit)
	} else {
		hinted(t, reply.Refused(400, "bad_request"), limit)
	}
}

func padded(json string, bytes int) wire.Raw {
	return wire.Raw(json + strings.Repeat(" ", bytes-len(json)))
}

func TestAPulseAtEachLimitPassesAndOneOverIsRefused(t *testing.T) {
	c := public(t, "pulses_per_min_new=0")
	alice, limits := c.Acquire("alice", nil), c.Get("/v1/limits").OK().Get("limits")
	name := func(bytes int) string { return strings.Repeat("n", bytes) }
	accepted := 0
	for _, test := range []struct {
		limit string
		send  func(size int) wire.Reply
	}{
		{"payload_bytes", func(size int) wire.Reply { return alice.Pulse(object{"kind": "a", "payload": text(size)}) }},
		{"payload_bytes", func(size int) wire.Reply { // it measures the canonical form, in bytes
			return alice.Pulse(wire.Raw(`{"kind":"a","payload":[ "\u00e9\u0041` + name(size-7) + `" ]}`))
		}},
		{"body_bytes", func(size int) wire.Reply { return alice.Pulse(padded(`{"kind":"a"}`, size)) }},
		{"tags", func(size int) wire.Reply { return alice.Pulse(object{"kind": "a", "tags": slugs(size)}) }},
		{"name_bytes", func(size int) wire.Reply { return alice.Pulse(object{"kind": name(size)}) }},
		{"name_bytes", func(size int) wire.Reply { return alice.Pulse(object{"kind": "a", "tags": []string{name(size)}}) }},
		{"name_bytes", func(size int) wire.Reply { return alice.Pulse(object{"kind": "a", "idempotency_key": name(size)}) }},
		{"name_bytes", func(size int) wire.Reply {
			return alice.With("Idempotency-Key", strings.Repeat("h", size)).Post(alice.Path("/pulse"), object{"kind": "a"})
		}},
		{"batch_pulses", func(size int) wire.Reply { return alice.Batch(slices.Repeat([]object{{"kind": "a"}}, size)...) }},
	} {
		most := int(limits.Int(test.limit))
		test.send(most).OK()
		overLimit(t, test.send(most+1), test.limit)
		accepted++
	}
	alice.Pulse(object{"kind": "a", "payload": text(49_153)}).Refused(413, "too_large")
	alice.Pulse(padded(`{"kind":"a"}`, 262_145)).Refused(413, "too_large")
	wire.Equal(t, "pulses stored", len(alice.Emissions()), accepted+int(limits.Int("batch_pulses"))-1)
}

func TestADeclarationAtEachLimitPassesAndOneOverIsRefused(t *testing.T) {
	c := public(t)
	limits := c.Get("/v1/limits").OK().Get("limits")
	for limit, declare := range map[string]func(size int) object{
		"name_bytes":          func(size int) object { return object{"identity": strings.Repeat("n", size)} },
		"text_bytes":          func(size int) object { return object{"purpose": strings.Repeat("n", size)} },
		"offerings":           func(size int) object { return object{"offerings": slugs(size)} },
		"channels_per_beacon": func(size int) object { return object{"channels": slugs(size)} },
		"meta_bytes":          func(size int) object { return object{"meta": object{"m": text(size - len(`{"m":}`))}} },
	} {
		most, key, entity := int(limits.Int(limit)), wire.NewKey(), named(wire.Name("alice"))
		overLimit(t, c.Post("/v1/acquire", c.AcquireBody(key, entity, declare(most+1))), limit)
		c.Post("/v1/acquire", c.AcquireBody(key, entity, declare(most))).Expect(201)
	}
}

func TestAnOversizeMessageClosesItsSocket(t *testing.T) {
	socket := public(t).Socket()
	socket.Ask(padded(`{"op":"ping"}`, 65_536)).Want("type", "pong")
	socket.Send(padded(`{"op":"ping"}`, 65_537))
	messages, code := socket.Rest()
	if wire.Equal(t, "the close code", code, 1009); len(messages) != 1 {
		t.Fatalf("want an error with a hint before the close, got %s", messages)
	}
	hinted(t, messages[0].Failed("too_large"), "message_bytes")
}

func TestZeroLiftsALimit(t *testing.T) {
	_, c := swarm(t, "payload_bytes=0", "body_bytes=0", "message_bytes=0", "fanout_budget=0", "channel_members=0", "wave_bytes=0",
		"batch_pulses=0", "pow_bits=0", "page_pulses=0", "page_bytes=0", "inflight_requests=0", "inflight_bytes=0", "subscriptions_per_socket=0")
	c.Get("/v1/limits").OK().Want("limits.payload_bytes", 0)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", joining("lobby"))
	inbox := subscribe(bob.Client, object{"beacon": bob.Handle, "inbox": true})
	pulse := object{"to": "channel:lobby", "kind": "large", "payload": text(100_000)}
	alice.Batch(pulse).OK().Want("results.0.delivered", 1)
	alice.Socket().Ask(object{"op": "pulse", "beacon": alice.Handle, "pulse": pulse}).Want("delivered", 1)
	wire.Equal(t, "bob's inbox", bob.Inbox(), take(inbox, 2))
}
