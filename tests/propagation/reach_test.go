package propagation

import (
	"strings"
	"testing"

	"beacon/tests/wire"
)

func TestMembersAreReachedInTheOrderTheyJoinedAndThenLinks(t *testing.T) {
	s := start(t)
	first, second := s.Acquire("z", in(nil, "room")), s.Acquire("y", in(inbound(object{"op": "tag", "tags": []string{"x"}}), "room"))
	third, linked := s.Acquire("x", in(nil, "room")), s.Acquire("linked", nil)
	sender, all := s.Acquire("sender", in(linkTo(linked, third), "room")), []*wire.Beacon{first, second, third, linked}
	for budget := range 4 {
		wantSpread(t, sender.Pulse(call("channel:room", "fanout_budget", budget)).OK(), budget, 0, 0, "fanout_budget")
	}
	wantSpread(t, sender.Pulse(call("channel:room", "fanout_budget", 4)).OK().Want("pulse.hops", 0), 4, 0, 0)
	wantInboxSizes(t, append(all, sender), 4, 3, 2, 1, 0)

	first.Reshape(object{"channels": nil}).OK()
	first.Reshape(in(nil, "room")).OK()
	second.Reshape(object{"processors": nil, "channels": []string{"hall", "room"}}).OK()
	sender.Pulse(call("channel:room", "fanout_budget", 1)).OK()
	wantInboxSizes(t, all, 4, 4, 2, 1)
}

func TestLinksCarryOriginalsOfTheirKinds(t *testing.T) {
	s := start(t)
	far := s.Acquire("far", nil)
	byHandle, byAddress, byID := s.Acquire("handle", linkTo(far)), s.Acquire("address", nil), s.Acquire("id", nil)
	links := []object{{"to": strings.ToUpper(byHandle.Handle)}, {"to": byAddress.To(), "kinds": []string{"call"}}, {"to": byID.ID, "kinds": []string{"other"}}}
	sender := s.Acquire("sender", object{"links": links, "processors": object{"inbound": []object{forward("channel:empty")}}})
	wantSpread(t, sender.Pulse(call("*")).OK(), 2, 0, 0)
	wantSpread(t, sender.Pulse(call("*", "kind", "other")).OK(), 2, 0, 0)
	wantSpread(t, far.Pulse(call(sender.To())).OK(), 1, 1, 0)
	wantInboxSizes(t, []*wire.Beacon{byHandle, byAddress, byID, far}, 2, 1, 1, 0)
}

func TestReachingCostsBudgetEvenIfThePulseIsDropped(t *testing.T) {
	s := start(t, "--limit", "fanout_budget=2")
	all := []*wire.Beacon{s.Acquire("deaf", in(inbound(dropAll()), "room")), s.Acquire("a", in(nil, "room")), s.Acquire("b", in(nil, "room"))}
	wantSpread(t, s.Acquire("sender", nil).Pulse(call("channel:room", "fanout_budget", 100)).OK(), 1, 0, 0, "fanout_budget")
	wantInboxSizes(t, all, 0, 1, 0)
}

func TestASenderIsReachedOnlyByCallingItself(t *testing.T) {
	s := start(t)
	sender := s.Acquire("sender", in(nil, "room"))
	sender.Reshape(linkTo(sender)).OK()
	s.Acquire("mirror", in(inbound(forward(sender.To()), forward("channel:room")), "room"))
	wantSpread(t, sender.Pulse(call("channel:room")).OK(), 1, 1, 0)
	ack := sender.Pulse(call(sender.To())).OK()
	wantSpread(t, ack, 1, 0, 0)
	only(t, sender.Inbox()).Want("id", ack.Get("pulse.id"))
}

func TestAWaveStopsAtWaveBytes(t *testing.T) {
	s := start(t, "--limit", "wave_bytes=35000")
	sender := s.Acquire("sender", nil)
	var members []*wire.Beacon
	for i := range 8 {
		members = append(members, sender.Another("member", in(inbound(object{"op": "set", "path": "payload.n", "value": i}), "room")))
	}
	wantSpread(t, sender.Pulse(call("channel:room")).OK(), 8, 0, 0)
	ack := sender.Pulse(call("channel:room", "payload", object{"text": strings.Repeat("x", 10_000)})).OK().Want("limits", []string{"wave_bytes"})
	delivered := int(ack.Int("delivered"))
	if delivered < 1 || delivered > 3 {
		t.Errorf("%d copies of 10,000 bytes were delivered", delivered)
	}
	wantInboxSizes(t, members, []int{2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1}[3-delivered:][:8]...)
}

func TestAQuarantinedBeaconReceivesButRelaysNothing(t *testing.T) {
	s := start(t)
	sender, sink := s.Acquire("sender", nil), s.Acquire("sink", nil)
	relay := s.Acquire("relay", inbound(forward(sink.To()), echo()))
	s.setTrust(relay, "quarantined")
	wantSpread(t, sender.Pulse(call(relay.To())).OK(), 1, 0, 0)
	wantInboxSizes(t, []*wire.Beacon{relay, sink, sender}, 1, 0, 0)
	s.setTrust(relay, "banned")
	sender.Pulse(call(relay.To())).OK().Want("relayed", 0)
	s.setTrust(relay, "new")
	wantSpread(t, sender.Pulse(call(relay.To())).OK(), 1, 2, 2)
}
