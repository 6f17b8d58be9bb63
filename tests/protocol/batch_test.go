package protocol

import (
	"testing"

	"beacon/tests/wire"
)

func TestABatchJudgesEachPulseAloneUnderOneReceipt(t *testing.T) {
	_, c := swarm(t, "payload_bytes=100")
	for _, transport := range []string{"http", "websocket"} {
		alice, bob := c.Acquire("alice", nil), c.Acquire("bob", nil)
		pulses := []object{
			{"to": bob.To(), "kind": "first", "payload": 1},
			{"payload": "no kind"},
			{"kind": "typo", "privat": true},
			{"to": "beacon:nobody", "kind": "lost"},
			{"kind": "large", "payload": text(101)},
			{"kind": "forged", "sig": bob.Signed(object{"kind": "forged"})["sig"]},
			alice.Signed(object{"kind": "last", "payload": 2}),
		}
		var ack wire.Value
		if transport == "http" {
			ack = alice.Batch(pulses...).OK()
		} else {
			ack = alice.Socket().Ask(object{"op": "pulses", "beacon": alice.Handle, "pulses": pulses, "ref": "r"}).Want("type", "ack", "ref", "r")
		}
		results, stored := ack.List("results"), alice.Emissions()
		if len(results) != len(pulses) || len(stored) != 2 {
			t.Fatalf("over %s, stored %s and answered %s", transport, stored, ack)
		}
		for i, code := range []string{"bad_request", "bad_request", "not_found", "too_large", "bad_signature"} {
			results[1+i].Failed(code)
		}
		stored[0].Want("kind", "first", "id", results[0].Want("delivered", 1).Str("id"), "seq", results[0].Int("seq"))
		stored[1].Want("kind", "last", "id", results[6].Want("delivered", 0).Str("id"), "sig_verified", true)
		c.Attested(ack.Get("receipt"), "pulse-batch-receipt").Want(
			"pulses_hash", wire.Hash([][]string{{stored[0].Str("id"), wire.Hash(1)}, {stored[1].Str("id"), wire.Hash(2)}}))
	}
}

func TestAKeyRepeatedWithinABatchMakesOnePulse(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	pulse := object{"kind": "once", "idempotency_key": "k"}
	ack := alice.Batch(pulse, pulse, object{"kind": "other", "idempotency_key": "k"}, object{"kind": "after"}).OK()
	ack.Want("results.1.duplicate", true, "results.1.id", ack.Str("results.0.id")).Get("results.2").Failed("idempotency_conflict")
	wire.Equal(t, "emissions", kinds(alice.Emissions()), []string{"once", "after"})
}

func TestABatchIsRateLimitedPulseByPulse(t *testing.T) {
	alice := public(t, "pulses_per_min_new=2").Acquire("alice", nil)
	ack := alice.Batch(object{"kind": "a"}, object{"no": "kind"}, object{"kind": "b"}, object{"kind": "c"}).OK()
	hinted(t, ack.Get("results.3").Failed("rate_limited"), "pulses_per_min_new")
	wire.Equal(t, "emissions", kinds(alice.Emissions()), []string{"a", "b"})
}

// One header cannot be the key of many pulses, and a caller who relies on it must not have a batch stored twice.
func TestAnIdempotencyHeaderOnABatchIsNotIgnored(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	for range 2 {
		alice.With("Idempotency-Key", "k").Post(alice.Path("/pulses"), object{"pulses": []object{{"kind": "once"}}})
	}
	if stored := alice.Emissions(); len(stored) > 1 {
		t.Errorf("stored %s", stored)
	}
}
