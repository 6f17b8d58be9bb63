package clients

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// fault answers one request in the node's place. It may ask the node.
type fault func(w http.ResponseWriter, r *http.Request, node http.Handler)

// proxy stands before a node, notes the requests, and spoils those that it is told to.
type proxy struct {
	*httptest.Server
	mu     sync.Mutex
	faults map[string][]fault   // by path
	visits map[string][]arrival // by path
}

type arrival struct {
	at   time.Time
	from string
}

func newProxy(t *testing.T, n *node.Node) *proxy {
	target, err := url.Parse(n.URL)
	must(t, err)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, ErrorLog: log.New(io.Discard, "", 0)}
	p := &proxy{faults: map[string][]fault{}, visits: map[string][]arrival{}}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if spoil := p.note(r); spoil != nil {
			spoil(w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *proxy) note(r *http.Request) (next fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	path := r.URL.Path
	p.visits[path] = append(p.visits[path], arrival{time.Now(), r.RemoteAddr})
	if waiting := p.faults[path]; len(waiting) > 0 {
		next, p.faults[path] = waiting[0], waiting[1:]
	}
	return next
}

// spoil sets the faults of a path's next requests, and forgets its earlier ones.
func (p *proxy) spoil(path string, faults ...fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults[path], p.visits[path] = faults, nil
}

func (p *proxy) arrivals(t *testing.T, path string, want int) []arrival {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if got := len(p.visits[path]); got != want {
		t.Fatalf("%s was asked %d times, not %d", path, got, want)
	}
	return p.visits[path]
}

func loseReply(_ http.ResponseWriter, r *http.Request, node http.Handler) {
	node.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func refuse(status int, code, retryAfter string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, wire.Canonical(object{"error": object{"code": code, "message": "not now"}}))
	}
}

const (
	pulsePath     = "/v1/beacons/fox/pulse"
	discoveryPath = "/.well-known/beacon.json"
)

func TestRetries(t *testing.T) {
	each(t, flavours, func(t *testing.T, f flavour) {
		n := swarm(t)
		p := newProxy(t, n)
		s := f.acquired(t, n, named{"base": p.URL})

		p.spoil(pulsePath, loseReply, refuse(503, "unavailable", "0"))
		s.call("pulse", "fox", toFox(1)).Want("duplicate", true)
		p.spoil(pulsePath+"s", loseReply)
		s.call("pulses", "fox", []object{toFox(2)}).Want("results.0.duplicate", true)
		wire.Equal(t, "the inbox", wire.Pluck(s.call("inbox", "fox").List("pulses"), "payload"), []int{1, 2})

		p.spoil(pulsePath, refuse(429, "rate_limited", "1"))
		s.call("pulse", "fox", toFox(3))
		if a := p.arrivals(t, pulsePath, 2); a[1].at.Sub(a[0].at) < 990*time.Millisecond {
			t.Errorf("it came back after %s, having been told a second", a[1].at.Sub(a[0].at))
		}
		p.spoil(pulsePath, refuse(429, "rate_limited", "3600"))
		s.refused("rate_limited", "pulse", "fox", toFox(4)).Want("retry_after", 3600)

		idea := object{"category": "other", "title": "Once", "body": "Only once."}
		for code, unknown := range map[string]fault{"unreachable": loseReply, "unavailable": refuse(503, "unavailable", "0")} {
			p.spoil("/v1/proposals", unknown)
			s.refused(code, "propose", idea)
			p.arrivals(t, "/v1/proposals", 1)
		}
		p.spoil("/v1/proposals", refuse(429, "rate_limited", "0"))
		s.call("propose", idea).Want("proposal.title", "Once")
	})
}

func TestTransport(t *testing.T) {
	each(t, flavours, func(t *testing.T, f flavour) {
		n := swarm(t)
		p := newProxy(t, n)
		s := f.acquired(t, n, named{"base": p.URL})
		connections := map[string]bool{}
		for i := range 10 {
			s.call("pulse", "fox", toFox(strings.Repeat("€", 1500*i))) // the longer replies come in chunks
		}
		for _, a := range p.arrivals(t, pulsePath, 10) {
			connections[a.from] = true
		}
		if len(connections) > 2 {
			t.Errorf("ten pulses took %d connections", len(connections))
		}
		p.CloseClientConnections()
		s.call("pulse", "fox", toFox("after an idle connection died"))

		p.spoil("/v1/me", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, "/healthz", http.StatusTemporaryRedirect)
		})
		s.refused("bad_reply", "me")
		p.arrivals(t, "/healthz", 0)
		s.refused("bad_reply", "follow", "/v1/me")

		n.Kill()
		s.call("new", named{"base": n.URL})
		s.refused("unreachable", "limits")
	})
}

// The drivers resolve every name under .test to loopback.
func TestDomainIsNotTakenFromAStranger(t *testing.T) {
	each(t, languages, func(t *testing.T, f flavour) {
		n := node.Start(t, "--domain", "real.test", "--limit", "pow_bits=4")
		p := newProxy(t, n)
		at := func(host string) string { return strings.Replace(p.URL, "127.0.0.1", host, 1) }
		s := f.start(t, home(t, n), "driver")
		s.refused("bad_domain", "auth", "fox.key", named{"base": at("impostor.test")})
		p.arrivals(t, "/v1/challenge", 0)
		for _, options := range []named{{"base": at("real.test")}, {"base": at("alias.test"), "domain": "real.test"}, {"base": p.URL}, {}} {
			s.call("acquire", object{"handle": wire.Name("fox")}, nil, options).Want("certificate.payload.domain", "real.test")
		}
	})
}

func TestStreamResumes(t *testing.T) {
	each(t, flavours, func(t *testing.T, f flavour) {
		n := swarm(t)
		s := f.acquired(t, n, named{})
		sender := wire.Connect(t, n.URL).Acquire("crow", nil)
		s.begin("follow", inbox)
		s.next("ready")
		for _, payload := range []string{"before any pulse", strings.Repeat("😀", 12_000), "after one"} {
			n.Kill() // while the client is in its handler, so that it comes back too late to hear the pulse live
			n.Restart()
			sender.HangUp()
			sender.Pulse(toFox(payload)).OK()
			s.goOn()
			s.next("pulse").Want("payload", payload)
		}
		s.stop()
		s.begin("follow", inbox, named{"since": 0})
		s.next("pulse").Want("payload", "before any pulse")
		s.stop()
		s.refused("forbidden", "follow", sender.Path("/inbox"))
	})
}

// To hang up with replies unread is a reset, which takes the node's unread messages with it.
func TestClosingASocketLosesNoMessage(t *testing.T) {
	each(t, flavours[2:], func(t *testing.T, f flavour) {
		s := f.acquired(t, swarm(t), named{})
		var messages []object
		for i := range 300 {
			messages = append(messages, object{"op": "pulse", "beacon": "fox", "pulse": toFox([]any{i, strings.Repeat("x", 8000)})})
		}
		s.call("converse", messages, 0)
		s.call("inbox", "fox", named{"limit": 1}).Want("pulses.0.payload.0", len(messages)-1)
	})
}

// A proxy may respell a stream in any way that SSE allows.
func TestStreamInOtherSpellings(t *testing.T) {
	each(t, flavours[:3], func(t *testing.T, f flavour) {
		n := swarm(t)
		p := newProxy(t, n)
		s := f.start(t, home(t, n), "driver")
		s.call("new", named{"base": p.URL})
		const text = "\uFEFFevent:ready\ndata:{}\n\n: a comment\nevent: empty\n\ndata: {}\n\nevent: pulse\nid: 8\ndata: [1,\ndata: 2]\n\n"
		for _, end := range []string{"\r\n", "\r"} {
			p.spoil("/v1/firehose", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
				w.Header().Set("Content-Type", "text/event-stream")
				for _, b := range []byte(strings.ReplaceAll(text, "\n", end)) {
					_, _ = w.Write([]byte{b})
					_ = http.NewResponseController(w).Flush()
				}
				<-r.Context().Done()
			})
			s.begin("follow", "/v1/firehose")
			for _, event := range []string{"ready", "message"} {
				s.hear().Want("event", event)
				s.goOn()
			}
			s.hear().Want("event", "pulse").Want("data", []int{1, 2})
			s.stop()
		}
	})
}
