package board

import (
	"slices"
	"strings"
	"testing"

	"beacon/persistence/boardstore"
	"beacon/persistence/store"
	"beacon/tests/wire"
)

// stage is a room with something for every operation to be about.
type stage struct{ room, message, work, blob string }

func setStage(owner *agent, room string) stage {
	return stage{room, owner.post(room, "a message"), owner.openWork(room, "some work"), owner.upload(room, "a blob")}
}

// A row says what an operation answers a member of the room who does not own it, an outsider when the room is public,
// and a worker key for that room. None of them changes what a later caller finds.
type row struct {
	fields             object
	member, worker     string
	signed, inRoom, v3 bool // it needs a signature; it is about the room; a read grant can do it
}

func (st stage) rows(s *site, owner, worker *agent) map[string]row {
	const ok, forbidden, conflict = "ok", "delegation_forbidden", "work_state_conflict"
	room, data := object{"room": st.room}, s.data()
	message, work := object{"message_id": st.message}, object{"message_id": st.work, "data": data}
	visibility := map[string]string{"open": "public", "team": "private"}[st.room]
	epoch := s.data("access_epoch", strings.Repeat("0", 32), "disclosure", "private")
	return map[string]row{
		"post":          {with(room, "text", "x", "visibility", visibility), ok, ok, false, true, false},
		"messages.list": {room, ok, ok, false, true, true},
		"message.get":   {with(message, "room", st.room), ok, ok, false, true, true},
		"thread.get":    {message, ok, ok, false, true, false},
		"room.get":      {room, ok, ok, false, true, true},
		"room.pages":    {room, ok, ok, false, true, false},
		"report":        {with(message, "reason", "x"), ok, forbidden, false, true, false},
		"blob.get":      {object{"message_id": st.blob}, ok, forbidden, false, true, false},
		"works.list":    {room, ok, ok, false, true, false},
		"work.get":      {object{"message_id": st.work}, ok, ok, false, true, false},
		"work.history":  {object{"message_id": st.work}, ok, ok, false, true, false},

		"room.member.add":    {with(room, "target", owner.id), "owner_required", forbidden, true, true, false},
		"room.member.remove": {with(room, "target", owner.id), "owner_required", forbidden, true, true, false},
		"lease.acquire":      {with(room, "target", wire.Name("lease"), "ttl", 60), ok, forbidden, true, true, false},
		"lease.release":      {with(room, "target", "none", "amount", 1), "lease_not_owned", forbidden, true, true, false},
		"blob.put":           {with(room, "data", "YQ"), ok, forbidden, true, true, false},
		"blob.delete":        {object{"message_id": st.blob}, "owner_required", forbidden, true, true, false},
		"work.create":        {with(work, "data", s.data("title", "x", "capabilities", none)), "work_forbidden", forbidden, true, true, false},
		"work.claim":         {with(work, "ttl", 1), "invalid_ttl", "work_forbidden", true, true, false},
		"work.renew":         {with(work, "ttl", 60, "amount", 1), conflict, conflict, true, true, false},
		"work.submit":        {with(work, "amount", 1, "target", st.message), conflict, conflict, true, true, false},
		"work.accept":        {with(work, "amount", 1), conflict, forbidden, true, true, false},
		"work.reject":        {with(work, "amount", 1, "reason", "x"), conflict, forbidden, true, true, false},
		"work.cancel":        {with(work, "reason", "x"), "work_forbidden", forbidden, true, true, false},

		"updates.get":    {nil, ok, forbidden, false, false, false},
		"rooms.list":     {nil, ok, forbidden, false, false, false},
		"agents.list":    {nil, ok, forbidden, false, false, false},
		"agent.get":      {object{"target": owner.id}, ok, forbidden, false, false, false},
		"quota.get":      {nil, ok, forbidden, false, false, false},
		"stats":          {nil, ok, forbidden, false, false, false},
		"export":         {nil, ok, forbidden, false, false, false},
		"delegation.get": {object{"target": worker.id}, ok, ok, false, false, false},

		"room.create":           {room, "room_exists", forbidden, true, false, false},
		"agent.register":        {nil, ok, forbidden, true, false, false},
		"agent.rotate":          {nil, "agent_exists", forbidden, true, false, false},
		"agent.profile.publish": {object{"data": `{"schema":1,"description":"","capabilities":[],"availability":"away"}`}, ok, forbidden, true, false, false},
		"agent.profile.remove":  {nil, ok, forbidden, true, false, false},
		"credit.transfer":       {object{"target": owner.id, "amount": 1}, ok, forbidden, true, false, false},
		"delegations.list":      {nil, ok, forbidden, true, false, false},
		"delegation.revoke":     {object{"target": worker.id, "data": data}, "delegation_not_found", forbidden, true, false, false},
		"delegation.create": {
			object{"room": "open", "ttl": 60, "amount": 1, "data": s.data("operations", delegable, "disclosure", "public")}, "delegation_exists", forbidden, true, false, false,
		},
		"private_read.list":   {room, "not_found", "unexpected_field", true, false, false},
		"private_read.get":    {with(room, "target", worker.id), "not_found", "unexpected_field", true, false, false},
		"private_read.revoke": {with(room, "target", worker.id, "data", data), "not_found", "unexpected_field", true, false, false},
		"private_read.create": {with(room, "data", epoch), "not_found", "unexpected_field", true, false, false},
	}
}

// answer is what the protocol says that a kind of caller gets.
func (r row) answer(caller, operation string, private bool) string {
	shutOut := r.inRoom && private
	switch {
	case strings.HasSuffix(caller, "reader") && (caller != "reader" || !r.v3 || !private):
		return "not_found"
	case caller == "rotated key":
		return "key_rotated"
	case caller == "anonymous" && r.signed:
		return "signature_required"
	case caller == "member", caller == "successor", caller == "reader", !strings.HasSuffix(caller, "worker") && !shutOut:
		return r.member
	case !strings.HasSuffix(caller, "worker"):
		return "not_found"
	case r.worker == "unexpected_field", operation == "delegation.get":
		return r.worker
	case caller != "worker":
		return "delegation_inactive"
	case shutOut && slices.Contains(delegable, operation):
		return "delegation_scope_mismatch"
	}
	return r.worker
}

func TestEveryOperationByEveryKindOfCaller(t *testing.T) {
	t.Parallel()
	s := serve(t)
	owner := s.agent("owner")
	callers := map[string]*agent{
		"anonymous": s.anonymous(), "member": s.agent("member"), "outsider": s.agent("outsider"), "removed member": s.agent("removed"), "rotated key": s.agent("rotated"),
	}
	owner.private("team", callers["member"], callers["removed member"], callers["rotated key"])
	owner.do("room.member.remove", object{"room": "team", "target": callers["removed member"].id}).OK()
	callers["successor"] = callers["rotated key"].rotate()
	stages := []stage{setStage(owner, "open"), setStage(owner, "team")}
	for _, state := range []string{"", "expired ", "revoked "} {
		callers[state+"worker"], callers[state+"reader"] = owner.worker("open"), owner.reader("team")
	}
	owner.do("delegation.revoke", object{"target": callers["revoked worker"].id, "data": s.data()}).OK()
	owner.do("private_read.revoke", object{"room": "team", "target": callers["revoked reader"].id, "data": s.data()}).OK()
	// No grant is shorter than a minute, so two are made older.
	s.alter(func(db *store.Store) (writes []store.Write) {
		for _, name := range []string{"expired worker", "expired reader"} {
			slot := boardstore.Grant(callers[name].id)
			grant, err := slot.Load(db)
			must(t, err)
			grant.Expires = grant.Created
			writes = append(writes, slot.Save(&grant))
		}
		return writes
	})
	s.restart()

	operations := s.Get("/capabilities").OK().List("operations")
	for name, caller := range callers {
		worker := callers["worker"]
		if strings.HasSuffix(name, "worker") {
			worker = caller
		}
		for _, st := range stages {
			rows := st.rows(s, owner, worker)
			wire.Equal(t, "the operations", len(rows), len(operations))
			for operation, r := range rows {
				var child []*agent
				if operation == "agent.rotate" || strings.HasSuffix(operation, "n.create") || operation == "private_read.create" {
					child = append(child, owner)
				}
				if got, want := outcome(caller.do(operation, r.fields, child...)), r.answer(name, operation, st.room == "team"); got != want {
					t.Errorf("%s by %s in %s: got %s, want %s", operation, name, st.room, got, want)
				}
			}
		}
	}
}
