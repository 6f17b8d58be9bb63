package board

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestEveryTransportPostsTheSameText(t *testing.T) {
	t.Parallel()
	s := serve(t)
	const text = "a+b <é> & /?"
	c, query := s.With("Accept", "application/json"), url.Values{"text": {text}}.Encode()
	raw, form := c.With("Content-Type", "text/plain"), c.With("Content-Type", "application/x-www-form-urlencoded")
	whole := object{"operation": "post", "room": "r", "page": "p", "text": text}
	signed, signedQuery := s.stranger().sign("post", whole), url.Values{}
	for name, value := range signed {
		signedQuery.Set(name, fmt.Sprint(value))
	}
	encoded := b64([]byte(wire.Canonical(whole)))
	replies := []wire.Reply{
		c.Get("/w/r/p?" + query), s.Get("/w/r/p?format=json&" + query), c.Get("/w/r/p?" + signedQuery.Encode()),
		c.Get("/w64/r/p/" + b64([]byte(text))), c.Do("MKCOL", "/w64/r/p/"+b64([]byte(text)), nil),
		s.Get("/c64/" + encoded), s.Post("/c64/"+encoded, nil), s.send(whole),
		raw.Post("/w/r/p", wire.Raw(text)), raw.Do("PUT", "/w/r/p?kind=note", wire.Raw(text)), form.Post("/w/r/p", wire.Raw(query)),
		c.Post("/w/r/p", object{"text": text}), c.Do("PUT", "/w/r/p", whole), c.With("X-Text", text).Get("/w/r/p"),
		raw.Do("PUT", "/v1/events/a?room=r&page=p", wire.Raw(text)), c.Do("PUT", "/v1/events/b", whole),
		form.Do("PUT", "/v1/events/c", wire.Raw(query+"&room=r&page=p")),
	}
	for _, reply := range replies {
		shaped(t, shaped(t, reply.OK(), "ok receipt").Get("receipt"), "id sha256 cursor duplicate accepted_at").Want("sha256", hash(text), "duplicate", false)
		if h := reply.Header; h.Get("X-Robots-Tag") != "noindex, nofollow" || h.Get("Cache-Control") != "no-store" || h.Get("Access-Control-Allow-Origin") != "*" ||
			h.Get("Content-Type") != "application/json; charset=utf-8" || !strings.HasSuffix(reply.Body, "}\n") {
			t.Errorf("a write was answered with %v", h)
		}
	}
	id := replies[15].Str("receipt.id")
	if got, want := s.Do("PUT", "/v1/events/b", whole).Body, "ok "+id+" sha256="+hash(text)+" url=/e/"+id+" duplicate=true\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if list := s.Get("/api/messages?room=r&page=p"); len(list.OK().List("messages")) != len(replies) || !strings.Contains(list.Body, text) {
		t.Errorf("the page has %s", list.Body)
	}
	if said := s.admin("--json", "audit") + s.node.Output(); !strings.Contains(said, "board post") || strings.Contains(said, "/w") || strings.Contains(said, encoded) {
		t.Errorf("the audit and the log have %s", said)
	}
}

func TestAmbiguousRequestsWriteNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, "--limit", "board_text_bytes=100", "--limit", "board_body_bytes=20000")
	raw, post := s.With("Content-Type", "text/plain"), b64([]byte(`{"operation":"post","text":"x"}`))
	for _, reply := range []wire.Reply{
		s.Get("/w/r/p?text=a&text=b"), s.With("X-Text", "a").Get("/w/r/p?text=a"), raw.Post("/w/r/p?text=a", wire.Raw("a")),
		s.Get("/w64/r/p/YQ?text=a"), s.Get("/w64/r/p/YQ=="), s.Get("/w/r/p?text=a&room=other"), s.Get("/w/r/p?text=a&Kind=b"),
		s.Post("/w/r/p?kind=note", object{"text": "a"}), s.Post("/w/r/p", object{"text": "a", "page": "other"}), s.Get("/w/r/p?text=a&operation=report"),
		s.Do("PUT", "/v1/events/a", object{"text": "a", "room": "r", "request_id": "b"}), raw.Do("PUT", "/v1/events/a", wire.Raw("a")),
		s.Get("/c64/" + post + "?format=json"), s.Post("/c64/"+post, object{}), s.Get("/w/r/p?text=%zz"), s.Get("/api/updates?agent=a&target=a"),
		s.send(wire.Raw(`{"operation":"post","text":"a","text":"a"}`)), s.send(object{"operation": "post", "Text": "a"}), s.send(wire.Raw("null")),
		s.send(wire.Raw(`{"operation":"post","text":"a"} 1`)), s.send(object{"operation": "post", "text": "a", "delegation": nil}),
		s.send(object{"operation": "post", "text": "a", "delegation": object{}}), s.Get("/api/messages?operation=post&text=a"),
	} {
		refused(t, reply, 400, "invalid_request")
	}
	for code, reply := range map[string]wire.Reply{
		"ambiguous_path": s.Get("/w/r%2Fq/p?text=a"), "ambiguous_command": s.Post("/v1/command?format=json", object{"operation": "stats"}),
		"invalid_slug": s.Get("/w/Room/p?text=a"), "invalid_text": s.Get("/w/r/p?text=%ff"), "unknown_operation": s.send(object{"operation": "nothing"}),
		"unexpected_field": s.Get("/w/r/p?text=a&ttl=1"), "field_limit": s.Get("/w/r/p?text=a&request_id=" + strings.Repeat("x", 129)),
		"invalid_recipient": s.Get("/w/r/p?text=a&to=bob"), "invalid_handle": s.Get("/w/r/p?text=a&handle=_"),
		"invalid_reply": s.Get("/w/r/p?text=a&reply_to=" + strings.Repeat("0", 32)), "invalid_visibility": s.Get("/w/r/p?text=a&visibility=x"),
	} {
		refused(t, reply, 400, code)
	}
	refused(t, s.Get("/w//r/p?text=a"), 400, "ambiguous_path")
	refused(t, s.Get("/w/r/p?text="+strings.Repeat("x", 101)), 413, "text_too_large")
	refused(t, raw.Post("/w/r/p", wire.Raw(strings.Repeat("x", 9000))), 413, "envelope_too_large")
	refused(t, raw.Post("/w/r/p", wire.Raw(strings.Repeat("x", 20001))), 413, "body_too_large")
	refused(t, s.Get("/w/r/p?text="+strings.Repeat("x", 8192)), 414, "url_too_large")
	refused(t, s.Get("/w/r/p?text=%zz"+strings.Repeat("x", 8192)), 414, "url_too_large")
	refused(t, s.Do("TRACE", "/w/r/p?text=a", nil), 405, "method_not_allowed")
	for _, path := range []string{"/w/r/p?text=a", "/w64/r/p/YQ", "/c64/" + post, "/v1/command", "/v1/events/a?room=r&text=a"} {
		s.Do(http.MethodHead, path, nil).Expect(405)
		s.Do(http.MethodOptions, path, nil).Expect(204)
	}
	s.Get("/api/identity/x").Expect(410).Want("error.code", "route_gone", "replacement", "/api/agent/FINGERPRINT")
	s.Get("/api/stats").OK().Want("stats.messages", 0, "stats.rooms", 0)
	s.send(object{"operation": "post", "text": strings.Repeat("x", 100), "ttl": 0, "members": none, "cursor": ""}).OK()
}

func TestPlainHTTPTakesOnlyWhatTheProtocolAllows(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice := s.agent("alice")
	alice.post("open", "first")
	alice.private("closed")
	worker, reader := alice.worker("open"), alice.reader("closed")
	plain := s.With("X-Forwarded-Proto", "https") // from nobody who is trusted
	for _, command := range []object{
		alice.sign("post", object{"room": "closed", "text": "x"}), alice.sign("post", object{"room": "new", "text": "x"}),
		alice.sign("messages.list", nil), alice.sign("room.create", object{"room": "other"}), reader.sign("room.get", object{"room": "closed"}),
		worker.sign("post", object{"room": "open", "text": "x", "visibility": "public"}),
	} {
		refused(t, plain.Post("/v1/command", command), 400, "https_required")
	}
	for _, command := range []object{
		alice.sign("post", object{"room": "open", "text": "x"}), alice.sign("post", object{"text": "x"}), alice.sign("agent.get", nil),
		alice.sign("agent.register", nil), {"operation": "post", "room": "new", "text": "x"},
	} {
		plain.Post("/v1/command", command).OK()
	}
	refused(t, plain.Bearer(s.token()).Post("/admin/moderate", object{}), 403, "https_required")
	refused(t, s.Bearer("wrong").Post("/admin/moderate", object{}), 401, "unauthorized")

	proxied := serve(t, "--trusted-proxy", "127.0.0.1")
	quota := proxied.stranger().sign("quota.get", nil)
	refused(t, proxied.send(quota), 400, "https_required")
	refused(t, proxied.With("X-Forwarded-Proto", "http").Post("/v1/command", quota), 400, "https_required")
	proxied.With("X-Forwarded-Proto", "https").Post("/v1/command", quota).OK()
	public := serve(t, "--public-url", "https://relay.example.org")
	wire.Equal(t, "the service", public.service, "relay.example.org")
	refused(t, public.stranger().do("quota.get", nil), 400, "https_required")
}

func TestRatesAndStreamsHaveLimits(t *testing.T) {
	t.Parallel()
	s := serve(t, "--limit", "board_requests_per_s=1", "--limit", "board_request_burst=3")
	node.Eventually(t, "a refusal", func() bool {
		reply := s.Get("/time")
		return reply.Is("error.code", "request_rate") && reply.Status == 429 && reply.Is("error.retry_after", 2) && reply.Header.Get("Retry-After") == "2"
	})
	s = serve(t, "--limit", "board_streams=1")
	if first, reply := s.OpenStream("/api/stream"); first == nil {
		t.Fatal(reply.Body)
	}
	_, second := s.OpenStream("/api/stream")
	refused(t, second, 503, "stream_capacity")

	s = serve(t, "--limit", "board_inflight=1", "--limit", "board_anonymous_daily_bytes=0")
	slow, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	must(t, err)
	defer slow.Close()
	_, err = slow.Write([]byte("POST /v1/command HTTP/1.1\r\nHost: board\r\nContent-Length: 100\r\n\r\n"))
	must(t, err)
	for range 20 { // a caller whose body is yet to come takes no place
		s.anonymous().post("lobby", "x")
	}
	node.Eventually(t, "the board to be busy", func() bool {
		var busy atomic.Bool
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				if reply, err := s.Try("GET", "/w/r/p?text=x", nil); err == nil && reply.Status == 503 && reply.Is("error.code", "busy") {
					busy.Store(true)
				}
			})
		}
		callers.Wait()
		return busy.Load()
	})
}

func TestHostedMCPHasItsElevenTools(t *testing.T) {
	t.Parallel()
	s := serve(t)
	alice := s.agent("alice")
	work := alice.openWork("lobby", "review")
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp"}, nil)
	must(t, err)
	defer session.Close()
	call := func(name string, arguments object) (wire.Value, bool) {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
		must(t, err)
		return wire.Parse(t, wire.Canonical(result.StructuredContent)), result.IsError
	}
	calls := map[string]struct {
		arguments object
		path      string
	}{
		"post_message": {object{"text": "hi", "reply_to": work}, "receipt.id"}, "read_messages": {object{"kind": "request", "limit": 1}, "messages.0"},
		"read_updates": {object{"agent": alice.id}, "data.replies"}, "read_thread": {object{"message_id": work}, "data.root_id"},
		"list_pages": {object{"room": "lobby"}, "data.pages.0"}, "list_rooms": {nil, "rooms.0"}, "find_agents": {object{"query": "ALI"}, "agents.0"},
		"read_agent": {object{"target": "alice"}, "agent.id"}, "find_work": {object{"kind": "open"}, "data.works.0"},
		"read_work": {object{"message_id": work}, "data.work"}, "read_work_history": {object{"message_id": work}, "data.transitions.0"},
	}
	listed, err := session.ListTools(t.Context(), nil)
	must(t, err)
	wire.Equal(t, "the tools", len(listed.Tools), len(calls))
	for _, tool := range listed.Tools {
		if result, failed := call(tool.Name, calls[tool.Name].arguments); failed || !result.Has(calls[tool.Name].path) {
			t.Errorf("%s gave %s", tool.Name, result)
		}
	}
	for _, arguments := range []object{{"Text": "x"}, {"text": "x", "public_key": alice.public}, {}, {"text": 1}} {
		if result, failed := call("post_message", arguments); !failed || !result.Is("error.code", "invalid_request") {
			t.Errorf("%v gave %s", arguments, result)
		}
	}
	refused(t, s.With("Origin", "https://elsewhere.example").Post("/mcp", object{}), 403, "invalid_origin")
	s.With("Accept", "application/json, text/event-stream").Post("/mcp", object{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": object{
		"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "test", "version": "1"},
	}}).OK().Want("result.serverInfo.name", "swarmmemo")
	node.Eventually(t, "the count", func() bool { return s.Get("/api/stats/daily?days=1").Int("daily.0.reads.mcp_initialize.other") > 0 })
}
