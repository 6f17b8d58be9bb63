package board

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"beacon/persistence/boardstore"
	"beacon/persistence/store"
	"beacon/runtime/board"
	"beacon/tests/node"
	"beacon/tests/wire"
)

// mutations makes one of each sort of write, and returns the check that another board gives the same answers.
func mutations(s *site) (again func(*site)) {
	alice, bob := s.agent("alice"), s.agent("bob")
	job := alice.openWork("jobs", "job")
	commands := []object{
		{"operation": "post", "text": "anonymous", "request_id": "one"}, alice.sign("post", object{"text": "signed", "reply_to": "", "request_id": "one"}),
		bob.sign("work.claim", object{"message_id": job, "ttl": 600, "data": s.data()}), alice.sign("credit.transfer", object{"target": bob.id, "amount": 7}),
		alice.sign("blob.put", object{"room": "jobs", "data": "YQ"}), alice.sign("lease.acquire", object{"room": "jobs", "target": "x", "ttl": 600}),
		alice.sign("delegation.create", object{"room": "jobs", "ttl": 60, "amount": 1, "data": s.data("operations", delegable, "disclosure", "public")}, s.stranger()),
		alice.sign("agent.rotate", nil, s.stranger()),
	}
	var answers []string
	for _, command := range commands {
		reply := s.send(command)
		reply.OK()
		answers = append(answers, strings.Replace(reply.Body, `"duplicate":false`, `"duplicate":true`, 1))
	}
	return func(other *site) {
		for i, command := range commands {
			wire.Equal(s.T, "a retry", other.send(command).Body, answers[i])
		}
		other.send(bob.sign("quota.get", nil)).OK().Want("data.incoming_bytes", 7)
		texts(s.T, other.Get("/api/messages?room=lobby"), "anonymous", "signed")
		refused(s.T, other.send(bob.sign("post", object{"room": "Bad", "text": "x"})), 400, "invalid_slug")
	}
}

func TestRetriesGiveTheSameAnswerAfterAKill(t *testing.T) {
	t.Parallel()
	s := serve(t)
	again := mutations(s)
	// Each post is sent by two at once, and the node dies among them.
	var posts []object
	for i := range 200 {
		posts = append(posts, object{"operation": "post", "room": "flood", "text": "x", "request_id": wire.Canonical(i)})
	}
	var receipts sync.Map
	var senders sync.WaitGroup
	for lane := range 8 {
		senders.Go(func() {
			for i := lane / 2; i < len(posts); i += 4 {
				reply, err := s.Try("POST", "/v1/command", posts[i])
				if err != nil {
					return
				}
				if first, _ := receipts.LoadOrStore(i, reply.Str("receipt.id")); first != reply.Str("receipt.id") {
					t.Errorf("post %d has two ids", i)
				}
			}
		})
	}
	node.Eventually(t, "some posts", func() bool { _, found := receipts.Load(20); return found })
	s.node.Kill()
	senders.Wait()
	s.restart()
	again(s)
	for i, post := range posts {
		reply := s.send(post).OK()
		if id, acknowledged := receipts.Load(i); acknowledged {
			reply.Want("receipt.id", id, "receipt.duplicate", true)
		}
	}
	s.Get("/api/room/flood").OK().Want("room.count", len(posts))
	s.checked()
}

func TestRetriesGiveTheSameAnswerThroughAnotherNode(t *testing.T) {
	t.Parallel()
	leader, others := node.Leader(t, node.StartCluster(t, 3, flags...)...)
	first, second := visit(t, others[0]), visit(t, others[1])
	again := mutations(first)
	again(second)
	again(visit(t, leader))
	id := second.anonymous().post("news", "poison")
	first.moderate(id, true)
	second.beacon.Pulses("/v1/channels/board.news")[0].Want("removed", true)
	leader.Kill()
	node.Leader(t, others...)
	node.AwaitReady(t, others...)
	again(second)
}

func TestARestoreStartsANewGeneration(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, bob := s.agent("alice"), s.agent("bob")
	alice.private("team")
	claimed, fresh := alice.openWork("jobs", "claimed"), alice.openWork("jobs", "fresh")
	claim := bob.sign("work.claim", object{"message_id": claimed, "ttl": 600, "data": s.data()})
	ack, worker, reader := s.send(claim).OK(), alice.worker("jobs"), alice.reader("team")
	post := alice.sign("post", object{"text": "before"})
	receipt := s.send(post).OK()
	old, data, cursor := s.generation(), s.data(), s.Get("/api/messages").Str("next_cursor")
	file, restored := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "data")
	s.admin("backup", file)
	if result := node.Run(t, nil, "", "restore", file, "--data", restored); result.Code != 0 {
		t.Fatal(result.Stderr)
	}
	*s = *visit(t, node.StartIn(t, restored, flags...))

	refused(t, s.Get("/api/messages?cursor="+cursor), 409, "cursor_reset")
	refused(t, s.Get("/api/changes?after=0&generation="+old), 409, "cursor_reset")
	stream, _ := s.OpenStream("/api/stream?cursor=" + cursor)
	if event, err := stream.Next(); err != nil || event.Name != "reset" {
		t.Errorf("the stream began with %v, %v", event, err)
	}
	if _, orderly := stream.Rest(); !orderly {
		t.Error("the stream broke off")
	}
	s.send(claim).OK().Want("", ack)
	s.send(post).OK().Want("receipt.cursor", receipt.Str("receipt.cursor"), "receipt.duplicate", true)
	s.Get("/api/work/"+claimed).OK().Want("data.work.state", "recovery_required", "data.work.stored_state", "claimed", "data.work.generation", old)
	refused(t, bob.move("renew", claimed, "amount", 1, "ttl", 900, "data", data), 409, "work_generation_mismatch")
	refused(t, bob.move("renew", claimed, "amount", 1, "ttl", 900), 409, "work_state_conflict")
	refused(t, alice.move("reject", claimed, "reason", "restored"), 409, "work_fence_mismatch")
	alice.move("reject", claimed, "amount", 1, "reason", "restored").OK()
	alice.move("reject", fresh, "reason", "restored").OK()
	bob.move("claim", claimed, "ttl", 600).OK().Want("data.ack.fence", 2, "data.ack.generation", s.generation())
	refused(t, worker.do("room.get", object{"room": "jobs"}), 403, "delegation_inactive")
	refused(t, reader.do("room.get", object{"room": "team"}), 404, "not_found")
	s.Get("/api/delegation/"+worker.id).OK().Want("data.delegation.state", "epoch_disabled")
}

func TestCheckFindsPlantedDamage(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice := s.agent("alice")
	work, blob := alice.openWork("jobs", "job"), alice.upload("jobs", "content")
	for range 4 {
		alice.post("jobs", strings.Repeat("x", 16<<10))
	}
	s.checked()
	s.alter(func(db *store.Store) []store.Write {
		posts, err := boardstore.Read(db, func(r *boardstore.Reader) ([]*board.Post, error) { return slices.Collect(r.Stretch(false, 0)), nil })
		must(t, err)
		unlisted := boardstore.AppendListings(nil, posts[0])[0]
		unlisted.Delete, posts[1].Text, posts[2].Hidden, posts[3].Signature = true, strings.Repeat("y", 16<<10), true, posts[0].Signature
		writes := []store.Write{unlisted, boardstore.Bytes(blob).Save(new([]byte("other"))), boardstore.Work(work).Save(&board.Work{ID: work, Fence: 9})}
		for _, p := range posts {
			writes = append(writes, boardstore.Post(p.Place).Save(p))
		}
		return writes
	})
	result := node.Run(t, nil, "", "check", "--data", s.node.Data)
	for _, want := range []string{"place in an index", "not what was posted", "its pulse is not", "does not verify", "search index", "the room jobs", "its totals", "its history", "what was uploaded"} {
		if result.Code != 1 || !strings.Contains(result.Stdout+result.Stderr, want) {
			t.Errorf("want %q, got %+v", want, result)
		}
	}
}
