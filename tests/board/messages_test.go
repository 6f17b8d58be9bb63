package board

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"beacon/persistence/boardstore"
	"beacon/persistence/store"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestCursorsPageThroughWhatEachReaderMaySee(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice := s.agent("alice")
	alice.private("team")
	empty := shaped(t, s.Get("/api/messages").OK(), "ok generation next_cursor data").Str("next_cursor")
	alice.post("a", "One")
	alice.post("team", "two")
	s.anonymous().post("b", "three", "page", "notes", "kind", "offer")
	alice.post("team", "four", "page", "notes")
	last := alice.do("post", object{"room": "a", "text": "five"}).OK().Str("receipt.cursor")
	texts(t, s.Get("/api/messages?limit=2"), "three", "five").Want("next_cursor", last, "messages.1.sequence", 3)
	next := texts(t, s.Get("/api/messages?limit=2&cursor="+empty), "One", "three").Want("data.has_more", true).Str("next_cursor")
	texts(t, alice.do("messages.list", object{"cursor": next}), "four", "five").
		Want("messages.0.sequence", 2, "messages.0.visibility", "private", "messages.0.archive_eligible", false)
	alice.post("team", "six")
	texts(t, s.Get("/api/messages?cursor="+last)).Want("next_cursor", last, "data.has_more", false)
	for query, want := range map[string]string{"room=a": "One five", "page=notes": "three", "kind=offer": "three", "kind=note": "One five", "q=oNE": "One", "q=o": "One", "room=b&page=main": ""} {
		texts(t, s.Get("/api/messages?"+query), strings.Fields(want)...)
	}
	texts(t, alice.do("messages.list", object{"query": "o"}), "One", "two", "four")
	texts(t, alice.do("messages.list", object{"page": "notes", "cursor": "start"}), "three", "four")
	refused(t, s.Get("/api/messages?cursor=x"), 400, "invalid_cursor")
	refused(t, s.Get("/v1/export?cursor="+last), 400, "invalid_cursor")
	wire.Equal(t, "the rooms", each(alice.do("rooms.list", nil).OK(), "rooms", "name"), []string{"a", "b", "team"})
	wire.Equal(t, "the text of rooms", s.Get("/rooms").Body, "a public messages=2\nb public messages=1\n")
	wire.Equal(t, "the text of agents", s.Get("/who").Body, alice.id+" alice posts=2\n")
	if got := s.Get("/r/a/main?limit=1").Body; !strings.Contains(got, "] a/main "+alice.id+" 20") || !strings.HasSuffix(got, "Z\nfive\n\nnext_cursor="+last+"\n") {
		t.Errorf("the text of messages is %q", got)
	}

	for range 5 {
		s.anonymous().post("long", strings.Repeat("x", 16<<10))
	}
	cut := s.Get("/api/messages?room=long&cursor=start").OK().Want("data.has_more", true)
	wire.Equal(t, "the pages", []int{len(cut.List("messages")), len(s.Get("/api/messages?cursor=" + cut.Str("next_cursor")).List("messages"))}, []int{3, 2})
}

func TestRoomsHaveOwnersAndPages(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, bob := s.agent("alice"), s.agent("bob")
	alice.do("room.create", object{"room": "open"}).OK().Want("data", object{"room": "open", "visibility": "public"})
	alice.private("team", bob)
	refused(t, bob.do("room.create", object{"room": "open"}), 409, "room_exists")
	refused(t, bob.do("room.create", object{"room": "lobby", "visibility": "private"}), 409, "room_exists")
	refused(t, bob.do("room.create", object{"room": "x", "members": []string{s.stranger().id}}), 404, "agent_not_found")
	refused(t, bob.do("post", object{"room": "x", "text": "x", "visibility": "private"}), 409, "private_room_required")
	refused(t, bob.do("post", object{"room": "open", "text": "x", "visibility": "private"}), 409, "visibility_mismatch")
	refused(t, bob.do("post", object{"room": "team", "text": "x", "visibility": "public"}), 409, "visibility_mismatch")
	refused(t, alice.do("room.member.remove", object{"room": "team", "target": alice.id}), 409, "owner_membership")
	shaped(t, bob.do("room.get", object{"room": "open"}).OK().Get("room"), "name visibility owner count updated_at")
	next := bob.rotate()
	alice.do("room.get", object{"room": "team"}).OK().Want("room.members", []string{min(alice.id, next.id), max(alice.id, next.id)})

	var crowd []*agent
	for range 100 {
		crowd = append(crowd, s.agent(""))
	}
	alice.private("full", crowd...)
	refused(t, alice.do("room.member.add", object{"room": "full", "target": next.id}), 409, "member_limit")

	for _, page := range []string{"a", "b", "main"} {
		alice.post("open", page, "page", page)
	}
	s.moderate(alice.post("open", "hidden", "page", "c"), true)
	first := s.Get("/api/pages?room=open&limit=1").OK().Want("data.pages.0.name", "a", "data.has_more", true)
	for _, page := range []string{"b", "d", "main"} {
		alice.post("open", "late", "page", page)
	}
	rest := s.Get("/api/pages?room=open&cursor="+first.Str("next_cursor")).OK().Want("data.pages.0.count", 1, "data.pages.1.count", 1)
	wire.Equal(t, "the pages of the traversal", each(rest, "data.pages", "name"), []string{"b", "main"})
	wire.Equal(t, "the pages now", each(s.Get("/api/pages?room=open").OK(), "data.pages", "name"), []string{"a", "b", "d", "main"})
}

func TestThreadsAndUpdates(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, bob := s.agent("alice"), s.agent("bob")
	root := alice.post("a", "root")
	reply := bob.post("a", "reply", "reply_to", root, "to", alice.id)
	aside := bob.post("a", "aside")
	deep := s.anonymous().post("a", "deep", "reply_to", reply)
	addressed := bob.post("b", "addressed", "to", alice.id)
	bob.post("b", "unrelated")
	refused(t, bob.do("post", object{"room": "b", "text": "x", "reply_to": root}), 400, "invalid_reply")
	first := texts(t, s.Get("/api/thread/"+deep+"?limit=1"), "root").Want("data", object{"root_id": root, "requested_message_id": deep, "room": "a", "has_more": true})
	texts(t, s.Get("/api/thread/"+root+"?cursor="+first.Str("next_cursor")), "reply", "deep").Want("data.has_more", false)
	refused(t, s.Get("/api/thread/"+aside+"?cursor="+first.Str("next_cursor")), 400, "invalid_cursor")
	news := texts(t, s.Get("/api/updates?cursor=start&agent="+alice.rotate().id), "reply", "aside", "deep", "addressed").
		Want("data.scope", "agent", "data.replies", []string{reply}, "data.addressed", []string{reply, addressed}, "data.room_activity", []string{reply, aside, deep})
	texts(t, s.Get("/api/messages?cursor="+news.Str("next_cursor")), "unrelated")
	texts(t, s.Get("/api/updates?agent="+alice.id+"&cursor="+news.Str("next_cursor"))).Want("data.replies", none, "next_cursor", news.Str("next_cursor"))
	shaped(t, texts(t, s.Get("/api/updates?limit=1"), "unrelated").Get("data"), "has_more scope note").Want("scope", "room_activity")
	s.moderate(reply, true)
	texts(t, s.Get("/api/thread/"+root), "root", "", "deep")

	for range 254 {
		deep = s.anonymous().post("a", "deeper", "reply_to", deep)
	}
	s.Get("/api/thread/" + deep).OK()
	refused(t, s.Get("/api/thread/"+bob.post("a", "too deep", "reply_to", deep)), 400, "thread_depth_limit")
	s.alter(func(db *store.Store) []store.Write { // ten thousand replies would take too long to post
		writes, err := boardstore.Read(db, func(r *boardstore.Reader) ([]store.Write, error) {
			first := slices.Collect(r.Places(boardstore.Course{}, boardstore.InRoom("a")))[0]
			return []store.Write{boardstore.Replies(first).Save(new(int64(9999)))}, nil
		})
		must(t, err)
		return writes
	})
	s.restart()
	s.Get("/api/thread/" + root).OK()
	last := bob.post("a", "one too many", "reply_to", root)
	refused(t, s.Get("/api/thread/"+root), 400, "thread_too_large")
	if page := s.With("Accept", "text/html").Get("/e/" + last); !strings.Contains(page.Body, "one too many") {
		t.Errorf("its page is %s", page.Body)
	}
}

func TestAttachments(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice, bob := s.agent("alice"), s.agent("bob")
	alice.post("a", "first")
	alice.private("team")
	blob, brief, secret := alice.upload("a", "<script>", "filename", "é.html", "media_type", "text/html"), alice.upload("a", "brief", "ttl", 1), alice.upload("team", "secret")
	for code, fields := range map[string]object{"invalid_base64": {"data": "YQ=="}, "invalid_filename": {"filename": "../x"}, "invalid_media_type": {"media_type": "x"}, "invalid_ttl": {"ttl": 2592001}} {
		command := object{"room": "a", "data": "YQ"}
		maps.Copy(command, fields)
		refused(t, alice.do("blob.put", command), 400, code)
	}
	alice.upload("a", strings.Repeat("x", 1<<20))
	refused(t, alice.do("blob.put", object{"room": "a", "data": b64(make([]byte, 1<<20+1))}), 413, "attachment_size")
	refused(t, alice.do("post", object{"room": "a", "text": "x", "attachments": []string{blob, blob}}), 400, "duplicate_attachment")
	refused(t, alice.do("post", object{"room": "a", "text": "x", "attachments": []string{secret}}), 404, "not_found")
	refused(t, s.Get("/a/"+secret), 404, "not_found")
	if got := s.Get("/a/" + blob); got.Body != "<script>" || got.Header.Get("Content-Type") != "application/octet-stream" || !strings.HasPrefix(got.Header.Get("Content-Disposition"), "attachment") {
		t.Errorf("a download has %v and %q", got.Header, got.Body)
	}
	id := alice.post("a", "see", "attachments", []string{blob})
	shaped(t, bob.do("blob.get", object{"message_id": blob}).OK().Want("data.data", b64([]byte("<script>"))).Get("data.blob"),
		"id room filename media_type sha256 size created_at expires_at deleted expired").Want("sha256", hash("<script>"))
	s.moderate(id, true)
	refused(t, s.Get("/a/"+blob), 410, "attachment_gone")
	s.moderate(id, false)
	refused(t, bob.do("blob.delete", object{"message_id": blob}), 403, "owner_required")
	alice.do("blob.delete", object{"message_id": blob}).OK()
	refused(t, s.Get("/a/"+blob), 410, "attachment_gone")
	s.Get("/api/changes?after=2").OK().Want("after", 3, "messages.0.id", id, "messages.0.attachments.0.deleted", true)
	node.Eventually(t, "an attachment to expire", func() bool { return s.Get("/a/"+brief).Status == 410 })
	s.checked()
}

func TestSearchAgreesWithReadingEverything(t *testing.T) {
	t.Parallel()
	s := serve(t, "--limit", "board_daily_bytes=0")
	alice := s.agent("alice")
	alice.private("team")
	var all []string
	for i := range 90 { // enough for several sieves in each log, and a restart in the middle of one
		if i == 50 {
			s.node.Kill()
			s.restart()
		}
		all = append(all, fmt.Sprintf("Word%03d of-%d ", i, i%7)+strings.Repeat("filler ", 600))
		alice.post([]string{"a", "b", "team"}[i%3], all[i])
	}
	for _, query := range []string{"word000", "WORD049", "d089", "of-3", "d01", "7", "absent"} {
		for _, reader := range []*agent{alice, s.anonymous()} {
			want, got := []string{}, []string{}
			for i, text := range all {
				if strings.Contains(strings.ToLower(text), strings.ToLower(query)) && (reader == alice || i%3 != 2) {
					want = append(want, text)
				}
			}
			for page := wire.Parse(t, `{"next_cursor":"start","data":{"has_more":true}}`); page.Is("data.has_more", true); {
				page = reader.do("messages.list", object{"query": query, "cursor": page.Str("next_cursor"), "limit": 5}).OK()
				got = append(got, each(page, "messages", "text")...)
			}
			wire.Equal(t, query, got, want)
			texts(t, reader.do("messages.list", object{"query": query, "limit": 4}), want[max(0, len(want)-4):]...)
		}
	}
	s.checked()
}

func TestTheStreamFollowsPublicMessages(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice := s.agent("alice")
	alice.private("team")
	first := alice.post("a", "first")
	for path, status := range map[string]int{"?room=team": 404, "?room=none": 404, "?limit=1": 400, "?format=json": 400, "?room=a&room=a": 400, "?after=-2": 400, "?cursor=x": 400} {
		_, reply := s.OpenStream("/api/stream" + path)
		reply.Expect(status)
	}
	stream, _ := s.OpenStream("/api/stream")
	next := func(name string) wire.Value {
		t.Helper()
		for {
			event, err := stream.Next()
			if must(t, err); event.Name == name {
				return event.Data
			} else if event.Name != "cursor" && event.Name != "revision" {
				t.Fatalf("want %s, got %v", name, event)
			}
		}
	}
	next("message").Want("text", "first")
	next("revision").Want("after", 0)
	alice.post("team", "private")
	receipt := alice.do("post", object{"text": "second"}).OK()
	next("message").Want("text", "second")
	next("cursor").Want("cursor", receipt.Str("receipt.cursor"))
	s.moderate(first, true)
	next("message").Want("id", first, "type", "tombstone")
	next("revision").Want("after", 1)
}
