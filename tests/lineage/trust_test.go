package lineage

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// wantTrustChanges checks a beacon's revisions after its genesis, each given as "actor level".
func (s server) wantTrustChanges(b *wire.Beacon, want ...string) {
	s.T.Helper()
	var got []string
	for _, r := range s.history(b)[1:] {
		got = append(got, r.Want("change_kind", "trust", "owner_sig", nil).Str("actor")+" "+r.Str("snapshot.trust"))
	}
	wire.Equal(s.T, "the changes of trust", got, want)
}

func (s server) awaitTrust(b *wire.Beacon, level string, meanwhile func()) {
	s.T.Helper()
	node.Eventually(s.T, "trust "+level, func() bool {
		meanwhile()
		return s.Get(b.Path("")).OK().Is("beacon.trust", level)
	})
}

func TestEachLevelHasItsRateForAllOfAnEntitysBeacons(t *testing.T) {
	s := start(t, "pulses_per_min_new=30", "pulses_per_min_established=120", "pulses_per_min_trusted=600")
	for level, rate := range map[string]int{"new": 30, "established": 120, "trusted": 600} {
		b := s.Acquire(level, nil)
		s.setTrust(b, level)
		sibling := b.Another("sibling", nil)
		sibling.Grant.Want("beacon.trust", level)
		sibling.Pulse(call("*")).OK()
		results := b.Batch(slices.Repeat([]object{call("*")}, rate)...).OK().List("results")
		results[rate-2].Want("delivered", 0)
		results[rate-1].Failed("rate_limited").Want("detail.limit", "pulses_per_min_"+level)
		sibling.Pulse(call("*")).Refused(http.StatusTooManyRequests, "rate_limited")
	}
}

func TestPromotionCountsPulsesAcrossARestart(t *testing.T) {
	s := start(t, "established_after_seconds=1", "established_after_pulses=5")
	b, quiet := s.Acquire("busy", nil), s.Acquire("quiet", nil)
	sibling := b.Another("sibling", nil)
	for range 4 {
		b.Pulse(call("*")).OK()
	}
	quiet.Batch(call("*"), call("*")).OK()
	born := timeAt(t, quiet.Grant, "entity.created_at")
	node.Eventually(t, "the probation's time", func() bool { return time.Since(born) > time.Second })
	s.wantTrustChanges(b)
	s.restart()
	quiet.Batch(call("*"), call("*")).OK()
	sibling.Pulse(call("*")).OK()
	s.awaitTrust(b, "established", func() {})
	s.restart()
	s.wantTrustChanges(b, "system established")
	s.wantTrustChanges(sibling, "system established")
	s.wantTrustChanges(quiet)
}

func TestPromotionWaitsForItsTime(t *testing.T) {
	s := start(t, "established_after_seconds=1", "established_after_pulses=2")
	b := s.Acquire("eager", nil)
	s.awaitTrust(b, "established", func() { b.Pulse(call("*")).OK() })
	if served := timeAt(t, s.history(b)[1], "ts").Sub(timeAt(t, b.Grant, "entity.created_at")); served < time.Second {
		t.Errorf("promoted after %s", served)
	}
}

func TestAFloodEarnsAQuarantineThatOutlivesARestart(t *testing.T) {
	s := start(t, "pulses_per_min_new=1", "quarantine_after_rejections=3")
	b, batcher := s.Acquire("flood", nil), s.Acquire("batcher", nil)
	batcher.Batch(slices.Repeat([]object{call("*")}, 20)...).OK().Get("results.19").Failed("rate_limited")
	b.Pulse(call("*")).OK()
	for range 3 {
		b.Pulse(call("*")).Refused(http.StatusTooManyRequests, "rate_limited")
	}
	s.awaitTrust(b, "quarantined", func() {})
	s.restart()
	until := timeAt(t, b.Pulse(call("*")).Refused(http.StatusForbidden, "suspended"), "detail.until")
	if length := until.Sub(timeAt(t, s.history(b)[1], "ts")); length != time.Hour {
		t.Errorf("the quarantine lasts %s", length)
	}
	s.wantTrustChanges(b, "system quarantined")
	s.wantTrustChanges(batcher)
}

func TestAnAutomaticQuarantineEndsByItself(t *testing.T) {
	for name, meanwhile := range map[string]func(server){"running": func(server) {}, "restarted": server.restart} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "pulses_per_min_established=1", "quarantine_after_rejections=1", "quarantine_seconds=1")
			b := s.Acquire("flood", nil)
			s.setTrust(b, "established")
			b.Batch(call("*"), call("*")).OK()
			node.Eventually(t, "the quarantine", func() bool { return s.Get(b.Path("")).OK().Int("beacon.rev") >= 2 })
			meanwhile(s)
			s.awaitTrust(b, "established", func() {})
			s.wantTrustChanges(b, "operator established", "system quarantined", "system established")
		})
	}
}

func TestAQuarantinedEntityReadsButDoesNotSend(t *testing.T) {
	s := start(t)
	b, sender := s.Acquire("alice", channels("room")), s.Acquire("sender", nil)
	stream, socket := b.Stream(b.Path("/inbox")), b.Socket()
	s.setTrust(b, "quarantined")
	b.Pulse(call("*")).Refused(http.StatusForbidden, "suspended")
	socket.Ask(object{"op": "pulse", "beacon": b.Handle, "pulse": call("*")}).Failed("suspended")
	sent := sender.Pulse(call("channel:room")).OK().Want("delivered", 1).Get("pulse")
	wire.Equal(t, "the stream", stream.Pulse(), sent)
	wire.Equal(t, "the inbox", b.Inbox(), []any{sent})
	s.setTrust(b, "new")
	b.Pulse(call("*")).OK()
	s.wantTrustChanges(b, "operator quarantined", "operator new")
}

func TestABannedEntityLosesItsStreamsAndChannels(t *testing.T) {
	s := start(t, "channel_members=2")
	b, sender := s.Acquire("alice", channels("room")), s.Acquire("sender", nil)
	sibling := b.Another("sibling", object{"channels": []string{"room"}, "processors": object{"inbound": []object{{"op": "echo"}}}})
	stream := b.Stream(b.Path("/inbox"))
	s.setTrust(b, "banned")
	stream.Rest()
	for range 2 {
		b.Pulse(call("*")).Refused(http.StatusForbidden, "suspended")
		b.Get(b.Path("/inbox")).Refused(http.StatusForbidden, "suspended")
		b.Do(http.MethodPatch, b.Path(""), b.ReshapeBody(channels("hall"), 1)).Refused(http.StatusForbidden, "suspended")
		sender.Pulse(call("channel:room")).OK().Want("delivered", 0, "relayed", 0)
		s.wantTrustChanges(b, "operator banned")
		s.wantTrustChanges(sibling, "operator banned")
		s.restart()
	}
	sender.Reshape(channels("room")).OK()
	s.setTrust(b, "new")
	wire.Equal(t, "what was sent during the ban", b.Inbox(), []any{})
}
