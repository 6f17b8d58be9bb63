package clients

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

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
		first.kill() // with the lock, and without its API key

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

func TestAgentsThatShareAKeyLogInOnce(t *testing.T) {
	each(t, languages, func(t *testing.T, f flavour) {
		n := swarm(t)
		dir, p := home(t, n), newProxy(t, n)
		agents := []*script{f.start(t, dir, "driver"), f.start(t, dir, "driver"), f.start(t, dir, "driver")}
		together := func(method string, args ...any) {
			for _, s := range agents {
				s.begin(method, args...)
			}
			for _, s := range agents {
				s.hear().Get("ok")
			}
		}
		together("agent", "fox.key", fox, named{"base": p.URL})
		p.arrivals(t, "/v1/acquire", 1)

		listener := agents[2]
		listener.begin("follow", inbox)
		listener.next("ready")
		listener.goOn()
		agents = agents[:2]
		p.spoil("/v1/auth")
		f.start(t, dir, "driver").call("auth", "fox.key") // voids the saved key
		together("pulse", "fox", toFox("renewed"))
		listener.next("pulse").Want("payload", "renewed")
		p.arrivals(t, "/v1/auth", 1)
	})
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
