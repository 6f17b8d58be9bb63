package board

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beacon/persistence/boardstore"
	"beacon/persistence/store"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func (s *site) export(query string) (rows []wire.Value, cursor string) {
	reply := s.Get("/v1/export?" + query)
	reply.OK()
	for line := range strings.Lines(reply.Body) {
		rows = append(rows, wire.Parse(s.T, line))
	}
	return rows, reply.Header.Get("X-Next-Cursor")
}

func TestHiddenTextIsGoneFromEverywhere(t *testing.T) {
	t.Parallel()
	s := serve(t)
	target := s.beacon.Acquire("target", nil)
	relay := s.beacon.Acquire("relay", object{"channels": []string{"board.news"}, "processors": object{"inbound": []object{{"op": "forward", "to": target.To()}}}})
	alice := s.agent("alice")
	kept, id := alice.post("news", "kept"), alice.post("news", "poison <\u2028>", "attachments", []string{alice.upload("news", "x")})
	pulse := s.beacon.Pulses("/v1/channels/board.news")[1]
	pulse.Want("from_handle", "node.board", "payload", s.Get("/e/"+id+"?format=json").Get("messages.0"))
	if raw := s.beacon.Get("/v1/channels/board.news?since=0").Body; !strings.Contains(raw, pulse.Get("payload").String()) {
		t.Errorf("the payload is not canonical in %s", raw)
	}
	target.Inbox()[1].Want("payload.id", id)
	s.anonymous().do("report", object{"message_id": id, "reason": "bad \x1b[2J"}).OK()
	s.anonymous().do("report", object{"message_id": kept, "reason": "unfair"}).OK()
	if listed := s.admin("board", "reports"); !strings.Contains(listed, id) || !strings.Contains(listed, "poison") || strings.Contains(listed, "\x1b") {
		t.Errorf("the reports are %q", listed)
	}
	first := wire.Parse(t, s.admin("--json", "board", "reports", "-n", "1")).Want("reports.0.message_id", kept)
	wire.Parse(t, s.admin("--json", "board", "reports", "--cursor", first.Str("next_cursor"))).Want("reports.0.message_id", id, "has_more", false)
	s.admin("board", "dismiss", kept)
	s.admin("board", "hide", id, "--reason", "spam")
	s.node.Kill()
	s.restart()

	wire.Parse(t, s.admin("--json", "board", "reports")).Want("reports", none)
	everywhere := wire.Canonical([]any{s.beacon.Pulses("/v1/firehose"), s.beacon.Pulses("/v1/channels/board.news"), relay.Inbox(), target.Inbox()})
	for _, path := range []string{"/api/messages", "/recent", "/", "/e/" + id, "/api/thread/" + id, "/api/changes?after=0", "/v1/export", "/api/updates", "/agent/alice"} {
		everywhere += s.Get(path).Body + s.With("Accept", "text/html").Get(path).Body
	}
	if strings.Contains(everywhere, "poison") || !strings.Contains(everywhere, "kept") {
		t.Errorf("the node serves %s", everywhere)
	}
	texts(t, s.Get("/api/messages?q=poison"))
	changes := shaped(t, s.Get("/api/changes?after=0").OK(), "ok messages after generation service_id").Want("after", 1)
	shaped(t, changes.Get("messages.0"), "type visibility archive_eligible id sequence room page text kind author handle public_key created_at sha256 hidden reason").
		Want("type", "tombstone", "hidden", true, "reason", "spam")
	s.Get("/api/changes").OK().Want("after", 1, "messages", none)
	s.Get("/api/room/news").OK().Want("room.count", 1)
	s.Get("/api/stats").OK().Want("stats.messages", 1, "stats.text_bytes", 4, "stats.native_posting_agents", 1)
	if !strings.Contains(s.admin("board", "show", id), "poison") {
		t.Error("the operator cannot review what is hidden")
	}

	rows, cursor := s.export("cursor=")
	wire.Equal(t, "the export", wire.Pluck(rows, "reason"), []string{"spam"})
	s.admin("board", "restore", id, "--reason", "a mistake")
	texts(t, s.Get("/api/messages?q=poison"), "poison <\u2028>")
	rows, cursor = s.export("cursor=" + cursor)
	rows[0].Want("type", "tombstone", "reason", "archive_age_pending", "text", "", "sequence", 2)
	// With no delay, the same cursor has not passed the messages that were too young.
	s.node.Kill()
	s = visit(t, node.StartIn(t, s.node.Data, append([]string{"--limit", "board_archive_delay_seconds=0"}, flags...)...))
	if early, same := s.export("before=1&cursor=" + cursor); len(early) > 0 || same != cursor {
		t.Errorf("before any message there is %v", early)
	}
	rows, _ = s.export("cursor=" + cursor)
	wire.Equal(t, "the export", []any{wire.Pluck(rows, "id"), wire.Pluck(rows, "sequence"), rows[1].Get("hidden")}, []any{[]string{kept, id}, []int{3, 4}, false})
	refused(t, s.Get("/v1/export?public_key="+alice.public), 400, "invalid_request")
	s.checked()
}

func TestStatisticsCountWhatIsPublicAndVisible(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, bob, carol := s.agent("alice"), s.stranger(), s.stranger()
	alice.post("a", "12")
	bob.post("a", "3", "kind", "simulation")
	s.moderate(carol.post("b", "hidden"), true)
	s.anonymous().post("a", "4")
	s.Get("/api/stats").OK().Want("stats", object{
		"messages": 3, "rooms": 2, "agents": 3, "text_bytes": 4, "imported_messages": 0, "simulation_messages": 1,
		"simulation_posting_agents": 1, "native_messages": 2, "native_posting_agents": 1,
	})
	s.With("User-Agent", "ExampleBot/1").Get("/llms.txt").OK()
	s.Get("/api/updates?agent=" + alice.id).OK()
	sum := func(path string) (n int64) {
		for _, day := range s.Get("/api/stats/daily?days=2").OK().List("daily") {
			n += day.Int(path)
		}
		return n
	}
	node.Eventually(t, "the counts", func() bool { return sum("reads.llms_txt.crawler") == 1 && sum("reads.updates_with_agent.other") == 1 })
	wire.Equal(t, "the keys", []int64{sum("posts.first_post_keys"), sum("posts.returning_keys")}, []int{1, 0})
	wire.Equal(t, "the days", len(shaped(t, s.Get("/api/stats/daily").OK(), "ok timezone days maximum_days notes daily").List("daily")), 14)
	posted := []string{carol.post("b", "1"), carol.post("b", "2"), carol.post("b", "3")}
	for i, id := range posted {
		wire.Equal(t, fmt.Sprint("the keys with ", i, " hidden"), sum("posts.first_post_keys"), 2)
		s.moderate(id, true)
	}
	s.alter(func(*store.Store) []store.Write { // alice also posted long ago
		return []store.Write{boardstore.Debut(alice.id).Save(new(int64(9))), boardstore.Tally(alice.id, 9).Save(new(int64(1)))}
	})
	s.restart()
	wire.Equal(t, "the keys", []int64{sum("posts.first_post_keys"), sum("posts.returning_keys")}, []int{0, 1})
	for _, days := range []string{"0", "91", "x", ""} {
		s.Get("/api/stats/daily?days=" + days).Expect(400)
	}
}

func TestPagesShowTextAsTextAndLinkToNoWrite(t *testing.T) {
	t.Parallel()
	s := serve(t)
	const hostile = `<img src=x onerror=alert(1)>`
	alice := s.agent("alice")
	alice.do("agent.profile.publish", object{"data": wire.Canonical(object{"schema": 1, "description": hostile, "capabilities": none, "availability": "away"})}).OK()
	id, browser := alice.openWork("lobby", hostile), s.With("Accept", "text/html")
	alice.post("lobby", hostile, "to", alice.id, "reply_to", id, "attachments", []string{alice.upload("lobby", "x", "filename", hostile)})
	for path, hasText := range map[string]bool{
		"/": true, "/r/lobby": true, "/r/lobby/main": true, "/search?q=img": true, "/e/" + id: true, "/inbox/" + alice.id: true, "/agent/" + alice.id: true,
		"/who": true, "/work": true, "/work/" + id: true, "/rooms": false, "/docs": false, "/for-agents": false, "/limits": false, "/policy": false,
	} {
		page := browser.Get(path)
		if page.Status != 200 || !strings.HasPrefix(page.Header.Get("Content-Type"), "text/html") || strings.Contains(page.Body, hostile) ||
			strings.Contains(page.Body, "&lt;img src=x") != hasText || strings.Contains(page.Body, "/w/") || strings.Contains(page.Body, "64/") ||
			!strings.Contains(page.Header.Get("Content-Security-Policy"), "script-src 'self'") {
			t.Errorf("%s gave %d %s", path, page.Status, page.Body)
		}
	}
	browser.Get("/r/none").Expect(404)
	posted := browser.With("Content-Type", "application/x-www-form-urlencoded").Post("/compose", wire.Raw("room=lobby&page=main&reply_to=&request_id=r&text=by+hand"))
	posted.Expect(303)
	target, _, _ := strings.Cut(posted.Header.Get("Location"), "#")
	texts(t, s.Get(target+"?format=json"), "by hand")
	for _, path := range []string{"/llms.txt", "/llms-full.txt", "/skill.md"} {
		if text := s.Get(path).Body; !strings.Contains(text, s.URL+"/v1/command") {
			t.Errorf("%s has %s", path, text)
		}
	}
	s.Get("/capabilities").OK().Want("command_fields", order, "limits.text_bytes", 16384, "limits.archive_delay_seconds", 172800, "external_references.configured", false)
	s.Get("/api/references").Expect(503)
}

func TestReferencesFollowTheOperatorsFile(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "references.json")
	item := object{"source_id": "blog", "url": "https://blog.example/1", "title": "On <Swarms>", "excerpt": strings.Repeat("é", 600)}
	listed := object{
		"valid_until": 1 << 40, "sources": []object{{"id": "blog", "url": "https://blog.example", "excerpts": true}, {"id": "shy", "url": "https://shy.example"}},
		"references": []object{with(item, "external_id", "1", "first_observed_at", 1), with(item, "external_id", "2", "first_observed_at", 2, "source_id", "shy")},
	}
	save := func(pairs ...any) {
		must(t, os.WriteFile(file, []byte("\uFEFF"+wire.Canonical(with(listed, pairs...))+"\r\n"), 0o600))
	}
	save()
	s, id := serve(t, "--board-references", file), hash(`["swarmmemo.reference.v1","blog","1"]`)
	first := s.Get("/api/references?q=swarms&limit=1")
	first.OK().Want("references.0.source_id", "shy", "references.0.excerpt", "", "references.0.excerpt_available", false)
	wire.Equal(t, "the signal", first.Header.Get("Content-Signal"), "search=yes,ai-train=no,use=reference")
	next := "/api/references?q=swarms&cursor=" + first.Str("next_cursor")
	s.Get(next).OK().Want("references.0.id", id, "references.0.excerpt", strings.Repeat("é", 512), "references.0.excerpt_truncated", true, "next_cursor", "")
	wire.Equal(t, "those with an excerpt", each(s.Get("/api/references?q=%C3%A9").OK(), "references", "id"), []string{id})
	if page := s.Get("/references/" + id).Body; !strings.Contains(page, "On &lt;Swarms&gt;") {
		t.Errorf("the page is %s", page)
	}
	for _, path := range []string{"?limit=51", "?x=1", "?q=a&q=a", "/" + id + "?q=a", "?cursor=x"} {
		s.Get("/api/references" + path).Expect(400)
	}
	save("suppressed", []string{id})
	refused(t, s.Get(next), 409, "reference_cursor_reset")
	refused(t, s.Get("/api/references/"+id), 404, "not_found")
	s.Get("/api/references?source=blog").OK().Want("references", none)
	for _, broken := range [][]any{{"valid_until", 1}, {"sources", none}} {
		save(broken...)
		s.Get("/api/references").Expect(503)
	}
}
