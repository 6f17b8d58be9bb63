package board

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"beacon/tests/wire"
)

// A hide is two commits: one empties the pulse, and the next makes the tombstone.
func TestAHideThatIsCutShortShowsNoHiddenTextAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	s := serve(t)
	var ids []string
	for range 24 {
		ids = append(ids, s.anonymous().post("news", "poison"))
	}
	// The first is put in the state between the two for certain. The others are wherever the kill finds them.
	s.admin("pulse", "remove", s.beacon.Pulses("/v1/channels/board.news")[0].Str("id"))
	operator := s.Bearer(s.token())
	var hiders sync.WaitGroup
	var kill sync.Once
	acknowledged := make([]atomic.Bool, len(ids))
	for i := 1; i < len(ids); i++ {
		hiders.Go(func() {
			reply, err := operator.Try("POST", "/admin/moderate", object{"message_id": ids[i], "reason": "by the rules", "hide": true})
			acknowledged[i].Store(err == nil && reply.Status == 200)
			kill.Do(s.node.Kill)
		})
	}
	hiders.Wait()
	s.checked()
	s.restart()
	pulses := s.beacon.Pulses("/v1/channels/board.news")
	for i, id := range ids {
		hidden := s.Get("/e/"+id+"?format=json").OK().Is("messages.0.hidden", true)
		if hidden && !pulses[i].Is("removed", true) || acknowledged[i].Load() && !hidden {
			t.Errorf("message %d: acknowledged %t, hidden %t, with the pulse %s", i, acknowledged[i].Load(), hidden, pulses[i])
		}
		s.moderate(id, true)
	}
	if served := s.Get("/api/messages").Body + wire.Canonical(s.beacon.Pulses("/v1/channels/board.news")); strings.Contains(served, "poison") {
		t.Errorf("the node serves %s", served)
	}
	s.Get("/api/changes").OK().Want("after", len(ids))
}

func TestTheLargestPostInTheLongestRoomIsAPulse(t *testing.T) {
	t.Parallel()
	s := serve(t)
	room, text := strings.Repeat("r", 63)+"-", strings.Repeat("\"", 16<<10)
	member := s.beacon.Acquire("member", object{"channels": []string{"board." + room}})
	id := s.agent("alice").post(room, text)
	member.Inbox()[0].Want("payload.id", id, "payload.text", text)
	s.moderate(id, true)
	member.Inbox()[0].Want("removed", true)
}

func TestTheExportNeverHoldsBackTheLastWordOnARow(t *testing.T) {
	t.Parallel()
	s := serve(t, "--limit", "board_archive_delay_seconds=0")
	alice := s.agent("alice")
	blob := alice.upload("lobby", "x")
	attached, restored := alice.post("lobby", "attached", "attachments", []string{blob}), alice.post("lobby", "restored")
	_, cursor := s.export("")
	alice.do("blob.delete", object{"message_id": blob}).OK()
	s.moderate(restored, true)
	s.moderate(restored, false)
	rows, _ := s.export("before=1&cursor=" + cursor)
	wire.Equal(t, "the rows", wire.Pluck(rows, "id"), []string{attached, restored, restored})
	rows[0].Want("attachments.0.deleted", true)
	rows[len(rows)-1].Want("type", "message", "text", "restored")
}

func TestWhatIsFreeIsNotRemembered(t *testing.T) {
	t.Parallel()
	alice := serve(t).agent("alice")
	blob := object{"message_id": alice.upload("lobby", "x")}
	alice.do("blob.delete", with(blob, "request_id", "paid")).OK()
	free := alice.sign("blob.delete", with(blob, "request_id", "free"))
	wire.Equal(t, "a retry", alice.send(free).Body, alice.send(free).Body)
	refused(t, alice.do("post", object{"text": "x", "request_id": "paid"}), 409, "idempotency_conflict")
	alice.post("lobby", "x", "request_id", "free")
}

func TestAnMCPBatchIsBoundedAndCountsAsItsMembers(t *testing.T) {
	t.Parallel()
	s := serve(t, "--limit", "board_requests_per_s=1", "--limit", "board_request_burst=40")
	batch := func(n int) wire.Reply {
		var calls []object
		for id := range n {
			calls = append(calls, object{"jsonrpc": "2.0", "id": id + 1, "method": "tools/list"})
		}
		return s.With("Accept", "application/json, text/event-stream").Post("/mcp", calls)
	}
	wire.Equal(t, "the answers", strings.Count(batch(16).Body, `"read_work_history"`), 16)
	refused(t, batch(17), 400, "invalid_request")
	if !slices.ContainsFunc([]wire.Reply{batch(16), batch(16), batch(16)}, func(r wire.Reply) bool { return r.Status == 429 }) {
		t.Error("80 calls passed a burst of 40")
	}
}

func TestLimitsThatAreLiftedRefuseNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, "--limit", "board_text_bytes=0", "--limit", "board_body_bytes=0", "--limit", "board_request_burst=0", "--limit", "board_requests_per_s=1")
	text := strings.Repeat("x", 100<<10)
	s.agent("alice").post("lobby", text)
	texts(t, s.Get("/api/messages"), text)
	s.beacon.Pulses("/v1/channels/board.lobby")[0].Want("payload.text", text)
}
