package propagation

import (
	"net/http"
	"testing"

	"beacon/tests/wire"
)

func TestRelaysGoBreadthFirstInTheOrderTheirStepsRan(t *testing.T) {
	s := start(t)
	s.Acquire("deep", in(inbound(forward("channel:fourth")), "first"))
	s.Acquire("a", in(inbound(forward("channel:first"), forward("channel:second")), "room"))
	s.Acquire("b", in(inbound(forward("channel:third")), "room"))
	sender := s.Acquire("sender", nil)
	ack := sender.Pulse(sender.Signed(call("channel:room"))).OK().Want("pulse.sig_verified", true)
	wantSpread(t, ack, 2, 4, 1)
	log := s.Pulses("/v1/firehose")
	wire.Equal(t, "order", wire.Pluck(log, "to"), []string{"channel:room", "channel:first", "channel:second", "channel:third", "channel:fourth"})
	for i, parent := range []int{0, 0, 0, 1} {
		log[i+1].Want("parent_id", log[parent].Get("id"), "root_id", ack.Get("pulse.id"), "hops", parent+1, "sig_verified", false)
	}
}

func TestARelaySkipsItsBeaconsOutboundStepsAndRate(t *testing.T) {
	s := start(t, "--limit", "pulses_per_min_new=1")
	sink := s.Acquire("sink", nil)
	relay := s.Acquire("relay", object{"processors": object{"inbound": []object{forward(sink.To())}, "outbound": []object{dropAll()}}})
	relay.Pulse(call("*")).Expect(http.StatusAccepted)
	relay.Pulse(call("*")).Refused(http.StatusTooManyRequests, "rate_limited")
	wantSpread(t, s.Acquire("sender", nil).Pulse(call(relay.To())).OK(), 1, 1, 1)
	only(t, sink.Inbox()).Want("from", relay.ID, "id", only(t, relay.Emissions()).Get("id"))
}

func TestAChainStopsAtTheHopLimit(t *testing.T) {
	s := start(t)
	sender := s.Acquire("sender", nil)
	chain := []*wire.Beacon{sender.Another("end", inbound(forward("beacon:nobody"), forward(sender.To())))}
	for i := range 9 {
		chain = append(chain, sender.Another("link", inbound(forward(chain[i].To()))))
	}
	wantSpread(t, sender.Pulse(call(chain[9].To(), "hop_limit", 100)).OK(), 1, 8, 8, "hop_limit")
	wantSpread(t, sender.Pulse(call(chain[9].To(), "hop_limit", 0)).OK(), 1, 0, 0, "hop_limit")
	// The last beacon's forwards would pass the limit, but they have nobody to go to.
	wantSpread(t, sender.Pulse(call(chain[8].To())).OK(), 1, 8, 8)
	only(t, chain[0].Inbox()).Want("hops", 8)
	// A relay is made even when no budget is left to deliver it.
	wantSpread(t, sender.Pulse(call(chain[9].To(), "fanout_budget", 2)).OK(), 1, 2, 1, "fanout_budget")
}

func TestAnEchoMeetsInboundStepsButIsNotPassedOn(t *testing.T) {
	s := start(t)
	sender := s.Acquire("sender", inbound(forward("channel:room"), echo(), object{"op": "tag", "tags": []string{"heard"}}))
	mirror := s.Acquire("mirror", inbound(echo()))
	ack := sender.Pulse(call(mirror.To(), "payload", 7)).OK()
	wantSpread(t, ack, 1, 1, 1)
	only(t, sender.Inbox()).Want("kind", "echo", "from", mirror.ID, "to", sender.To(), "hops", 1, "tags", []string{"heard"},
		"payload", object{"echo_of": ack.Get("pulse.id"), "payload": 7})
	mirror.Reshape(outbound(echo())).Refused(http.StatusBadRequest, "bad_processor").Want("detail.path", "processors.outbound[0].op")
}

func TestAForwardSendsTheSignalAsItStandsAtThatStep(t *testing.T) {
	s := start(t)
	set := func(n int) object { return object{"op": "set", "path": "payload", "value": n} }
	sink := s.Acquire("sink", nil)
	editor, plain := s.Acquire("editor", in(inbound(set(1), forward(sink.To()), set(2)), "room")), s.Acquire("plain", in(nil, "room"))
	sent := s.Acquire("sender", nil).Pulse(call("channel:room", "payload", 0)).OK().Get("pulse")
	only(t, sink.Inbox()).Want("payload", 1)
	only(t, editor.Inbox()).Want("payload", 2, "transformed", true, "id", sent.Get("id"), "seq", sent.Get("seq"))
	wire.Equal(t, "the plain member's copy", only(t, plain.Inbox()), sent)
	wire.Equal(t, "the channel's", only(t, s.Pulses("/v1/channels/room")), sent)
}

func TestARelayOfADroppedOriginalIsItsOwnRoot(t *testing.T) {
	s := start(t)
	sink, target := s.Acquire("sink", nil), s.Acquire("target", nil)
	sender := s.Acquire("sender", outbound(forward(sink.To()), dropAll()))
	sender.Pulse(call(target.To())).Expect(http.StatusAccepted).Want("dropped", true)
	relay := only(t, sink.Inbox())
	relay.Want("root_id", relay.Get("id"), "id", only(t, s.Pulses("/v1/firehose")).Get("id"))
	wantInboxSizes(t, []*wire.Beacon{target}, 0)
}
