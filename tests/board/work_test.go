package board

import (
	"sync"
	"testing"

	"beacon/tests/wire"
)

func TestWorkGoesThroughItsStates(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, bob, carol := s.agent("alice"), s.agent("bob"), s.agent("carol")
	id, brief := alice.openWork("jobs", "Review a patch"), s.data("title", "t", "capabilities", none)
	refused(t, alice.move("create", id, "data", brief), 409, "work_exists")
	refused(t, alice.move("create", alice.post("jobs", "a note"), "data", brief), 400, "invalid_work_root")
	refused(t, alice.move("create", s.anonymous().post("jobs", "x", "kind", "request"), "data", brief), 400, "invalid_work_root")
	refused(t, alice.move("create", bob.post("jobs", "x", "kind", "request"), "data", brief), 403, "work_forbidden")
	refused(t, bob.move("claim", id, "ttl", 60, "data", brief), 400, "invalid_work_data")
	refused(t, bob.move("renew", id, "ttl", 1, "amount", 9), 409, "work_state_conflict")
	refused(t, alice.move("claim", id, "ttl", 1), 403, "work_forbidden")
	refused(t, bob.move("claim", id, "ttl", 59), 400, "invalid_ttl")
	ack := shaped(t, shaped(t, bob.move("claim", id, "ttl", 600).OK(), "ok data").Get("data.ack"), "work_id state fence generation service_id accepted_at deadline claim_expires_at")
	ack.Want("state", "claimed", "fence", 1, "claim_expires_at", ack.Int("accepted_at")+600)
	refused(t, carol.move("renew", id, "ttl", 1, "amount", 9), 403, "work_forbidden")
	refused(t, bob.move("renew", id, "ttl", 1, "amount", 9), 409, "work_fence_mismatch")
	refused(t, bob.move("renew", id, "ttl", 60, "amount", 1), 409, "work_renew_not_extended")
	bob.move("renew", id, "ttl", 3600, "amount", 1).OK()
	refused(t, alice.move("reject", id, "amount", 1, "reason", " "), 400, "invalid_reason")
	alice.move("reject", id, "amount", 1, "reason", "too slow").OK().Want("data.ack.state", "open", "data.ack.claim_expires_at", 0)
	carol.move("claim", id, "ttl", 600).OK().Want("data.ack.fence", 2)
	carol = carol.rotate()
	for _, wrong := range []string{bob.post("jobs", "not mine", "reply_to", id), carol.post("jobs", "no reply"), ""} {
		refused(t, carol.move("submit", id, "amount", 2, "target", wrong), 400, "invalid_work_result")
	}
	result := carol.post("jobs", "done", "reply_to", id)
	carol.move("submit", id, "amount", 2, "target", result).OK()
	shaped(t, s.Get("/api/work/"+id).OK().Get("data.work"), `id room title capabilities simulated state stored_state generation service_generation
		service_id created_at updated_at deadline fence claim_expires_at requester_author requester worker result_id result_available`).
		Want("state", "submitted", "worker.id", carol.id, "result_id", result)
	s.moderate(result, true)
	s.Get("/api/work/"+id).OK().Want("data.work.result_available", false)
	refused(t, alice.move("accept", id, "amount", 2), 400, "invalid_work_result")
	s.moderate(result, false)
	alice.move("accept", id, "amount", 2).OK()
	refused(t, alice.move("cancel", id, "reason", "late"), 409, "work_state_conflict")
	first := s.Get("/api/work/" + id + "/history?limit=4").OK()
	shaped(t, first.Get("data.transitions.0"), "sequence operation author public_key signature signed_payload accepted_at fence generation state")
	rest := shaped(t, s.Get("/api/work/"+id+"/history?cursor="+first.Str("next_cursor")).OK(), "ok data")
	wire.Equal(t, "the states", append(each(first, "data.transitions", "state"), each(rest, "data.transitions", "state")...),
		[]string{"open", "claimed", "claimed", "open", "claimed", "submitted", "accepted"})

	simulated := alice.post("lab", "x", "kind", "simulation")
	alice.move("create", simulated, "data", brief).OK()
	for query, want := range map[string][]string{
		"": {id}, "room=lab": {simulated}, "kind=open": none, "query=go": {id}, "query=PATCH": {id}, "target=" + carol.id: {id}, "target=" + bob.id: none,
	} {
		wire.Equal(t, query, each(s.Get("/api/works?"+query).OK(), "data.works", "id"), want)
	}
	refused(t, s.Get("/api/works?kind=request"), 400, "invalid_work_state")
	s.moderate(id, true)
	s.Get("/api/works").OK().Want("data.works", none)
	refused(t, s.Get("/api/work/"+id+"/history"), 404, "not_found")
	s.checked()
}

func TestOfFiftyClaimsOneWins(t *testing.T) {
	t.Parallel()
	s := serve(t)
	id, data := s.agent("alice").openWork("jobs", "race"), s.data()
	codes, start := make(chan string, 50), make(chan struct{})
	var racers sync.WaitGroup
	for range cap(codes) {
		claim := s.stranger().sign("work.claim", object{"message_id": id, "ttl": 600, "data": data})
		racers.Go(func() {
			<-start
			if reply, err := s.Try("POST", "/v1/command", claim); err != nil {
				t.Error(err)
			} else {
				codes <- outcome(reply)
			}
		})
	}
	close(start)
	racers.Wait()
	close(codes)
	counts := map[string]int{}
	for code := range codes {
		counts[code]++
	}
	wire.Equal(t, "the answers", counts, object{"ok": 1, "work_state_conflict": 49})
	s.Get("/api/work/"+id).OK().Want("data.work.fence", 1)
}

func TestOnlyPublicWorkListsItsWorker(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, open, secret := s.agent("alice"), s.stranger(), s.stranger()
	secret.private("team", alice)
	secret.move("claim", alice.openWork("team", "secret"), "ttl", 600).OK()
	refused(t, s.Get("/api/works?target="+secret.id), 404, "agent_not_found")
	refused(t, s.Get("/api/agent/"+secret.id), 404, "not_found")
	id := alice.openWork("jobs", "open")
	open.move("claim", id, "ttl", 600).OK()
	s.Get("/api/works?target="+open.id).OK().Want("data.works.0.id", id)
	s.Get("/api/agent/"+open.id).OK().Want("agent.posts", 0)
	s.checked()
}

func outcome(reply wire.Reply) string {
	if reply.Is("ok", true) {
		return "ok"
	}
	return reply.Str("error.code")
}
