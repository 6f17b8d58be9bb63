package protocol

import (
	"fmt"
	"sync"
	"testing"

	"beacon/tests/wire"
)

// repeats checks that a reply is an earlier one's result, marked as a duplicate.
func repeats(again, first wire.Value) {
	again.Want("duplicate", true)
	for _, field := range []string{"pulse", "receipt", "delivered", "relayed", "relay_deliveries", "limits"} {
		again.Want(field, first.Get(field))
	}
}

func TestARepeatGetsTheFirstResultInEveryForm(t *testing.T) {
	n, c := swarm(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", joining("lobby"))
	pulse := object{"to": "channel:lobby", "kind": "once", "payload": object{"a": 1, "b": 2}, "idempotency_key": "k"}
	first := alice.Pulse(pulse).OK()
	if first.Is("duplicate", true) {
		t.Errorf("the first is a duplicate: %s", first)
	}
	c.Acquire("latecomer", joining("lobby"))
	check := func() {
		repeats(alice.Pulse(pulse).OK(), first)
		respelled := wire.Raw(`{"payload":{"b":2.0, "a":1},"kind":"once","to":"channel:lobby"}`)
		repeats(alice.With("Idempotency-Key", "k").Post("/v1/beacons/"+alice.ID+"/pulse", respelled).OK(), first)
		repeats(alice.Socket().Ask(object{"op": "pulse", "beacon": alice.Handle, "pulse": pulse}), first)
		alice.Batch(pulse).OK().Want("results.0.id", first.Str("pulse.id"), "results.0.duplicate", true, "results.0.delivered", 1)
		alice.Pulse(object{"kind": "other", "idempotency_key": "k"}).Refused(409, "idempotency_conflict")
		wire.Equal(t, "bob's inbox", bob.Inbox(), []any{first.Get("pulse")})
	}
	check()
	crash(n, c)
	check()
}

func TestAKeyBelongsToOnePulseOfOneBeacon(t *testing.T) {
	_, c := swarm(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", nil)
	pulse := func() object { return object{"to": bob.To(), "kind": "once", "idempotency_key": "k"} }

	alice.Pulse(object{"to": "beacon:nobody", "kind": "refused", "idempotency_key": "k"}).Refused(404, "not_found")
	alice.Pulse(pulse()).OK()
	for field, value := range (object{"to": "*", "kind": "twice", "phase": 0.5, "payload": 1, "tags": []string{"x"}, "private": true, "fanout_budget": 0}) {
		other := pulse()
		other[field] = value
		alice.Pulse(other).Refused(409, "idempotency_conflict")
	}
	alice.With("Idempotency-Key", "another").Post(alice.Path("/pulse"), pulse()).Refused(400, "bad_request")
	sibling := alice.Another("sibling", nil)
	sibling.Pulse(pulse()).OK()
	wire.Equal(t, "the senders", wire.Pluck(bob.Inbox(), "from"), []string{alice.ID, sibling.ID})
}

func TestConcurrentRepeatsMakeOnePulse(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	const keys, callers = 40, 6
	var acks [keys][callers]wire.Value
	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() {
			for key := range keys {
				acks[key][caller] = alice.Pulse(object{"kind": "once", "payload": key, "idempotency_key": fmt.Sprint(key)}).OK()
			}
		})
	}
	all.Wait()
	stored := alice.Emissions()
	if len(stored) != keys || t.Failed() {
		t.Fatalf("%d pulses for %d keys", len(stored), keys)
	}
	for key, replies := range acks {
		firsts := 0
		for _, ack := range replies {
			if !ack.Want("pulse", stored[key]).Is("duplicate", true) {
				firsts++
			}
		}
		wire.Equal(t, "replies without duplicate", firsts, 1)
	}
}

func TestARepeatIsAnsweredEvenAtTheRateLimit(t *testing.T) {
	alice := public(t, "pulses_per_min_new=2").Acquire("alice", nil)
	pulse := object{"kind": "once", "idempotency_key": "k"}
	first := alice.Pulse(pulse).OK()
	repeats(alice.Pulse(pulse).OK(), first)
	alice.Pulse(object{"kind": "second"}).OK()
	alice.Pulse(object{"kind": "third"}).Refused(429, "rate_limited")
	repeats(alice.Pulse(pulse).OK(), first)
}

func TestARepeatPipelinedBehindItsFirstWaitsForIt(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	socket := alice.Socket()
	const keys = 20
	for key := range keys {
		for _, kind := range []string{"once", "once", "other"} {
			socket.Send(object{"op": "pulse", "beacon": alice.Handle, "pulse": object{"kind": kind, "idempotency_key": fmt.Sprint(key)}})
		}
	}
	for range keys {
		first := socket.Reply()
		repeats(socket.Reply(), first)
		socket.Reply().Failed("idempotency_conflict")
	}
	wire.Equal(t, "pulses stored", len(alice.Emissions()), keys)
}
