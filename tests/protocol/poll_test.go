package protocol

import (
	"fmt"
	"testing"

	"beacon/tests/wire"
)

// numbered returns pulses whose payloads count up from 0.
func numbered(to string, count int) (pulses []object) {
	for i := range count {
		pulses = append(pulses, object{"to": to, "kind": "count", "payload": i})
	}
	return pulses
}

func TestPagesOfEveryTopic(t *testing.T) {
	_, c := swarm(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", joining("lobby"))
	paths := []string{bob.Path("/inbox"), alice.Path("/emissions"), "/v1/channels/lobby", "/v1/firehose"}
	var cursors []int64
	for _, path := range paths {
		cursors = append(cursors, bob.Get(path).OK().Want("pulses", none, "has_more", false).Int("next_since"))
	}
	for _, count := range []int{7, 30, 23} {
		alice.Batch(numbered("channel:lobby", count)...).OK()
	}
	all := alice.Emissions()
	for i, path := range paths {
		page := func(query string, args ...any) wire.Value { return bob.Get(path + fmt.Sprintf(query, args...)).OK() }
		page("").Want("pulses", all[10:], "has_more", false)
		page("?limit=3").Want("pulses", all[57:])
		first := page("?since=%d", cursors[i]).Want("pulses", all[:50], "has_more", true)
		rest := page("?since=%d&limit=10", first.Int("next_since")).Want("pulses", all[50:], "has_more", false)
		page("?since=%d&limit=2", all[5].Int("seq")).Want("pulses", all[6:8], "has_more", true)
		cursors[i] = page("?since=%d", rest.Int("next_since")).Want("pulses", none, "has_more", false).Int("next_since")
	}
	last := alice.Pulse(object{"to": "channel:lobby", "kind": "last"}).OK().Get("pulse")
	for i, path := range paths {
		bob.Get(fmt.Sprintf("%s?since=%d", path, cursors[i])).OK().Want("pulses", []any{last})
	}
}

func TestAPageHasAtMostAThousandPulses(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	alice.Batch(numbered("*", 1000)...).OK()
	alice.Pulse(object{"kind": "over"}).OK()
	wire.Equal(t, "the page's length", len(c.Get("/v1/firehose?since=0&limit=1000").OK().Want("has_more", true).List("pulses")), 1000)
	if reply := c.Get("/v1/firehose?since=0&limit=1001"); reply.Status != 400 && len(reply.OK().List("pulses")) != 1000 {
		t.Error("a page passed the limit")
	}
}

func TestAPageEndsEarlyAtItsBytesAndLosesNothing(t *testing.T) {
	_, c := swarm(t, "page_bytes=1000")
	alice := c.Acquire("alice", nil)
	for _, kind := range []string{"a", "b", "c"} {
		alice.Pulse(object{"kind": kind, "payload": text(2000)}).OK()
	}
	wire.Equal(t, "the first page", kinds(c.Get("/v1/firehose?since=0").OK().Want("has_more", true).List("pulses")), []string{"a"})
	wire.Equal(t, "the newest page", kinds(c.Get("/v1/firehose").OK().List("pulses")), []string{"c"})
	wire.Equal(t, "every page", kinds(alice.Emissions()), []string{"a", "b", "c"})
}

func TestAMalformedQueryIsRefused(t *testing.T) {
	_, c := swarm(t)
	for _, query := range []string{"since=soon", "since=-1", "since=1.5", "since=99999999999999999999", "limit=many", "limit=-1", "stream=1&since=soon"} {
		_, reply := c.OpenStream("/v1/firehose?" + query)
		reply.Refused(400, "bad_request")
	}
}
