package presets_test

import (
	"strings"
	"testing"

	"beacon/tests/wire"
)

func tracePath(id string) string { return "/v1/pulses/" + id + "/trace" }

func TestTraceFollowsRelays(t *testing.T) {
	n, c := start(t)
	last := c.Acquire("last", nil)
	second := c.Acquire("second", object{"processors": inbound(object{"op": "forward", "to": last.To()})})
	first := c.Acquire("first", object{"processors": inbound(object{"op": "forward", "to": second.To()}, object{"op": "set", "path": "payload.x", "value": "own-copy"})})
	sender := c.Acquire("sender", nil)
	ack := sender.Pulse(sender.Signed(object{"to": first.To(), "kind": "call", "payload": wire.Raw(`{"n":12345678901234567890}`)})).OK()
	crash(n, c)

	path := tracePath(ack.Str("pulse.id"))
	reply := c.Get(path)
	reply.OK().Want("pulse", ack.Get("pulse"), "receipt", ack.Get("receipt"), "path", []string{sender.Handle}, "family_total", 3,
		"origin.entity.pubkey", sender.Key.Public(), "origin.entity.origin", "a test", "origin.beacon.id", sender.ID)
	if strings.Contains(reply.Body, "own-copy") || strings.Contains(strings.ReplaceAll(reply.Body, n.URL, ""), "127.0.0.1") {
		t.Errorf("the trace shows a recipient's copy or the caller's address: %s", reply.Body)
	}
	family := all(c, path, "family")
	wire.Equal(t, "family", wire.Pluck(family, "from"), []string{sender.ID, first.ID, second.ID})

	relay := c.Get(tracePath(family[2].Str("id"))).OK().Want("path", []string{sender.Handle, first.Handle, second.Handle},
		"origin.beacon.id", sender.ID, "family", family, "signature.status", "relayed", "signature.verified", false)
	c.Attested(relay.Get("receipt"), "pulse-receipt").Want("beacon_id", second.ID, "pulse_id", family[2].Str("id"))
	wantHandles(t, "the relay's deliveries", relay.List("deliveries"), last)
}

func TestTraceGivesWhatTheOwnerSigned(t *testing.T) {
	_, c := start(t)
	sender, target := c.Acquire("sender", nil), c.Acquire("target", nil)
	signature := func(pulse object) wire.Value {
		return c.Get(tracePath(sender.Pulse(pulse).OK().Str("pulse.id"))).OK().Get("signature")
	}
	for _, pulse := range []object{{"kind": "a"}, {"kind": "b", "to": "channel:lobby", "phase": 1e-7}, {"kind": "c", "to": "beacon:" + target.ID, "phase": 1}} {
		got := signature(sender.Signed(pulse))
		message := strings.Join([]string{c.Domain, "pulse", sender.ID, wire.Hash(got.Get("signed"))}, "|")
		got.Want("status", "verified", "pubkey", sender.Key.Public(), "message", message, "sig", sender.Key.Sign(message))
	}
	signature(object{"kind": "a"}).Want("status", "unsigned", "verified", false)
	sender.Reshape(object{"processors": object{"outbound": []object{{"op": "pick", "paths": []string{"payload.a"}}}}}).OK()
	if got := signature(sender.Signed(object{"kind": "a", "payload": object{"a": 1, "pin": 1234}})).Want("verified", true); got.Has("sig") || got.Has("message") {
		t.Errorf("a transformed pulse gives away %s", got)
	}
}

func TestTraceListsTheMembersOfThatMoment(t *testing.T) {
	_, c := start(t)
	member := object{"channels": []string{"lobby"}}
	linked, stays, leaves := c.Acquire("linked", nil), c.Acquire("stays", member), c.Acquire("leaves", member)
	c.Acquire("hidden", object{"channels": []string{"lobby"}, "visibility": "unlisted"})
	sender := c.Acquire("sender", object{"channels": []string{"lobby"}, "links": []object{{"to": linked.Handle}}})
	whole := sender.Pulse(object{"to": "channel:lobby", "kind": "a"}).OK()
	cut := sender.Pulse(object{"to": "channel:lobby", "kind": "a", "fanout_budget": 1}).OK()
	leaves.Reshape(object{"channels": nil}).OK()
	c.Acquire("late", member)

	path := tracePath(whole.Str("pulse.id"))
	c.Get(path).OK().Want("deliveries_total", whole.Int("delivered"), "deliveries_hidden", 1)
	wantHandles(t, "deliveries", all(c, path, "deliveries"), linked, stays, leaves)
	wantHandles(t, "deliveries within the budget", all(c, tracePath(cut.Str("pulse.id")), "deliveries"), stays)
}

func TestOnlyItsPartiesTraceAPrivatePulse(t *testing.T) {
	_, c := start(t)
	sender, stranger := c.Acquire("sender", nil), c.Acquire("stranger", nil)
	target := c.Acquire("target", object{"processors": inbound(object{"op": "echo"})})
	id := sender.Pulse(object{"to": target.To(), "kind": "secret", "private": true}).OK().Str("pulse.id")
	echo := target.Get(tracePath(id)).OK().Str("family.1.id")
	const never = "pls_00000000000001"
	missing := c.Get(tracePath(never))
	missing.Refused(404, "not_found")
	for _, id := range []string{id, echo} {
		sender.Get(tracePath(id)).OK()
		for _, outsider := range []*wire.Client{c, stranger.Client} {
			reply := outsider.Get(tracePath(id))
			wire.Equal(t, "the refusal", []any{reply.Status, strings.ReplaceAll(reply.Body, id, never)}, []any{404, missing.Body})
		}
	}
	for _, id := range []string{"nonsense", "pls_", "pls_ffffffffffffff"} {
		c.Get(tracePath(id)).Refused(404, "not_found")
	}
}

func TestARelayOfADroppedPulseIsItsOwnRoot(t *testing.T) {
	_, c := start(t)
	target := c.Acquire("target", nil)
	drop := object{"op": "filter", "where": []object{{"path": "kind", "cmp": "eq", "value": "never"}}}
	sender := c.Acquire("sender", object{"processors": object{"outbound": []object{{"op": "forward", "to": target.To()}, drop}}})
	sender.Pulse(object{"kind": "a"}).Expect(202)
	relay := target.Inbox()[0]
	c.Get(tracePath(relay.Str("id"))).OK().Want("path", []string{sender.Handle}, "family", []wire.Value{relay}, "deliveries_total", 1)
}
