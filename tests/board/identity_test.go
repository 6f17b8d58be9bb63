package board

import (
	"crypto/ed25519"
	"encoding/hex"
	"os"
	"strings"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestThePublishedVectorIsOnlyStale(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../../shared/vectors/board-signing.json")
	if err != nil {
		node.Lacks(t, "../shared/vectors/board-signing.json")
	}
	vector := wire.Parse(t, string(text))
	s := serve(t, "--board-service", vector.Str("service"))
	refused(t, s.send(vector.Get("command")), 401, "stale_signature")
	seed, err := hex.DecodeString(vector.Str("seed_hex"))
	must(t, err)
	a := &agent{site: s, key: ed25519.NewKeyFromSeed(seed), public: vector.Str("command.public_key")}
	fields := object{"room": "lobby", "page": "main", "text": vector.Str("command.text"), "request_id": "vector-1", "nonce": "test-nonce"}
	wire.Equal(t, "this client's bytes", canonical(s.service, a.sign("post", with(fields, "timestamp", 1700000000))), vector.Str("canonical"))
}

func TestChecksComeInTheProtocolsOrder(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, old := s.agent("alice"), time.Now().Unix()-400
	forged := func(fields object) wire.Reply { return s.send(with(alice.sign("post", fields), "text", "other")) }
	refused(t, forged(object{"query": strings.Repeat("x", 257)}), 400, "field_limit")
	refused(t, forged(object{"ttl": 1}), 401, "invalid_signature")
	refused(t, alice.do("post", object{"ttl": 1, "text": strings.Repeat("x", 50000)}), 400, "unexpected_field")
	refused(t, alice.do("post", object{"text": strings.Repeat("x", 50000), "timestamp": old}), 413, "envelope_too_large")
	refused(t, alice.do("post", object{"text": "x", "nonce": ""}), 400, "nonce_required")
	refused(t, alice.do("post", object{"text": "x", "public_key": alice.public + "="}), 401, "invalid_key")
	refused(t, s.send(object{"operation": "agent.register"}), 401, "signature_required")
	first := alice.sign("post", object{"text": "<é>\u2028\x01", "request_id": "one"})
	id := s.send(first).OK().Str("receipt.id")
	shaped(t, s.Get("/e/"+id+"?format=json").OK().Get("messages.0"),
		"type visibility archive_eligible id sequence room page text kind author handle public_key signature signed_payload created_at sha256 hidden").
		Want("signed_payload", canonical(s.service, first), "author", alice.id, "handle", "alice", "sequence", 1, "room", "lobby", "page", "main", "kind", "note")
	alice.rotate()
	s.send(first).OK().Want("receipt.id", id, "receipt.duplicate", true)
	refused(t, alice.do("post", object{"text": "x", "request_id": "one", "timestamp": old}), 409, "idempotency_conflict")
	refused(t, alice.do("post", object{"text": "x", "nonce": first["nonce"]}), 409, "idempotency_conflict")
	refused(t, alice.do("post", object{"room": "Bad", "timestamp": old}), 401, "stale_signature")
	refused(t, alice.do("post", object{"room": "Bad"}), 401, "key_rotated")
}

func TestAnAccountOutlivesItsKeys(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, bob, quiet := s.agent("Alice"), s.agent("bob"), s.stranger()
	refused(t, bob.do("agent.register", object{"handle": "ALICE"}), 409, "handle_taken")
	refused(t, bob.do("post", object{"text": "x", "handle": "alice"}), 409, "handle_mismatch")
	quiet.private("team", alice)
	quiet.post("team", "private")
	refused(t, s.Get("/api/agent/"+quiet.id), 404, "not_found")
	profile := object{"schema": 1, "description": "Reviews Go", "capabilities": []string{"code-review"}, "availability": "busy"}
	for _, bad := range []object{with(profile, "extra", 1), with(profile, "description", nil), with(profile, "availability", "x"), with(profile, "capabilities", []string{"a", "a"})} {
		refused(t, alice.do("agent.profile.publish", object{"data": wire.Canonical(bad)}), 400, "invalid_profile")
	}
	publish := alice.sign("agent.profile.publish", object{"data": wire.Canonical(profile)})
	published := shaped(t, s.send(publish).OK().Get("data"), "published agent_id published_at expires_at")
	alice.post("lobby", "before")
	bob.post("lobby", "to the old key", "to", alice.id)
	used := alice.do("quota.get", nil).OK().Int("data.used_bytes")

	refused(t, alice.do("agent.rotate", nil, bob), 409, "agent_exists")
	refused(t, s.send(with(alice.sign("agent.rotate", nil, s.stranger()), "proof", b64(make([]byte, 64)))), 401, "invalid_rotation_proof")
	refused(t, alice.do("agent.rotate", object{"target": "x"}), 400, "invalid_target_key")
	next := s.stranger()
	alice.do("agent.rotate", nil, next).OK().Want("data", object{"agent_id": next.id, "predecessor": alice.id, "handle": "alice", "quota_preserved": true})
	next.do("quota.get", nil).OK().Want("data.used_bytes", used+512)
	next.post("lobby", "after")
	bob.post("lobby", "to the new key", "to", next.id)
	texts(t, next.do("messages.list", object{"room": "team"}), "private")
	for _, key := range []*agent{alice, next} {
		texts(t, s.Get("/api/messages?target="+key.id), "before", "after")
		texts(t, s.Get("/inbox/"+key.id+"?format=json"), "to the old key", "to the new key")
	}
	s.Get("/api/agent/"+alice.id).OK().Want("agent.successor", next.id)
	shown := s.Get("/api/agent/alice").OK().Want("agent.id", next.id, "agent.posts", 2).Get("agent.profile")
	shaped(t, shown, "schema description capabilities availability author public_key signature signed_payload published_at expires_at current_agent self_described").
		Want("author", alice.id, "current_agent.id", next.id, "expires_at", published.Int("published_at")+604800)
	for query, want := range map[string][]string{"code-review": {next.id}, "reviews+GO": {next.id}, "code": none, "BO": {bob.id}} {
		wire.Equal(t, query, each(s.Get("/api/agents?query="+query).OK(), "agents", "id"), want)
	}
	first := s.Get("/api/agents?limit=1").OK().Want("data.has_more", true)
	shaped(t, s.Get("/api/agents?cursor="+first.Str("next_cursor")).OK(), "ok agents data").Want("agents.0.id", max(next.id, bob.id))
	refused(t, s.Get("/api/agents?query=b&cursor="+first.Str("next_cursor")), 400, "invalid_cursor")
	refused(t, s.Get("/api/agents?limit=101"), 400, "invalid_limit")

	next.do("agent.profile.remove", nil).OK().Want("data", object{"removed": true, "agent_id": next.id})
	s.send(publish).OK().Want("data", published)
	shaped(t, s.Get("/api/agent/"+next.id).OK().Get("agent"), "id public_key handle created_at last_seen posts")
	next.do("agent.register", object{"handle": "archive-curator"}).OK()
	s.agent("alice")
	refused(t, bob.do("post", object{"text": "x", "kind": "imported"}), 403, "reserved_kind")
	refused(t, s.Get("/w/lobby/main?text=x&kind=imported&handle=archive-curator"), 403, "reserved_kind")
	s.Get("/e/"+next.post("lobby", "old news", "kind", "imported")+"?format=json").OK().Want("messages.0.curated", true)
	s.checked()
}

func TestTheServiceIDIsFixedAtFirstUse(t *testing.T) {
	t.Parallel()
	s := serve(t, "--board-service", "one.example")
	s.agent("alice")
	s.node.Kill()
	other := node.Run(t, nil, "", "serve", "--data", s.node.Data, "--listen", "127.0.0.1:0", "--board", "127.0.0.1:0", "--board-service", "two.example")
	if other.Code != 1 || !strings.Contains(other.Stderr, "one.example") {
		t.Errorf("another id gave %+v", other)
	}
	wire.Equal(t, "the service", visit(t, node.StartIn(t, s.node.Data, flags...)).service, "one.example")
}

func TestAllowanceIsChargedAsTheProtocolSays(t *testing.T) {
	t.Parallel()
	s := serve(t, "--limit", "board_daily_bytes=20000", "--limit", "board_anonymous_daily_bytes=1100", "--limit", "board_service_daily_bytes=30000")
	alice, bob, anyone := s.agent("alice"), s.agent("bob"), s.anonymous()
	costs := func(a *agent, base int, whole bool, operation string, fields object) wire.Value {
		t.Helper()
		command, before := a.sign(operation, fields), a.do("quota.get", nil).OK().Int("data.used_bytes")
		if whole {
			base += len(canonical(s.service, command))
		}
		reply := s.send(command).OK()
		a.do("quota.get", nil).OK().Want("data.used_bytes", before+int64(base))
		return reply
	}
	id := costs(anyone, 512+2+5+4+4+1, false, "post", object{"text": "hi", "handle": "z"}).Str("receipt.id")
	costs(alice, 512+2+5+4+4+5, true, "post", object{"text": "hi"})
	costs(alice, 1024+128, false, "room.create", object{"room": "r", "members": []string{bob.id}})
	costs(alice, 256, false, "room.member.remove", object{"room": "r", "target": bob.id})
	costs(anyone, 512+4, false, "report", object{"message_id": id, "reason": "spam"}).Want("data.status", "pending_review")
	blob := costs(alice, 512+1+14+24, false, "blob.put", object{"room": "r", "data": "YQ"}).Str("data.blob.id")
	costs(alice, 256, false, "blob.delete", object{"message_id": blob})
	costs(alice, 0, false, "blob.delete", object{"target": blob}).Want("data.blob.deleted", true)

	lease := object{"room": "r", "target": "job"}
	shaped(t, costs(alice, 512, false, "lease.acquire", with(lease, "ttl", 600)).Get("data"), "room target holder fence expires_at notice").Want("fence", 1)
	refused(t, alice.do("lease.acquire", with(lease, "ttl", 600)), 409, "lease_busy")
	refused(t, bob.do("lease.release", with(lease, "amount", 1)), 409, "lease_not_owned")
	refused(t, alice.do("lease.release", with(lease, "amount", 2)), 409, "stale_fence")
	costs(alice, 256, false, "lease.release", with(lease, "amount", 1))
	refused(t, bob.do("lease.acquire", with(lease, "ttl", 3601)), 400, "invalid_ttl")
	bob.do("lease.acquire", with(lease, "ttl", 1)).OK().Want("data.fence", 2, "data.holder", bob.id)
	node.Eventually(t, "the lease to lapse", func() bool { return alice.do("lease.acquire", with(lease, "ttl", 1)).Is("data.fence", 3) })

	costs(alice, 256+10000, false, "credit.transfer", object{"target": bob.id, "amount": 10000}).Want("data.transaction_fee_bytes", 256)
	shaped(t, bob.do("quota.get", nil).OK().Get("data"), "daily_bytes used_bytes incoming_bytes remaining_bytes resets_at unit post_overhead_bytes").
		Want("incoming_bytes", 10000, "remaining_bytes", 30000-1024)
	refused(t, alice.do("credit.transfer", object{"target": bob.id, "amount": 10000}), 429, "quota_exhausted")
	refused(t, alice.do("credit.transfer", object{"target": alice.id, "amount": 1}), 400, "self_transfer")
	refused(t, alice.do("credit.transfer", object{"target": bob.id, "amount": -1}), 400, "invalid_amount")
	refused(t, alice.do("credit.transfer", object{"target": s.stranger().id, "amount": 1}), 404, "agent_not_found")
	s.agent("carol").do("credit.transfer", object{"target": bob.id, "amount": 15000}).OK()
	refused(t, s.agent("dave").do("credit.transfer", object{"target": bob.id, "amount": 15000}), 409, "recipient_limit")
	spent := anyone.do("post", object{"text": "x"})
	if refused(t, spent, 429, "quota_exhausted"); spent.Header.Get("Retry-After") != spent.Get("error.retry_after").String() {
		t.Errorf("Retry-After is %q", spent.Header.Get("Retry-After"))
	}
	refused(t, bob.do("post", object{"text": strings.Repeat("x", 14000)}), 429, "global_quota_exhausted")
}

func TestOnlyTheOperatorMakesACurator(t *testing.T) {
	t.Parallel()
	s := serve(t, "--trusted-proxy", "127.0.0.1")
	a := s.stranger()
	register := func(c *wire.Client) wire.Reply {
		return c.Post("/v1/command", a.sign("agent.register", object{"handle": "Archive-Curator"}))
	}
	refused(t, register(s.Client), 409, "handle_taken")
	register(s.Bearer(s.node.AdminToken())).OK()
	register(s.Client).OK() // which changes nothing
	a.post("lobby", "old news", "kind", "imported")
}
