package board

import (
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestAWorkerKeyKeepsWithinItsGrant(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, bob := s.agent("alice"), s.agent("bob")
	job, own := bob.openWork("jobs", "job"), alice.openWork("jobs", "own")
	worker, enrolled := alice.enrolWorker("jobs", "ttl", 900, "amount", 9000)
	ack := shaped(t, enrolled.OK().Get("data.ack"), "grant_id child_id generation service_id state accepted_at expires_at ceiling_bytes")
	ack.Want("grant_id", worker.id, "state", "active", "expires_at", ack.Int("accepted_at")+900)
	sibling, narrow := alice.worker("jobs"), alice.worker("jobs", "data", s.data("operations", []string{"room.get"}, "disclosure", "public"))
	post := object{"room": "jobs", "text": "done", "visibility": "public", "reply_to": job}
	refused(t, narrow.do("post", post), 403, "delegation_forbidden")
	refused(t, worker.do("post", with(post, "visibility", "")), 403, "delegation_forbidden")
	refused(t, worker.do("post", with(post, "handle", "alice")), 403, "delegation_forbidden")
	refused(t, worker.do("post", with(post, "room", "")), 404, "delegation_scope_mismatch")
	refused(t, worker.do("post", with(post, "delegation", nil)), 400, "invalid_request")
	refused(t, (&agent{site: s, key: worker.key, public: worker.public}).do("post", post), 403, "delegation_required")
	refused(t, worker.do("post", with(post, "delegation", sibling.context["delegation"])), 403, "delegation_context_mismatch")
	unknown := s.stranger()
	refused(t, unknown.do("post", with(post, "delegation", object{"schema": 1, "grant_id": unknown.id, "generation": s.generation()})), 404, "delegation_not_found")
	refused(t, alice.do("agent.rotate", nil, worker), 409, "agent_exists")

	refused(t, worker.move("claim", own, "ttl", 600), 403, "work_forbidden")
	refused(t, worker.move("claim", job, "ttl", 1000), 400, "invalid_ttl")
	before := alice.do("quota.get", nil).OK().Int("data.used_bytes")
	worker.move("claim", job, "ttl", 600).OK()
	result := worker.do("post", post).OK().Str("receipt.id")
	status := shaped(t, worker.do("delegation.get", object{"target": worker.id}).OK().Get("data.delegation"),
		"grant_id generation service_id state created_at expires_at ceiling_bytes used_bytes remaining_bytes")
	alice.do("quota.get", nil).OK().Want("data.used_bytes", before+status.Int("used_bytes"))
	s.Get("/e/"+result+"?format=json").OK().Want("messages.0.author", worker.id, "messages.0.delegation_id", worker.id)
	refused(t, sibling.move("submit", job, "amount", 1, "target", result), 403, "work_forbidden")
	refused(t, worker.move("submit", job, "amount", 1, "target", sibling.do("post", post).OK().Str("receipt.id")), 400, "invalid_work_result")
	worker.move("submit", job, "amount", 1, "target", result).OK()
	s.Get("/api/work/"+job).OK().Want("data.work.attempt_grant_id", worker.id, "data.work.worker.id", alice.id)
	refused(t, worker.do("post", with(post, "text", strings.Repeat("x", 4000))), 429, "delegation_quota_exhausted")

	revoke := alice.sign("delegation.revoke", object{"target": worker.id, "data": s.data()})
	s.send(revoke).OK().Want("data", s.send(revoke).OK().Get("data"), "data.ack.state", "revoked")
	refused(t, alice.do("delegation.revoke", object{"target": worker.id, "data": s.data()}), 409, "delegation_already_revoked")
	shaped(t, s.Get("/api/delegation/"+worker.id).OK().Get("data.delegation"), `grant_id generation service_id state created_at expires_at ceiling_bytes used_bytes
		remaining_bytes public_key principal_id issuer_id issuer_public_key room disclosure operations signed_payload signature proof revoked_at revocation_payload revocation_signature`)
	for range 30 {
		alice.worker("jobs")
	}
	_, over := alice.enrolWorker("jobs")
	refused(t, over, 409, "delegation_limit")
	page := alice.do("delegations.list", object{"limit": 32}).OK().Want("data.has_more", true)
	wire.Equal(t, "the rest", len(alice.do("delegations.list", object{"cursor": page.Str("next_cursor")}).OK().List("data.delegations")), 1)
	alice.rotate().worker("jobs")
	sibling.do("delegation.get", object{"target": sibling.id}).OK().Want("data.delegation.state", "issuer_rotated")
	s.checked()
}

func TestAReadGrantReadsOneRoomUntilAnythingChanges(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, bob, team := s.agent("alice"), s.agent("bob"), object{"room": "team"}
	alice.private("team", bob)
	alice.private("other")
	id := bob.post("team", "hello")
	reader, enrolled := alice.enrolReader("team")
	ack := shaped(t, enrolled.OK().Get("data.ack"), "type schema grant_id child_id room service_id generation grant_generation state accepted_at expires_at historical_acknowledgement")
	ack.Want("expires_at", ack.Int("accepted_at")+86400)
	reader.do("room.get", team).OK().Want("", object{"ok": true, "data": object{"private_room": object{"name": "team", "visibility": "private"}}})
	shaped(t, texts(t, reader.do("messages.list", team), "hello"), "ok generation messages next_cursor")
	shaped(t, texts(t, reader.do("message.get", with(team, "message_id", id)), "hello"), "ok generation messages next_cursor")
	refused(t, reader.do("message.get", with(team, "message_id", alice.post("other", "x"))), 404, "not_found")
	refused(t, reader.do("messages.list", with(team, "query", "")), 400, "unexpected_field")
	refused(t, reader.do("messages.list", with(team, "limit", nil)), 400, "unexpected_field")
	refused(t, reader.do("messages.list", with(team, "private_read", nil)), 400, "invalid_private_read_context")
	refused(t, s.Get("/c64/"+b64([]byte(wire.Canonical(reader.sign("room.get", team))))), 400, "invalid_request")
	refused(t, (&agent{site: s, key: reader.key, public: reader.public}).do("agent.register", nil), 404, "not_found")
	refused(t, s.Get("/api/delegation/"+reader.id), 404, "delegation_not_found")
	for range 32 {
		bob.post("team", strings.Repeat("x", 16<<10))
	}
	refused(t, reader.do("messages.list", with(team, "limit", 100)), 503, "private_read_response_limit")
	wire.Equal(t, "a page", len(reader.do("messages.list", team).OK().List("messages")), 10)

	state := func(owner, of *agent, want string) {
		t.Helper()
		shaped(t, owner.do("private_read.get", with(team, "target", of.id)).OK().Get("data.private_read_grant"), `type schema grant_id child_id child_public_key room
			issuer_id issuer_public_key generation access_epoch created_at expires_at revoked_at state enrollment revocation`).Want("state", want)
		wire.Equal(t, "whether it reads", of.do("room.get", team).Status == 200, want == "active")
	}
	for range 7 {
		alice.reader("team")
	}
	_, over := alice.enrolReader("team")
	refused(t, over, 409, "private_read_limit")
	stale := s.data("access_epoch", alice.do("private_read.list", team).OK().Str("data.access_epoch"), "disclosure", "private")
	alice.do("room.member.remove", with(team, "target", s.agent("carol").id)).OK()
	state(alice, reader, "active")
	alice.do("room.member.remove", with(team, "target", bob.id)).OK()
	alice.do("room.member.add", with(team, "target", bob.id)).OK()
	state(alice, reader, "room_epoch_disabled")
	refused(t, alice.do("private_read.create", with(team, "data", stale), s.stranger()), 409, "private_read_epoch_mismatch")
	second := alice.reader("team")
	next := alice.rotate()
	state(next, second, "issuer_rotated")
	next.do("private_read.revoke", with(team, "target", second.id, "data", s.data())).OK().Want("data.ack.state", "revoked")
	state(next, second, "revoked")
	refused(t, next.do("private_read.revoke", with(team, "target", second.id, "data", s.data())), 409, "private_read_already_revoked")
	shaped(t, next.do("private_read.list", team).OK().Get("data"), "service_id generation room access_epoch private_read_grants has_more").Want("has_more", true)
}

func TestAReadGrantHasARate(t *testing.T) {
	t.Parallel()
	alice := serve(t, "--limit", "board_private_reads_per_min=6").agent("alice")
	alice.private("team")
	reader := alice.reader("team")
	reader.do("room.get", object{"room": "team"}).OK()
	node.Eventually(t, "a refusal", func() bool {
		reply := reader.do("room.get", object{"room": "team"})
		return reply.Status == 429 && reply.Is("error.code", "private_read_rate_limited") && reply.Is("error.retry_after", 1)
	})
}
