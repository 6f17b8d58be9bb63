package operator

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"beacon/gateway/api"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestListsAndShowsAreInert(t *testing.T) {
	t.Parallel()
	s := start(t)
	const hostile = "x\x1b[2J\u202e\nforged"
	body := s.AcquireBody(wire.NewKey(), object{"handle": "mallory", "kind": "agent", "origin": hostile}, object{"visibility": "unlisted", "purpose": hostile})
	s.Post("/v1/acquire", body).Expect(http.StatusCreated)
	has(t, s.admin("status"), "ready", "1 entity and 1 beacon")
	has(t, s.admin("entity", "list"), "mallory", "new")
	has(t, s.admin("beacon"), "mallory", "unlisted")
	for _, kind := range []string{"entity", "beacon"} {
		shown := s.admin(kind, "show", "MALLORY")
		has(t, shown, `x\u001b[2J\u202e`)
		hasNone(t, shown+s.admin(kind, "show", "mallory", "--json"), "\x1b", "\u202e", "\nforged")
		has(t, s.try(kind, "show", "nobody").Stderr, "there is no "+kind)
	}
}

func TestSuspendAndRestore(t *testing.T) {
	t.Parallel()
	s := start(t)
	a := s.Acquire("a", nil)
	b := a.Another("b", nil)
	first := s.values("beacon", "-n", "1")[0].Want("beacons.0.handle", a.Handle, "has_more", true)
	s.values("beacon", "list", "--cursor", first.Str("next_cursor"))[0].Want("beacons.0.handle", b.Handle, "has_more", false)
	has(t, s.try("beacon", "list", "-n", "1").Stderr, "There is more: add --cursor "+a.Handle)
	has(t, s.admin("trust", a.Handle, "Trusted"), "is trusted")
	has(t, s.admin("entity", "suspend", a.Handle, "--reason", "too loud"), "is quarantined")
	b.Pulse(hello).Refused(403, "suspended")
	has(t, s.admin("entity", "restore", a.EntityID), "is trusted")
	s.admin("beacon", "suspend", b.Handle)
	b.Pulse(hello).Refused(403, "suspended")
	b.Reshape(object{"channels": []string{"lobby"}}).Refused(403, "suspended")
	a.Pulse(hello).OK()
	has(t, s.admin("beacon", "restore", b.ID), "is active")
	b.Pulse(hello).OK()
	has(t, s.Get(b.Path("/lineage")).Body, "too loud")
	s.Get(b.Path("/lineage/verify")).OK().Want("valid", true, "revisions", 6)
	has(t, s.try("entity", "suspend", b.Handle).Stderr, "That is a beacon", a.EntityID)
}

func TestRemovedContentIsGoneAndItsReceiptStays(t *testing.T) {
	t.Parallel()
	s := start(t, "--profile", "swarm")
	const secret = "regretted"
	in := func(step object) object {
		return object{"channels": []string{"lobby"}, "processors": object{"inbound": []object{step}}}
	}
	a, plain := s.Acquire("a", nil), s.Acquire("plain", object{"channels": []string{"lobby", "onward"}})
	far := s.Acquire("far", object{"channels": []string{"onward"}})
	relay := s.Acquire("relay", in(object{"op": "forward", "to": "channel:onward"}))
	echo := s.Acquire("echo", in(object{"op": "echo"}))
	copied := s.Acquire("copy", in(object{"op": "set", "path": "payload.seen", "value": true}))
	pulse := a.Signed(object{"to": "channel:lobby", "kind": secret, "tags": []string{secret}, "payload": object{"text": secret}, "idempotency_key": "k"})
	ack := a.Pulse(pulse).OK()
	id := ack.Str("pulse.id")
	everywhere := func(inspect func(testing.TB, string, ...string)) {
		for path, reader := range map[string]*wire.Beacon{
			"/v1/firehose": a, "/v1/channels/lobby": a, "/v1/channels/onward": a, a.Path("/emissions"): a, relay.Path("/emissions"): a,
			echo.Path("/emissions"): a, a.Path("/inbox"): a, plain.Path("/inbox"): plain, far.Path("/inbox"): far, copied.Path("/inbox"): copied,
		} {
			page, stream := reader.Pulses(path), reader.Stream(path+"?since=0")
			for _, p := range page {
				wire.Equal(t, "the replay of "+path, stream.Pulse(), p)
			}
			stream.Close()
			inspect(t, fmt.Sprint(page), secret)
			inspect(t, a.Get("/v1/pulses/"+page[0].Str("id")+"/trace").OK().String(), secret)
		}
	}
	everywhere(has)
	has(t, s.admin("pulse", "remove", id), "2 relays")
	everywhere(hasNone)
	a.Get("/v1/pulses/"+id+"/trace").OK().Want("receipt", ack.Get("receipt"))
	hasNone(t, a.Pulse(pulse).OK().Want("duplicate", true, "receipt", ack.Get("receipt")).String(), secret)
	has(t, s.try("pulse", "remove", "pls_0").Stderr, "there is no pulse")
}

func TestPruneTakesOnlyTheIdle(t *testing.T) {
	t.Parallel()
	s := start(t, "--profile", "swarm")
	lobby := object{"channels": []string{"lobby"}}
	a, idle := s.Acquire("a", lobby), s.Acquire("idle", lobby)
	has(t, s.try("channel", "prune", "lobby", "--idle", "").Stderr, "not a length of time")
	has(t, s.admin("channel", "prune", "lobby", "--idle", "1d"), "Removed 0 members", "leaving 2")
	node.Eventually(t, "the later member to be the only idle one", func() bool {
		a.Pulse(hello)
		return s.values("channel", "prune", "lobby", "--idle", "1s", "--dry-run")[0].Is("removed", []string{idle.Handle})
	})
	has(t, s.admin("channel", "prune", "lobby", "--idle", "0s", "--dry-run"), idle.Handle, "Would remove 2 members")
	a.Pulse(object{"to": "channel:lobby", "kind": "k"}).OK().Want("delivered", 1)
	has(t, s.admin("channel", "prune", "Lobby", "--idle", "0s"), "Removed 2 members", "leaving 0")
	a.Pulse(object{"to": "channel:lobby", "kind": "k"}).OK().Want("delivered", 0)
	s.Get(idle.Path("/lineage/verify")).OK().Want("valid", true, "revisions", 2)
}

func TestOnlyTheAdminTokenOpensAdminRoutes(t *testing.T) {
	t.Parallel()
	s := start(t)
	a := s.Acquire("a", nil)
	token := streamToken(a)
	guarded, wildcard := regexp.MustCompile(`^/(admin|metrics|debug)`), regexp.MustCompile(`\{.*\}`)
	for _, route := range api.Routes() {
		if route.Access != api.Admin && !guarded.MatchString(route.Path) {
			continue
		}
		path := wildcard.ReplaceAllString(route.Path, a.Handle)
		for _, c := range []*wire.Client{s.Client, a.Client, s.Bearer(token), s.Bearer(s.token[:len(s.token)-1])} {
			c.Do(route.Method, path, nil).Refused(401, "unauthorized")
		}
		s.Do(route.Method, path+"?token="+token, nil).Refused(401, "unauthorized")
		s.Do(route.Method, path+"?token="+s.token, nil).Refused(401, "unauthorized")
		if s.Bearer(s.token).Do(route.Method, path, nil).Status == http.StatusUnauthorized {
			t.Errorf("the admin token does not open %s", path)
		}
	}
}
