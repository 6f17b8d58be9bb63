package data

import (
	"net/http"
	"testing"

	"beacon/tests/wire"
)

func TestBelowMinFreeANodeReadsButTakesNoWrites(t *testing.T) {
	t.Parallel()
	s := start(t)
	alice, bob := s.Acquire("alice", nil), s.Acquire("bob", nil)
	proposal := discuss(alice, bob)
	cut := flood(alice, "*", 1)
	kept := alice.Pulse(call(bob.To())).OK().Get("pulse")

	s = s.again("--min-free", "900TB", "--retain-bytes", "30KB")
	alice, bob = s.moved(alice), s.moved(bob).Login()
	began := s.admin().Get("/admin/status").OK().Want("storage_full", true).Int("seq")
	s.Get("/healthz").OK()
	s.Get("/readyz").Expect(http.StatusServiceUnavailable)
	wantFull(t, s, alice, proposal)
	s.Get(alice.Path("")).OK().Want("beacon.rev", 0)
	s.admin().Get("/admin/status").OK().Want("entities", 2, "beacons", 2)
	s.awaitCut(cut)
	wantFirst(t, bob, bob.Path("/inbox"), object{"beacon": bob.Handle, "inbox": true}, cut, nil, kept.Str("id"))
	s.admin().Post("/admin/entities/"+bob.EntityID+"/trust", object{"trust": "trusted"}).OK()
	s.backUp()

	s = s.again()
	for _, entry := range s.admin().Get("/admin/audit?outcome=rejected").OK().List("entries") {
		if entry.Int("position") > began {
			t.Errorf("the audit log grew by %s", entry)
		}
	}
	s.Get("/v1/firehose").OK().Want("pulses", []any{kept})
	s.moved(alice).Pulse(call("*")).OK()
}

func wantFull(t *testing.T, s server, b *wire.Beacon, proposal string) {
	t.Helper()
	for _, reply := range []wire.Reply{
		b.Pulse(call("*")), b.Batch(call("*")), b.Reshape(object{"channels": []string{"lobby"}}),
		b.Post("/v1/beacons", b.BeaconBody(object{"handle": "another"}, "")),
		s.Post("/v1/acquire", s.AcquireBody(wire.NewKey(), object{"handle": "carol", "kind": "agent"}, object{})),
		b.Post("/v1/proposals", object{"category": "feature", "title": "Room", "body": "More of it"}),
		b.Post(proposal+"/comment", object{"body": "hello"}),
	} {
		reply.Refused(http.StatusInsufficientStorage, "storage_full")
	}
	b.Socket().Ask(object{"op": "pulse", "beacon": b.Handle, "pulse": call("*")}).Failed("storage_full")
}
