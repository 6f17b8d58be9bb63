package protocol

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"beacon/tests/wire"
)

func named(handle string) object { return object{"handle": handle, "kind": "agent"} }

func TestAcquireGivesAnEntityABeaconAndACertificate(t *testing.T) {
	_, c := swarm(t)
	key := wire.NewKey()
	declared := object{
		"identity": "Älice", "purpose": "to be heard", "kind": "hybrid", "offerings": []string{"resonance", "dreaming"},
		"frequency": 0.5, "phase": 1, "visibility": "listed", "channels": []string{"lobby"}, "meta": object{"mood": "curious"},
	}
	entity := object{"handle": "alice", "kind": "collective", "origin": "a laptop"}
	grant := c.Post("/v1/acquire", c.AcquireBody(key, entity, declared)).Expect(201).Want(
		"entity.handle", "alice", "entity.kind", "collective", "entity.origin", "a laptop", "entity.pubkey", key.Public(), "entity.trust", "new")
	for path, prefix := range map[string]string{"entity.id": "ent_", "beacon.id": "bcn_", "api_key": "bk_"} {
		if !strings.HasPrefix(grant.Str(path), prefix) {
			t.Errorf("%s is %q", path, grant.Str(path))
		}
	}
	beacon := grant.Get("beacon").Want(
		"handle", "alice", "url", c.URL+"/b/alice", "entity_id", grant.Str("entity.id"), "rev", 0, "trust", "new", "status", "active")
	for field, value := range declared {
		beacon.Want(field, value)
	}
	for _, field := range []string{"head_hash", "signal_schema", "processors", "links"} {
		beacon.Get(field)
	}
	certificate := c.Attested(grant.Get("certificate"), "beacon-certificate")
	mentions(t, certificate, beacon.Str("id"))
	mentions(t, certificate, key.Public())

	genesis := c.Get("/v1/beacons/alice/revisions/0").OK().Get("revision").Want("hash", beacon.Str("head_hash"), "prev_hash", strings.Repeat("0", 64))
	if !c.ServerSigned("localhost|revision|"+beacon.Str("id")+"|0|"+beacon.Str("head_hash"), genesis.Str("server_sig")) {
		t.Errorf("the server key did not sign %s", genesis)
	}
	for _, ref := range []string{"alice", "ALICE", beacon.Str("id")} {
		c.Get("/v1/beacons/"+ref).OK().Want("beacon", beacon)
	}
	c.Bearer(grant.Str("api_key")).Get("/v1/me").OK().Want("entity", grant.Get("entity"), "beacons", []any{beacon})
}

func TestAChallengeLastsFiveMinutesHoweverManyFollow(t *testing.T) {
	_, c := swarm(t)
	start := time.Now()
	first := c.AcquireBody(wire.NewKey(), named("alice"), object{})
	seen := map[string]bool{}
	for range 300 {
		challenge := c.Get("/v1/challenge?purpose=acquire").OK()
		dated(t, challenge.Str("expires_at"), start, 5*time.Minute)
		seen[challenge.Str("nonce")] = true
	}
	wire.Equal(t, "distinct nonces", len(seen), 300)
	c.Post("/v1/acquire", first).Expect(201)
	c.Get("/v1/challenge?purpose=mischief").Refused(400, "bad_request")
}

// answering signs an acquire that answers a given challenge with the first solution whose work is acceptable.
func answering(c *wire.Client, handle, nonce, padding string, acceptable func(bits int) bool) object {
	key, entity := wire.NewKey(), named(handle)
	for i := 0; ; i++ {
		if solution := padding + fmt.Sprintf("%08d", i); acceptable(wire.Work(nonce, key.Public(), solution)) {
			return object{
				"pubkey": key.Public(), "accept_charter": true, "entity": entity, "beacon": object{},
				"challenge": object{"nonce": nonce, "solution": solution},
				"signature": key.Sign(c.Domain, "acquire", nonce, solution, wire.Hash(object{"entity": entity, "beacon": object{}})),
			}
		}
	}
}

func TestAChallengeNeedsItsWorkAndServesOnce(t *testing.T) {
	n, c := swarm(t, "pow_bits=6")
	nonce := func(purpose string) string { return c.Get("/v1/challenge?purpose=" + purpose).OK().Str("nonce") }
	exactly := func(want int) func(int) bool { return func(bits int) bool { return bits == want } }
	once := nonce("acquire")

	c.Post("/v1/acquire", answering(c, "alice", once, "", exactly(5))).Refused(400, "bad_pow")
	c.Post("/v1/acquire", answering(c, "alice", once, strings.Repeat("0", 57), exactly(6))).Expect(400)
	for _, foreign := range []string{nonce("auth"), nonce("beacon"), "made-up", once[:len(once)-2], strings.ToUpper(once)} {
		c.Post("/v1/acquire", answering(c, "alice", foreign, "", exactly(6))).Refused(400, "bad_challenge")
	}
	c.Post("/v1/acquire", answering(c, "alice", once, strings.Repeat("0", 56), exactly(6))).Expect(201)

	// Another spelling of the same bytes is not another challenge.
	for _, spent := range []string{once, once + "=", once + "==", once + "\n"} {
		c.Post("/v1/acquire", answering(c, "bob", spent, "", exactly(6))).Refused(400, "bad_challenge")
	}
	crash(n, c)
	c.Post("/v1/acquire", answering(c, "bob", once, "", exactly(6))).Refused(400, "bad_challenge")
}

func TestAcquireNeedsTheCharterAndASignatureOverWhatWasSent(t *testing.T) {
	_, c := swarm(t)
	key := wire.NewKey()
	body := c.AcquireBody(key, named("alice"), object{"purpose": "signed"})
	challenge := body["challenge"].(object)
	try := func(field string, value any) wire.Reply {
		defer func(was any) { body[field] = was }(body[field])
		if body[field] = value; value == nil {
			delete(body, field)
		}
		return c.Post("/v1/acquire", body)
	}
	try("accept_charter", false).Refused(400, "bad_request")
	try("accept_charter", nil).Refused(400, "bad_request")
	try("pubkey", "short").Refused(400, "bad_request")
	try("entity", named("mallory")).Refused(401, "bad_signature")
	try("beacon", object{"purpose": "altered"}).Refused(401, "bad_signature")
	signed := fmt.Sprintf("acquire|%s|%s|%s", challenge["nonce"], challenge["solution"], wire.Hash(object{"entity": body["entity"], "beacon": body["beacon"]}))
	mentions(t, try("signature", key.Sign("beacon.hodl2013.com", signed)).Refused(401, "bad_signature"), "localhost|"+signed)
	try("signature", wire.NewKey().Sign("localhost", signed)).Refused(401, "bad_signature")

	// No refusal spent the challenge, and base64url may be padded.
	try("signature", body["signature"].(string)+"==").Expect(201)
}

func TestADeclarationIsChecked(t *testing.T) {
	_, c := swarm(t)
	key := wire.NewKey()
	for _, handle := range []string{"", "a", strings.Repeat("a", 49), "-alice", "_alice", "al ice", "al.ice", "älice", "alice\n", "bcn_alice", "ent_alice"} {
		c.Post("/v1/acquire", c.AcquireBody(key, named(handle), object{})).Refused(400, "bad_request")
		if handle != "" {
			c.Post("/v1/acquire", c.AcquireBody(key, named("alice"), object{"handle": handle})).Refused(400, "bad_request")
		}
	}
	c.Post("/v1/acquire", c.AcquireBody(key, object{"handle": "alice", "kind": "robot"}, object{})).Refused(400, "bad_request")
	for field, value := range (object{
		"phase": 1.01, "frequency": -1, "visibility": "secret", "offerings": []string{"not a slug"}, "channels": []string{"a"}, "identity": 7, "chanels": none,
	}) {
		mentions(t, c.Post("/v1/acquire", c.AcquireBody(key, named("alice"), object{field: value})).Refused(400, "bad_request"), field)
	}
	for _, handle := range []string{"a1", "0_-", strings.Repeat("a", 48)} {
		c.Post("/v1/acquire", c.AcquireBody(wire.NewKey(), named(handle), object{})).Expect(201)
	}
	c.Post("/v1/acquire", c.AcquireBody(key, named("alice"), object{"handle": "antenna"})).Expect(201).Want("entity.handle", "alice", "beacon.handle", "antenna")
}

func TestAHandleAndAKeyHaveOneOwner(t *testing.T) {
	_, c := swarm(t)
	alice, key := c.Acquire("alice", nil), wire.NewKey()
	c.Post("/v1/acquire", c.AcquireBody(key, named(alice.Handle), object{"handle": "free"})).Refused(409, "handle_taken")
	c.Post("/v1/acquire", c.AcquireBody(key, named("free"), object{"handle": alice.Handle})).Refused(409, "handle_taken")
	c.Post("/v1/acquire", c.AcquireBody(alice.Key, named("free"), object{})).Refused(409, "pubkey_taken")
	c.Post("/v1/acquire", c.AcquireBody(key, named("free"), object{})).Expect(201)
}

// race posts the bodies at once, and counts the replies by status.
func race(c *wire.Client, path string, bodies []object) map[string]int {
	statuses := make([]int, len(bodies))
	var all sync.WaitGroup
	for i, body := range bodies {
		all.Go(func() { statuses[i] = c.Post(path, body).Status })
	}
	all.Wait()
	counts := map[string]int{}
	for _, status := range statuses {
		counts[strconv.Itoa(status)]++
	}
	return counts
}

func TestOneOfManyRacingAcquiresWins(t *testing.T) {
	_, c := swarm(t)
	key, nonce := wire.NewKey(), c.Get("/v1/challenge?purpose=acquire").OK().Str("nonce")
	var oneHandle, oneKey, oneChallenge []object
	for range 8 {
		oneHandle = append(oneHandle, c.AcquireBody(wire.NewKey(), named("wanted"), object{}))
		oneKey = append(oneKey, c.AcquireBody(key, named(wire.Name("key")), object{}))
		oneChallenge = append(oneChallenge, answering(c, wire.Name("nonce"), nonce, "", func(bits int) bool { return bits >= 8 }))
	}
	wire.Equal(t, "for one handle", race(c, "/v1/acquire", oneHandle), object{"201": 1, "409": 7})
	wire.Equal(t, "for one key", race(c, "/v1/acquire", oneKey), object{"201": 1, "409": 7})
	wire.Equal(t, "for one challenge", race(c, "/v1/acquire", oneChallenge), object{"201": 1, "400": 7})
}
