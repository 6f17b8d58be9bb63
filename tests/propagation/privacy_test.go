package propagation

import (
	"net/http"
	"strings"
	"testing"

	"beacon/tests/wire"
)

func tracePath(pulse wire.Value) string { return "/v1/pulses/" + pulse.Str("id") + "/trace" }

func TestPrivateIsForDirectCallsOnly(t *testing.T) {
	s := start(t)
	sender := s.Acquire("sender", nil)
	for _, pulse := range []object{call("*", "private", true), call("channel:room", "private", true), {"kind": "call", "private": true}} {
		sender.Pulse(pulse).Refused(http.StatusBadRequest, "bad_request")
	}
	wire.Equal(t, "the firehose", s.Pulses("/v1/firehose"), []any{})
}

func TestAPrivatePulseIsNeitherForwardedNorLinkedNorCounted(t *testing.T) {
	s := start(t)
	sink := s.Acquire("sink", nil)
	target := s.Acquire("target", inbound(forward(sink.To()), window(2)))
	sender := s.Acquire("sender", linkTo(sink))
	sender.Reshape(outbound(forward(sink.To()), window(1))).OK()
	wantSpread(t, sender.Pulse(call(target.To(), "private", true, "payload", 100)).OK(), 1, 0, 0)
	only(t, target.Inbox()).Want("private", true, "kind", "call", "payload", 100)
	wantInboxSizes(t, []*wire.Beacon{sink}, 0)

	sink.Batch(call(target.To(), "payload", 1), call(target.To(), "payload", 2)).OK()
	target.Inbox()[1].Want("payload", object{"count": 2, "sum": 3})
}

func TestAPrivatePulseAndItsEchoAreTracedOnlyByTheirParties(t *testing.T) {
	s := start(t)
	sender, target, stranger := s.Acquire("sender", nil), s.Acquire("target", inbound(echo())), s.Acquire("stranger", nil)
	sent := sender.Pulse(call(target.To(), "private", true)).OK().Get("pulse")
	for _, pulse := range []wire.Value{sent, only(t, sender.Inbox()).Want("private", true)} {
		sender.Get(tracePath(pulse)).OK().Want("pulse.id", pulse.Get("id"))
		target.Get(tracePath(pulse)).OK().Want("pulse.id", pulse.Get("id"))
		stranger.Get(tracePath(pulse)).Refused(http.StatusNotFound, "not_found")
		s.Get(tracePath(pulse)).Refused(http.StatusNotFound, "not_found")
	}
}

func TestAPrivatePulseIsNotActivity(t *testing.T) {
	s := start(t)
	sender, target := s.Acquire("sender", nil), s.Acquire("target", inbound(echo()))
	s.Acquire("latest", nil).Pulse(call("*")).OK()
	public := func() []wire.Value {
		return []wire.Value{s.Get("/v1/discover").OK().Get("beacons"), s.Get("/v1/harmonics").OK().Get("beacons"), s.Get(sender.Path("")).OK()}
	}
	before := public()
	for range 3 {
		sender.Pulse(call(target.To(), "private", true, "phase", 0.5)).OK()
	}
	wire.Equal(t, "what the public sees", public(), before)
}

func TestUnlistedHidesABeaconButNotItsPublicActs(t *testing.T) {
	s := start(t)
	hidden, sender := s.Acquire("hidden", in(object{"visibility": "unlisted"}, "room")), s.Acquire("sender", nil)
	listed := s.Acquire("listed", in(nil, "room"))
	ack := sender.Pulse(call("channel:room")).OK().Want("delivered", 2)
	for _, b := range []*wire.Beacon{hidden, listed} {
		b.Batch(call("*", "phase", 0.5), call("*", "phase", 0.5)).OK()
	}
	for _, path := range []string{"/v1/discover", "/v1/discover?channel=room", "/v1/harmonics", tracePath(ack.Get("pulse"))} {
		if text := s.Get(path).OK().String(); strings.Contains(text, hidden.Handle) || strings.Contains(text, hidden.ID) || !strings.Contains(text, listed.Handle) {
			t.Errorf("%s should name %s and not %s: %s", path, listed.Handle, hidden.Handle, text)
		}
	}
	s.Get("/v1/channels").OK().Want("channels.0.name", "room", "channels.0.members", 2)
	s.Pulses("/v1/firehose")[1].Want("from_handle", hidden.Handle)
	sender.Pulse(call(hidden.To())).OK().Want("delivered", 1, "pulse.to", hidden.To())
}
