package clients

import (
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// The tour meets the public profile, with its whole proof of work.
func TestTour(t *testing.T) {
	each(t, languages, func(t *testing.T, f flavour) {
		n := node.Start(t, "--limit", "pulses_per_min_new=0")
		f.start(t, home(t, n), "tour").hear().Want("", "done")
	})
}

func TestEveryEndpoint(t *testing.T) {
	each(t, flavours, func(t *testing.T, f flavour) {
		n := swarm(t, "--invite", "come-in", "--limit", "page_pulses=2")
		s := f.acquired(t, n, named{"invite": "come-in"})
		for _, part := range []func(*script){readNode, sendAndRead, reshapeAndRead, converse, propose} {
			part(s)
		}
	})
}

func readNode(s *script) {
	s.call("health").Want("status", "alive")
	s.call("ready").Want("status", "ready")
	s.call("limits").Want("limits.page_pulses", 2)
	s.call("discovery").Want("server_key.public_key", s.call("server_key"))
	s.call("challenge", "auth").Want("difficulty", 0)
	s.call("me").Want("entity.handle", "fox")
	s.call("discover", named{"channel": "den"}).Want("beacons.0.handle", "fox")
	s.call("channels").Want("channels.0.name", "den")
	if clock := s.call("time", named{"period_ms": 500}).Want("period_ms", 500); !clock.Has("offset") || s.call("charter").Str("") == "" {
		s.t.Errorf("no offset in %s, or no charter", clock)
	}
	s.refused("not_found", "beacon", "a/b?c").Want("status", 404)
	s.refused("local", "request", "GET", "v1/me")
	s.begin("follow", "/v1/time/stream?period_ms=250")
	s.next("tick").Int("tick")
	s.stop()
}

func sendAndRead(s *script) {
	first := s.call("pulse", "fox", toFox(nil)).Want("pulse.sig_verified", true, "pulse.payload", nil).Get("pulse")
	s.call("pulse", "FOX", object{"kind": "bare", "to": nil, "phase": nil}).Want("pulse.sig_verified", true, "pulse.payload", object{})
	s.call("pulse", "fox", object{"kind": "plain", "to": "channel:den"}, named{"sign": false}).Want("pulse.sig_verified", false)
	s.refused("bad_request", "pulse", "fox", object{"kind": "slip", "privat": true})
	s.call("inbox", "fox", named{"since": 0}).Want("pulses.0.id", first.Get("id"))
	s.call("emissions", "fox", named{"since": first.Get("seq"), "limit": 1}).Want("pulses.0.kind", "bare", "has_more", true)
	s.call("channel", "den").Want("pulses.0.kind", "plain")
	s.call("firehose", named{"limit": 1}).Want("pulses.0.kind", "plain")
	s.call("trace", first.Get("id")).Want("path", []string{"fox"})
	s.call("harmonics", named{"window_min": 5}).Want("beacons.0.handle", "fox")
	s.call("stream_token", "fox").Str("token")

	keyed := object{"kind": "once", "idempotency_key": "mine"}
	s.call("pulses", "fox", []object{keyed, {}}).Want("results.1.error.code", "bad_request")
	s.call("pulse", "fox", keyed).Want("duplicate", true, "pulse.sig_verified", true)
}

func reshapeAndRead(s *script) {
	for _, purpose := range []string{"a", "b", "c"} {
		s.call("reshape", "fox", object{"purpose": purpose}, "why not").Want("beacon.purpose", purpose)
	}
	s.refused("rev_conflict", "reshape", "fox", object{"purpose": nil}, "late", named{"base_rev": 1}).Want("detail.current_rev", 3)
	s.call("beacon", "fox").Want("beacon.rev", 3)
	s.call("lineage", "fox", named{"full": true}).Want("revisions.3.snapshot.purpose", "c", "has_more", false)
	s.call("revision", "fox", 2).Want("revision.snapshot.purpose", "b")
	s.call("diff", "fox", 1, 2).Want("from", 1, "to", 2)
	s.call("verify_lineage", "fox").Want("valid", true)
	s.call("verify", s.call("card", "fox")).Want("valid", true, "type", "beacon-card")
	s.call("acquire_beacon", object{"handle": "cub"}, named{"fork_of": "fox", "reason": "spring"}).Want("beacon.purpose", "c")
}

// converse sends frames whose lengths take each of the three encodings.
func converse(s *script) {
	medium, large := toFox(strings.Repeat("é", 200)), toFox(strings.Repeat("x", 40_000))
	s.call("converse", []object{
		{"op": "ping"},
		{"op": "pulse", "beacon": "fox", "pulse": s.call("seal", "fox", medium)},
		{"op": "pulses", "beacon": "fox", "pulses": []object{large, large}},
	}, 4).Want("0.type", "auth", "1.type", "pong", "2.pulse.sig_verified", true, "2.pulse.payload", medium["payload"], "3.results.1.delivered", 1)
}

func propose(s *script) {
	idea := object{"category": "feature", "title": "Burrows", "body": "Deeper ones."}
	dropped := s.call("propose", idea).Str("proposal.id")
	s.call("withdraw", dropped).Want("proposal.status", "withdrawn")
	id := s.call("propose", idea).Str("proposal.id")
	s.call("acquire", object{"handle": "owl"}, nil, named{"invite": "come-in"})
	s.call("endorse", id, "for us too").Want("proposal.endorsements", 1)
	s.call("comment", id, "how deep?").Want("proposal.comments", 1)
	s.call("proposal", id).Want("thread.0.body", "for us too", "thread.1.body", "how deep?")
	page := s.call("proposals", named{"limit": 1}).Want("proposals.0.id", id, "has_more", true)
	s.call("proposals", named{"cursor": page.Get("next_cursor")}).Want("proposals.0.id", dropped)
}

func TestFiveHundredAgentsInOneProcess(t *testing.T) {
	each(t, flavours[2:], func(t *testing.T, f flavour) {
		want := make([]int, 500)
		for n := range want {
			want[(n+1)%len(want)] = n
		}
		wire.Equal(t, "who called each agent", f.start(t, home(t, swarm(t)), "swarm").hear(), want)
	})
}
