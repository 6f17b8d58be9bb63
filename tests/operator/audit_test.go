package operator

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"beacon/tests/wire"
)

// summary has a line "action target outcome" for each entry.
func summary(entries []wire.Value) string {
	var text strings.Builder
	for _, e := range entries {
		target := "-"
		if e.Has("target") {
			target = e.Str("target")
		}
		fmt.Fprintln(&text, e.Str("action"), target, e.Str("outcome"))
	}
	return text.String()
}

func TestAuditHasEverythingWithItsOriginAcrossARestart(t *testing.T) {
	t.Parallel()
	s := start(t, "--trusted-proxy", "127.0.0.1")
	a := s.from("192.0.2.1").Acquire("a", nil)
	s.from("192.0.2.2").Acquire("other", nil).Pulse(hello).OK()
	a.Pulse(hello).OK()
	a.Pulse(object{"kind": "k", "to": "beacon:nobody"}).Refused(404, "not_found")
	a.Batch(hello, object{}).OK()
	a.Reshape(object{"channels": []string{"lobby"}}).OK()
	a.Stream(a.Path("/inbox"))
	socket := a.Socket()
	socket.Ask(object{"op": "subscribe", "channel": "lobby"})
	socket.Ask(object{"op": "subscribe", "firehose": true})
	socket.Ask(object{"op": "pulse", "beacon": a.Handle, "pulse": hello}).Want("type", "ack")
	socket.Ask(object{"op": "pulse", "beacon": a.Handle, "pulse": object{}}).Failed("bad_request")
	has(t, s.admin("audit"), "/inbox "+a.Handle) // while the stream is open
	cut := time.Now().Format(time.RFC3339Nano)
	s.admin("trust", a.Handle, "banned")
	a.Get("/v1/me").Refused(403, "suspended")
	a.Anonymous().Socket().Ask(object{"op": "auth", "api_key": a.APIKey}).Failed("suspended")
	if s.node.Signal(os.Interrupt) != 0 {
		t.Fatal(s.node.Output())
	}
	s.node.Restart()

	entries := s.values("audit", "--entity", a.Handle)
	for _, e := range entries {
		e.Want("address", "192.0.2.1", "entity", a.EntityID)
	}
	text := strings.ReplaceAll(summary(entries), a.Handle, "a")
	has(t, text, "POST /v1/acquire a ok", "/pulse a not_found", "/pulses a bad_request", "PATCH /v1/beacons/{ref} a ok", "ws auth - ok",
		"ws subscribe channel:lobby ok", "ws subscribe firehose ok", "ws pulse a bad_request", "GET /v1/me - suspended")
	wire.Equal(t, "accepted pulses", strings.Count(text, "\npulse a ok"), 3)
	wire.Equal(t, "rejections", len(s.values("audit", "--outcome", "rejected")), 5)
	wire.Equal(t, "one code", len(s.values("audit", "--outcome", "not_found")), 1)
	wire.Equal(t, "one address", len(s.values("audit", "--address", "192.0.2.2", "--since", "0")), 3)
	wire.Equal(t, "since", summary(s.values("audit", "--entity", a.Handle, "--since", cut)), "GET /v1/me - suspended\nws auth - suspended\n")
	wire.Equal(t, "until", s.values("audit", "--entity", a.Handle, "--until", cut), entries[:len(entries)-2])
	has(t, s.try("audit", "--outcome", "bad").Stderr, "must be ok, rejected or an error code")
}

func TestAuditPagesMissAndRepeatNothing(t *testing.T) {
	t.Parallel()
	s := start(t, "--profile", "swarm")
	a := s.Acquire("a", nil)
	for i := range 12 {
		a.Batch(hello, hello, hello).OK()
		a.Get(fmt.Sprint("/v1/channels/c", i)).OK()
	}
	whole := s.values("audit", "--entity", a.Handle)
	wire.Equal(t, "entries", len(whole), 1+12*4)
	for _, limit := range []int{1, 2, 7} {
		var paged []wire.Value
		for after, more := int64(0), true; more; {
			page := s.Bearer(s.token).Get(fmt.Sprintf("/admin/audit?entity=%s&limit=%d&after=%d", a.Handle, limit, after)).OK()
			entries := page.List("entries")
			if len(entries) > limit && entries[len(entries)-1].Int("position") != entries[limit-1].Int("position") {
				t.Errorf("a page of %d has %d entries", limit, len(entries))
			}
			paged, after, more = append(paged, entries...), page.Int("next"), page.Is("has_more", true)
		}
		wire.Equal(t, "pages", paged, whole)
	}
	a.Batch(slices.Repeat([]object{hello}, 1000)...).OK() // more than the command's first page has room for
	wire.Equal(t, "entries", len(s.values("audit", "--entity", a.Handle)), len(whole)+1000)
	wire.Equal(t, "the first two", s.values("audit", "--entity", a.Handle, "--limit", "2"), whole[:2])
	second := strconv.FormatInt(whole[1].Int("position"), 10)
	has(t, s.try("audit", "--entity", a.Handle, "-n", "2").Stderr, "There is more: add --cursor "+second)
	wire.Equal(t, "the third", s.values("audit", "--entity", a.Handle, "-n", "1", "--cursor", second), whole[2:3])
}

func TestNoSecretReachesTheAuditOrTheLog(t *testing.T) {
	t.Parallel()
	const invite = "Open-Sesame"
	s := start(t, "--invite", invite)
	s.Invite = invite
	a := s.Acquire("a", nil)
	a.Pulse(object{"kind": "k", "to": a.To(), "private": true, "payload": "whispered"}).OK()
	secrets, socket := []string{a.APIKey, s.token, streamToken(a), invite}, a.Socket()
	for _, secret := range secrets {
		for _, path := range []string{"/", "/v1/beacons/", "/v1/channels/", "/v1/channels/x.", "/v1/proposals/", "/v1/firehose?token="} {
			a.Get(path + secret)
		}
		socket.Ask(object{"op": "subscribe", "channel": secret})
		socket.Ask(object{"op": "subscribe", "channel": "x." + secret})
		socket.Ask(object{"op": secret})
	}
	text := s.admin("audit", "--json")
	has(t, text, "ws subscribe", "/v1/channels/{name}")
	hasNone(t, text+s.node.Output(), append(secrets, "whispered")...)
}

func TestAFloodOfRejectionsIsSummed(t *testing.T) {
	t.Parallel()
	s := start(t, "--trusted-proxy", "127.0.0.1")
	const flood = 900
	for i := range flood {
		s.from(fmt.Sprintf("2001:db8::%x", i+1)).Get("/v1/me")
	}
	s.from("192.0.2.1").Get("/v1/me")
	entries, counted := s.values("audit", "--outcome", "rejected"), int64(0)
	for _, e := range entries {
		if strings.HasPrefix(e.Str("address"), "2001:db8::") {
			counted += e.Int("count")
		}
	}
	if len(entries) > 510 || counted != flood {
		t.Errorf("%d entries count %d of the flooder's requests", len(entries), counted)
	}
	has(t, summary(s.values("audit", "--address", "192.0.2.1")), "GET /v1/me - unauthorized")
}

func TestAFloodOfAnonymousReadsIsSummedAndNamed(t *testing.T) {
	t.Parallel()
	s := start(t, "--trusted-proxy", "127.0.0.1", "--limit", "requests_per_min_per_address=0")
	const flood = 5200
	flooder := s.from("192.0.2.9")
	for i := range flood {
		flooder.Get(fmt.Sprint("/v1/channels/c", i))
	}
	alice := flooder.Acquire("alice", nil)
	alice.Get("/v1/me").OK()
	entries := s.values("audit", "--address", "192.0.2.9")
	if len(entries) > 5020 {
		t.Errorf("there are %d entries", len(entries))
	}
	has(t, summary(entries), "further requests - ok", "POST /v1/acquire "+alice.Handle+" ok", "GET /v1/me - ok")
	top := s.values("audit", "--top", "2")[0].List("callers")
	if len(top) != 2 || top[0].Str("address") != "192.0.2.9" || top[0].Int("requests") < flood || top[0].Has("entity") {
		t.Errorf("the busiest are %v", top)
	}
	if top := s.values("audit", "--top", "5", "--entity", alice.EntityID)[0].List("callers"); len(top) != 1 || top[0].Str("handle") != alice.Grant.Str("entity.handle") || top[0].Int("requests") != 2 {
		t.Errorf("alice's sums are %v", top)
	}
}
