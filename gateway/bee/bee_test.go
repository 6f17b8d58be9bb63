package bee

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"beacon/gateway/hiveclient"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
)

func TestAReplyThatBreaksOffMovesNoCursor(t *testing.T) {
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"events":[{"seq":9,"event":{}}],"next":9,"has_m`)
	}))
	defer relay.Close()
	base, _ := hiveclient.ParseURL(relay.URL)
	b := &bee{relay: &hiveclient.Client{Key: nostr.NewKey(), Base: base}, memory: &memory{Cursor: 1}}
	b.Blocked = func() (map[string]bool, error) { return map[string]bool{}, nil }
	if err := b.tick(t.Context()); err == nil || b.memory.Cursor != 1 {
		t.Errorf("the cursor is at %d, after %v", b.memory.Cursor, err)
	}
}

func TestAnAnswerWaitsUntilTheRelayItselfRefusesIt(t *testing.T) {
	for _, reply := range []struct {
		status  int
		body    string
		waiting int
	}{
		{http.StatusNotFound, "404 page not found", 1},
		{http.StatusNotFound, `{"error":"no route"}`, 1},
		{http.StatusFound, "", 1},
		{http.StatusForbidden, "<h1>Forbidden</h1>", 1},
		{http.StatusTooManyRequests, `{"error":"rate-limited: wait"}`, 1},
		{http.StatusBadRequest, `{"error":"invalid: too old"}`, 0},
		{http.StatusForbidden, `{"error":"restricted: settled"}`, 0},
		{http.StatusRequestEntityTooLarge, "<h1>Too large</h1>", 0},
	} {
		relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(reply.status)
			_, _ = io.WriteString(w, reply.body)
		}))
		base, _ := hiveclient.ParseURL(relay.URL)
		b := &bee{relay: &hiveclient.Client{Key: nostr.NewKey(), Base: base}, memory: &memory{file: filepath.Join(t.TempDir(), "bee.json")}}
		b.Warn = func(error) {}
		p := hive.Payload{Type: hive.TypeResult, Result: "tea"}
		if err := b.say(t.Context(), &p, &p.Result); len(b.memory.Outbox) != reply.waiting {
			t.Errorf("%+v leaves %d waiting, after %v", reply, len(b.memory.Outbox), err)
		}
		relay.Close()
	}
}
