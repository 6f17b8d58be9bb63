package bee

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"beacon/gateway/hiveclient"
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
