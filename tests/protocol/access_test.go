package protocol

import (
	"net/http"
	"strings"
	"testing"

	"beacon/tests/wire"
)

const invite = "come-in"

func publicPaths(b *wire.Beacon) []string {
	return []string{"/v1/limits", "/v1/firehose", "/v1/channels/lobby", "/v1/time", b.Path(""), b.Path("/emissions"), b.Path("/lineage"), "/b/" + b.Handle + "/card"}
}

func TestAnInviteClosesAcquiringAndReading(t *testing.T) {
	t.Parallel()
	for _, profile := range []string{"public", "swarm"} {
		t.Run(profile, func(t *testing.T) {
			_, c := serve(t, "--profile", profile, "--invite", invite, "--limit", "pow_bits=4")
			for _, c.Invite = range []string{"", "come", invite + "!"} {
				c.Post("/v1/acquire", c.AcquireBody(wire.NewKey(), named("alice"), object{})).Refused(403, "forbidden")
			}
			c.Invite = invite
			alice := c.Acquire("alice", nil).Login()
			token := "?token=" + alice.Post("/v1/stream-token", object{"beacon": alice.Handle}).OK().Str("token")
			for _, path := range publicPaths(alice) {
				c.Get(path).Refused(401, "unauthorized")
				c.Bearer(invite).Get(path).Refused(401, "unauthorized")
				alice.Get(path).OK()
				c.Get(path + token).OK()
			}
			c.Get("/v1/beacons/nobody").Refused(401, "unauthorized")
			for _, path := range []string{"/healthz", "/readyz", "/charter"} {
				c.Get(path).OK()
			}
			_, reply := c.OpenStream("/v1/firehose?stream=1")
			reply.Refused(401, "unauthorized")
			c.Stream("/v1/firehose" + token)

			socket := c.Socket()
			for _, message := range []object{{"op": "subscribe", "firehose": true}, {"op": "subscribe", "channel": "lobby"}, {"op": "subscribe", "beacon": "nobody"}} {
				socket.Ask(message).Failed("unauthorized")
			}
			socket.Ask(object{"op": "auth", "api_key": alice.APIKey}).Want("type", "auth")
			socket.Ask(object{"op": "subscribe", "firehose": true}).Want("type", "subscribed")
		})
	}
}

func TestPublicReadsOpenOnlyWhatIsPublic(t *testing.T) {
	_, c := serve(t, "--profile", "swarm", "--invite", invite, "--public-reads")
	c.Post("/v1/acquire", c.AcquireBody(wire.NewKey(), named("alice"), object{})).Refused(403, "forbidden")
	c.Invite = invite
	alice := c.Acquire("alice", nil)
	for _, path := range publicPaths(alice) {
		c.With("Host", "relay.example.org").With("X-Forwarded-For", "192.0.2.7").With("Origin", "https://app.example.org").Get(path).OK()
	}
	c.Stream("/v1/firehose")
	subscribe(c, object{"firehose": true})
	c.Get(alice.Path("/inbox")).Refused(401, "unauthorized")
}

func TestAnUninvitedSwarmAnswersOnlyThisMachine(t *testing.T) {
	n, c := swarm(t)
	alice := c.Acquire("alice", nil)
	port := n.URL[strings.LastIndex(n.URL, ":"):]
	for _, header := range [][2]string{
		{"Forwarded", "for=192.0.2.7"}, {"X-Forwarded-For", "127.0.0.1"}, {"X-Forwarded-Host", "relay.example.org"},
		{"X-Forwarded-Proto", "https"}, {"X-Real-IP", "192.0.2.7"},
		{"Host", "relay.example.org" + port}, {"Host", "localhost.example.org" + port}, {"Host", "127.0.0.1.example.org"},
		{"Origin", "https://app.example.org"}, {"Origin", "null"}, {"Origin", "http://localhost.example.org" + port}, {"Origin", "http://127.0.0.1:1"},
	} {
		t.Run(header[0]+" "+header[1], func(t *testing.T) {
			foreign := wire.Connect(t, n.URL).Bearer(alice.APIKey).With(header[0], header[1])
			foreign.Get("/v1/firehose").Refused(403, "forbidden")
			foreign.Post(alice.Path("/pulse"), object{"kind": "foreign"}).Refused(403, "forbidden")
			_, reply := foreign.OpenSocket()
			if reply.Refused(403, "forbidden"); reply.Header.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("a page may read the refusal: %v", reply.Header)
			}
		})
	}
	c.With("Origin", n.URL).Socket()
	c.With("Host", "localhost"+port).With("Origin", "http://localhost"+port).Get("/v1/firehose").OK().Want("pulses", none)
}

func TestABrowserOnAnotherOriginCanUseEverything(t *testing.T) {
	const origin = "https://app.example.org"
	c := public(t, "pulses_per_min_new=1").With("Origin", origin)
	alice := c.Acquire("alice", nil)
	allows := func(header http.Header, name string, wanted ...string) {
		t.Helper()
		for _, want := range wanted {
			// A wildcard does not stand for Authorization.
			if got := header.Get("Access-Control-" + name); !strings.Contains(strings.ToLower(got), strings.ToLower(want)) && (got != "*" || want == "authorization") {
				t.Errorf("Access-Control-%s is %q, without %s", name, got, want)
			}
		}
	}
	for path, method := range map[string]string{alice.Path("/pulse"): "POST", alice.Path(""): "PATCH", alice.Path("/inbox"): "GET"} {
		asked := []string{"authorization", "content-type", "idempotency-key", "last-event-id"}
		preflight := c.With("Access-Control-Request-Method", method).With("Access-Control-Request-Headers", strings.Join(asked, ",")).Do(http.MethodOptions, path, nil)
		wire.Equal(t, "the preflight's class of status", preflight.Status/100, 2)
		allows(preflight.Header, "Allow-Origin", origin)
		allows(preflight.Header, "Allow-Methods", method)
		allows(preflight.Header, "Allow-Headers", asked...)
	}
	sent, limited := alice.Pulse(object{"kind": "a"}), alice.Pulse(object{"kind": "b"})
	limited.Refused(429, "rate_limited")
	allows(limited.Header, "Expose-Headers", "Retry-After")
	for _, header := range []http.Header{sent.Header, limited.Header, c.Get("/v1/me").Header, c.Get("/v1/nothing").Header, c.Stream("/v1/firehose").Header} {
		allows(header, "Allow-Origin", origin)
	}
	alice.Socket()
}
