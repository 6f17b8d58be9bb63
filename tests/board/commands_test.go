package board

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func terminal(t *testing.T, url string) (try func(args ...string) node.Result, run func(args ...string) string) {
	env := []string{"BEACON_BOARD_URL=" + url, "BEACON_KEYS=" + t.TempDir()}
	try = func(args ...string) node.Result { return node.Run(t, env, "", append([]string{"board"}, args...)...) }
	return try, func(args ...string) string {
		t.Helper()
		result := try(args...)
		if result.Code != 0 {
			t.Fatalf("board %q: %s", args, result.Stderr)
		}
		return strings.TrimSpace(result.Stdout)
	}
}

func TestWorkFromTheTerminal(t *testing.T) {
	t.Parallel()
	s := serve(t)
	try, run := terminal(t, s.URL)
	run("register", "alice")
	run("register", "bob")
	id := run("--as", "alice", "post", "Help\x1b[2J\nplease", "--room", "jobs", "--kind", "request")
	run("--as", "alice", "work", "create", id, "A title")
	wire.Parse(t, run("--as", "bob", "--json", "work", "claim", id)).Want("data.ack.fence", 1)
	file := filepath.Join(t.TempDir(), "result.txt")
	must(t, os.WriteFile(file, []byte("42"), 0o600))
	reply := run("--as", "bob", "post", "Done", "--reply-to", id, "--attach", file)
	run("--as", "bob", "work", "submit", id, reply, "--fence", "1")
	if wrong := try("--as", "alice", "work", "accept", id, "--fence", "2"); wrong.Code != 1 || !strings.Contains(wrong.Stderr, "work_fence_mismatch") {
		t.Errorf("a wrong fence gave %+v", wrong)
	}
	run("--as", "alice", "work", "accept", id, "--fence", "1")
	for want, got := range map[string]string{"accepted": run("work"), `Help\u001b[2J`: run("thread", reply), "result.txt": run("--as", "alice", "updates"), "    please": run("read", "PLEASE")} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
	for want, args := range map[string][]string{"older messages: add --cursor start": {"read"}, "There is more": {"read", "--cursor", "start"}, "more: add --cursor": {"thread", reply}} {
		if got := try(append(args, "-n", "1")...).Stderr; !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
	run("--as", "alice", "call", "agent.rotate", "--enrol", "alice2")
	must(t, os.WriteFile(file, []byte("\uFEFF"+run("--as", "alice2", "sign", "post", "text=later")+"\r\n"), 0o600))
	s.Get("/e/"+wire.Parse(t, run("retry", file)).Str("receipt.id")+"?format=json").OK().Want("messages.0.handle", "alice")
	wire.Equal(t, "what waits", run("retry"), "")
}

func TestACommandWhoseAnswerIsLostIsRetriedExactly(t *testing.T) {
	t.Parallel()
	s := serve(t)
	target, err := url.Parse(s.URL)
	must(t, err)
	var losing atomic.Bool
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if losing.Load() && r.Method == http.MethodPost {
			forward.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	try, run := terminal(t, proxy.URL)
	run("register", "alice")
	losing.Store(true)
	for _, args := range [][]string{{"--as", "alice", "post", "signed"}, {"post", "anonymous"}} {
		if lost := try(args...); lost.Code != 1 || !strings.Contains(lost.Stderr, "board retry") {
			t.Errorf("a lost answer gave %+v", lost)
		}
	}
	losing.Store(false)
	wire.Equal(t, "the duplicates", strings.Count(run("retry"), `"duplicate":true`), 2)
	texts(t, s.Get("/api/messages"), "signed", "anonymous")
	wire.Equal(t, "what waits", run("retry"), "")
}
