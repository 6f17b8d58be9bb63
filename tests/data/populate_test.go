package data

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// populate returns a stopped node's folder with a key in every space, and the public paths that show what it holds.
func populate(t *testing.T) (data string, paths []string) {
	t.Helper()
	s := start(t, "--limit", "pulses_per_min_established=1", "--limit", "quarantine_after_rejections=1",
		"--limit", "quarantine_seconds=2000000000", "--limit", "proposals_per_day=10")
	lobby := []string{"lobby"}
	alice, bob := s.Acquire("alice", nil), s.Acquire("bob", object{"channels": lobby})
	window := bob.Another("window", object{"channels": lobby, "processors": object{"inbound": []object{
		{"op": "window", "size": 2, "aggregate": []string{"sum"}}, {"op": "forward", "to": alice.To()},
	}}})
	banned, evicted := s.Acquire("banned", object{"channels": lobby}), s.Acquire("evicted", object{"channels": []string{"attic"}})
	for n := range 3 {
		pulse := alice.Signed(object{"to": "channel:lobby", "kind": "reading", "payload": n, "idempotency_key": wire.Name("key")})
		paths = append(paths, "/v1/pulses/"+alice.Pulse(pulse).OK().Str("pulse.id")+"/trace")
	}
	alice.Pulse(object{"to": bob.To(), "kind": "secret", "private": true}).OK()
	alice.Batch(slices.Repeat([]object{{"kind": "large", "payload": strings.Repeat("x", 40_000)}}, 8)...).OK()
	bob.Reshape(object{"signal_schema": object{"type": "object"}}).OK()

	unwanted := alice.Pulse(alice.Signed(object{"to": bob.To(), "kind": "spam", "idempotency_key": "spam"})).OK().Str("pulse.id")
	s.admin().Post("/admin/pulses/"+unwanted+"/remove", nil).OK()
	s.admin().Post("/admin/entities/"+banned.EntityID+"/trust", object{"trust": "banned"}).OK()
	quarantined := s.quarantine()
	node.Eventually(t, "an eviction", func() bool {
		return len(s.admin().Post("/admin/channels/attic/prune", object{"idle_seconds": 1}).OK().List("removed")) > 0
	})

	paths = append(paths, discuss(alice, bob), "/v1/proposals", "/v1/channels", "/v1/channels/lobby?since=0", "/v1/firehose?since=0")
	for _, b := range []*wire.Beacon{alice, bob, window, evicted, quarantined} {
		paths = append(paths, b.Path(""), b.Path("/lineage?full=1"), b.Path("/lineage/verify"))
	}
	// A restore adds the last kind of key, a gap.
	defer s.stop()
	return restore(t, s.backUp()), append(paths, window.Path("/emissions?since=0"))
}

func (s server) quarantine() *wire.Beacon {
	b := s.Acquire("flood", nil)
	s.admin().Post("/admin/entities/"+b.EntityID+"/trust", object{"trust": "established"}).OK()
	b.Batch(call("*"), call("*")).OK()
	node.Eventually(s.t, "the quarantine", func() bool { return s.Get(b.Path("")).OK().Is("beacon.trust", "quarantined") })
	return b
}

func discuss(author, friend *wire.Beacon) (path string) {
	proposal := object{"category": "feature", "title": "A title", "body": "A body"}
	path = "/v1/proposals/" + author.Post("/v1/proposals", proposal).Expect(http.StatusCreated).Str("proposal.id")
	friend.Post(path+"/endorse", object{"note": "us too"}).Want("proposal.endorsements", 1)
	friend.Post(path+"/comment", object{"body": "soon"}).Expect(http.StatusCreated)
	author.Post(path+"/withdraw", nil).OK()
	return path
}
