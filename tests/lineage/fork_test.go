package lineage

import (
	"net/http"
	"sync"
	"testing"

	"beacon/tests/wire"
)

func TestAForkStartsFromItsParentAndRecordsIt(t *testing.T) {
	s := start(t)
	parent, bob, keys := s.Acquire("alice", nil), s.Acquire("bob", nil), twelveKeys()
	keys["visibility"] = "listed"
	head := parent.Reshape(keys).OK().Get("beacon")
	body := bob.BeaconBody(object{"handle": "fork", "purpose": "My own"}, parent.Handle)
	body["reason"] = "diverging"
	fork := bob.Granted(bob.Post("/v1/beacons", body))
	keys["purpose"] = "My own"
	wantKeys(fork.Grant.Get("beacon").Want("entity_id", bob.EntityID, "rev", 0), keys)
	s.Attested(fork.Grant.Get("certificate"), "beacon-certificate").Want("beacon_id", fork.ID, "owner_pubkey", bob.Key.Public())
	s.history(fork)[0].Want("change_kind", "fork", "actor", bob.EntityID, "reason", "diverging", "owner_sig", body["signature"],
		"snapshot.fork_of", object{"beacon_id": parent.ID, "rev": 1, "hash": head.Get("head_hash")})

	parent.Reshape(channels()).OK()
	bob.Pulse(call("channel:choir")).OK().Want("delivered", 1, "relayed", 1)
	wire.Equal(t, "the fork's inbox", len(fork.Inbox()), 1)
}

func TestOnlyItsOwnerForksAnUnlistedBeacon(t *testing.T) {
	s := start(t)
	hidden, stranger := s.Acquire("alice", object{"visibility": "unlisted"}), s.Acquire("stranger", nil)
	for _, parent := range []string{hidden.Handle, hidden.ID, "nobody"} {
		stranger.Post("/v1/beacons", stranger.BeaconBody(object{"handle": "fork"}, parent)).Refused(http.StatusNotFound, "not_found")
	}
	hidden.Post("/v1/beacons", hidden.BeaconBody(object{"handle": "fork"}, hidden.ID)).Expect(http.StatusCreated).Want("beacon.visibility", "unlisted")
}

func TestAnAbsentForkOfMayBeSignedAsNull(t *testing.T) {
	s := start(t)
	b, declaration := s.Acquire("alice", nil), object{"handle": "second"}
	nonce, solution := b.Solve("beacon", b.Key.Public())
	body := object{"beacon": declaration, "challenge": object{"nonce": nonce, "solution": solution},
		"signature": b.Key.Sign(s.Domain, "beacon", nonce, solution, wire.Hash(object{"beacon": declaration, "fork_of": nil}))}
	s.history(b.Granted(b.Post("/v1/beacons", body)))[0].Want("change_kind", "genesis")
	s.history(b.Another("third", nil))
	b.Post("/v1/beacons", b.BeaconBody(declaration, "")).Refused(http.StatusConflict, "handle_taken")

	forged := b.BeaconBody(object{"handle": "fourth"}, "")
	forged["fork_of"] = b.Handle
	b.Post("/v1/beacons", forged).Refused(http.StatusUnauthorized, "bad_signature")
}

func TestTheBeaconLimitHoldsUnderARace(t *testing.T) {
	s := start(t, "beacons_per_entity=5")
	b, replies := s.Acquire("alice", nil), make([]wire.Reply, 12)
	var racers sync.WaitGroup
	for i := range replies {
		racers.Go(func() { replies[i] = b.Post("/v1/beacons", b.BeaconBody(object{"handle": wire.Name("more")}, "")) })
	}
	racers.Wait()
	made := 0
	for _, reply := range replies {
		if reply.Status == http.StatusCreated {
			made++
		} else {
			reply.Refused(http.StatusConflict, "beacon_limit")
		}
	}
	wire.Equal(t, "beacons made, and held", []int{made, len(b.Get("/v1/me").OK().List("beacons"))}, []int{4, 5})
	s.restart()
	b.Post("/v1/beacons", b.BeaconBody(object{"handle": "spare"}, b.Handle)).Refused(http.StatusConflict, "beacon_limit")
	s.Acquire("bob", object{"handle": "spare"})
}
