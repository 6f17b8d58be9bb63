package clients

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

var fox = object{"handle": "fox"}

func TestKilledAgentCarriesOn(t *testing.T) {
	each(t, flavours, func(t *testing.T, f flavour) {
		n := swarm(t)
		dir, sender := home(t, n), wire.Connect(t, n.URL).Acquire("crow", nil)
		keys := map[string]bool{}
		restart := func() *script {
			s := f.start(t, dir, "driver")
			keys[s.call("agent", "state/fox.key", fox).Str("")] = true
			s.begin("follow", inbox, named{"cursor_file": "state/fox.cursor"})
			s.next("ready")
			return s
		}
		restart().kill() // before its first pulse
		for i := range 3 {
			sender.Pulse(toFox(i)).OK()
		}
		for _, handled := range [][]int{{0, 1}, {1, 2}} { // each dies while handling its last
			s := restart()
			for _, payload := range handled {
				s.goOn()
				s.next("pulse").Want("payload", payload)
			}
			s.kill()
		}
		if len(keys) != 1 {
			t.Errorf("three starts used %d API keys", len(keys))
		}
		files, err := os.ReadDir(filepath.Join(dir, "state"))
		must(t, err)
		for _, file := range files {
			if info, err := file.Info(); err != nil || info.Mode() != 0o600 {
				t.Errorf("%s is not a private file: %v %v", file.Name(), info, err)
			}
		}
	})
}

func TestAgentKilledWhileAcquiring(t *testing.T) {
	each(t, languages, func(t *testing.T, f flavour) {
		n := swarm(t)
		dir, p, acquired := home(t, n), newProxy(t, n), make(chan struct{})
		p.spoil("/v1/acquire", func(_ http.ResponseWriter, r *http.Request, node http.Handler) {
			node.ServeHTTP(httptest.NewRecorder(), r)
			close(acquired)
			<-t.Context().Done()
		})
		first := f.start(t, dir, "driver")
		first.begin("agent", "fox.key", fox, named{"base": p.URL})
		<-acquired
		holders, _ := filepath.Glob(filepath.Join(dir, "fox.key.*.lease", "*"))
		wire.Equal(t, "the holders of the lock", len(holders), 1)
		lapsed := time.Now().Add(-5 * time.Second) // in place of waiting that long
		must(t, os.Chtimes(holders[0], lapsed, lapsed))
		node.Eventually(t, "a live holder to renew its lease", func() bool {
			info, err := os.Stat(holders[0])
			return err == nil && info.ModTime().Sub(lapsed) > time.Second
		})
		first.kill() // with the lock, and without its API key
		must(t, os.Chtimes(holders[0], lapsed, lapsed))

		second := f.start(t, dir, "driver")
		second.call("agent", "fox.key", fox, named{"base": p.URL})
		second.call("pulse", "fox", toFox(1)).Want("pulse.sig_verified", true)
		p.arrivals(t, "/v1/acquire", 1)
	})
}

func TestRestartedAgentWaitsForItsNode(t *testing.T) {
	each(t, languages, func(t *testing.T, f flavour) {
		n := swarm(t)
		p, other := newProxy(t, n), newProxy(t, n)
		s := f.start(t, home(t, n), "driver")
		down := slices.Repeat([]fault{hangUp}, 4) // an address that has never answered gets three tries
		for _, base := range []any{p.URL, []string{p.URL, other.URL}} {
			s.call("agent", "fox.key", fox, named{"base": base})
			p.spoil("/v1/me", down...)
			if _, several := base.([]string); several {
				p.spoil("/v1/me")
				p.spoil(discoveryPath, down...)
				other.spoil(discoveryPath, down...)
			}
			s.kill()
			s = f.start(t, s.command.Dir, "driver")
			s.call("agent", "fox.key", fox, named{"base": base})
		}
	})
}

func TestNodeRestartsWhileAgentAcquires(t *testing.T) {
	each(t, languages, func(t *testing.T, f flavour) {
		n := swarm(t)
		p, arrived, restarted := newProxy(t, n), make(chan struct{}), make(chan struct{})
		p.spoil("/v1/acquire", func(w http.ResponseWriter, r *http.Request, node http.Handler) {
			close(arrived)
			select {
			case <-restarted:
				node.ServeHTTP(w, r)
			case <-t.Context().Done():
			}
		})
		s := f.start(t, home(t, n), "driver")
		s.begin("agent", "fox.key", fox, named{"base": p.URL})
		<-arrived
		n.Kill() // after it gave the challenge
		n.Restart()
		close(restarted)
		s.hear().Get("ok")
		s.call("pulse", "fox", toFox(1)).Want("pulse.sig_verified", true)
	})
}

// slowly keeps a request, and so its sender's lock, long enough for any client that ignores the lock to catch up.
func slowly(w http.ResponseWriter, r *http.Request, node http.Handler) {
	time.Sleep(200 * time.Millisecond)
	node.ServeHTTP(w, r)
}

func TestAgentsThatShareAKeyLogInOnce(t *testing.T) {
	t.Parallel()
	n := swarm(t)
	dir, p := home(t, n), newProxy(t, n)
	var agents []*script
	for _, f := range flavours {
		agents = append(agents, f.start(t, dir, "driver"))
	}
	together := func(agents []*script, method string, args ...any) {
		for _, s := range agents {
			s.begin(method, args...)
		}
		for _, s := range agents {
			s.hear().Get("ok")
		}
	}
	together(agents, "new") // all have started
	p.spoil("/v1/acquire", slowly)
	together(agents, "agent", "fox.key", fox, named{"base": p.URL})
	p.arrivals(t, "/v1/acquire", 1)

	for _, at := range []int{0, len(agents) - 1} { // one of each language listens
		listener := agents[at]
		listener.begin("follow", inbox)
		listener.next("ready")
		listener.goOn()
		p.spoil("/v1/auth", slowly)
		python.start(t, dir, "driver").call("auth", "fox.key") // voids the saved key
		together(slices.Delete(slices.Clone(agents), at, at+1), "pulse", "fox", toFox(at))
		listener.next("pulse").Want("payload", at)
		listener.stop()
		p.arrivals(t, "/v1/auth", 1)
	}
}

// Each way to the node has a file for its API key, so each could log in for ever, and void the others'.
func TestAgentsShareAnAPIKeyWhateverTheirAddresses(t *testing.T) {
	t.Parallel()
	n, stranger := swarm(t), swarm(t)
	dir, p := home(t, n), newProxy(t, n)
	js, py := javascript.start(t, dir, "driver"), python.start(t, dir, "driver")
	for first, second := range map[*script]*script{js: py, py: js} {
		handle := wire.Name("fox")
		key := first.call("agent", handle+".key", object{"handle": handle})
		for _, base := range []any{p.URL, []string{n.URL, p.URL}} {
			wire.Equal(t, "the API key", second.call("agent", handle+".key", object{"handle": handle}, named{"base": base}), key)
		}

		// Anyone can show a node's server key, but is not believed to have its domain.
		impostor, shown := newProxy(t, stranger), n.URL+discoveryPath
		impostor.spoil(discoveryPath, slices.Repeat([]fault{func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			if response, err := http.Get(shown); err == nil {
				defer response.Body.Close()
				_, _ = io.Copy(w, response.Body)
			}
		}}, 20)...)
		impostor.spoil("/v1/me", slices.Repeat([]fault{func(w http.ResponseWriter, r *http.Request, node http.Handler) {
			if r.Header.Get("Authorization") == "Bearer "+key.Str("") {
				t.Error("another domain got the API key")
			}
			node.ServeHTTP(w, r)
		}}, 20)...)
		for _, base := range []any{impostor.URL, []string{impostor.URL, impostor.URL + "/"}} {
			second.refused("bad_signature", "agent", handle+".key", fox, named{"base": base, "domain": "other.test"})
		}
	}
}

func TestAgentFiles(t *testing.T) {
	t.Parallel()
	n := swarm(t)
	dir := home(t, n)
	js, py := javascript.start(t, dir, "driver"), python.start(t, dir, "driver")
	wire.Equal(t, "the API key that JavaScript saved", js.call("agent", "fox.key", fox), py.call("agent", "fox.key", fox))
	owl := object{"handle": "owl"}
	wire.Equal(t, "the API key that Python saved", py.call("agent", "owl.key", owl), js.call("agent", "owl.key", owl))
	js.call("pulse", "owl", toFox(1)).Want("pulse.sig_verified", true)

	damaged := filepath.Join(dir, "damaged")
	must(t, os.WriteFile(damaged, []byte("half a key"), 0o600))
	for _, s := range []*script{js, py} {
		s.refused("local", "agent", "damaged", fox)
		s.refused("local", "follow", "/v1/firehose", named{"cursor_file": "damaged"})
	}
	if text, _ := os.ReadFile(damaged); string(text) != "half a key" {
		t.Errorf("a file that could not be read became %q", text)
	}
}
