package hits

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestEachRefusalHasTheStatusThatClientsBranchOn(t *testing.T) {
	t.Parallel()
	s, good := serve(t), batch("example.com", hit("/", gptBot))
	s.do("GET", "/health", "").expect(200).Want("", object{"status": "ok"})
	s.do("POST", "/v3/beacon/hits", good, "X-Beacon-Key", s.key).expect(200).
		Want("", object{"accepted": 1, "skipped": 0, "reasons": object{"malformed": 0, "unrecognized": 0}})
	s.do("POST", "/hits", good).refused(404, "BAD_REQUEST")
	get := s.do("GET", "/beacon/hits", "")
	if get.refused(405, "BAD_REQUEST"); get.Header.Get("Allow") != "POST" {
		t.Errorf("Allow is %q", get.Header.Get("Allow"))
	}
	s.post("", "{").refused(401, "UNAUTHORIZED")
	s.post(s.key+"x", "{").refused(401, "UNAUTHORIZED")
	for _, body := range []string{
		"", "{", "[]", "null", good + "x", `{"host":"other.org"}`, `{"host":"example.com","hits":[]}`, `{"host":"example.com","hits":{}}`,
		`{"host":7,"hits":[{}]}`, batch(strings.Repeat("a", 256), object{}), batch("example.com", make([]object, 501)...),
	} {
		s.post(s.key, body).refused(400, "BAD_REQUEST")
	}
	for _, host := range []string{"other.org", "blog.example.com", "example.com.other.org", "<b>"} {
		s.post(s.key, batch(host, hit("/", gptBot))).refused(403, "BEACON_HOST_NOT_ALLOWED")
	}
	s.post(s.key, "\uFEFF"+batch("WWW.Example.com:8443", slices.Repeat([]object{hit("/", gptBot)}, 500)...)).expect(200)
	wire.Equal(t, "sites", by(s.report(), "site"), object{"example.com": 501})

	operator := wire.Connect(t, s.URL).Bearer(s.token())
	if metrics := operator.Get("/metrics").Body; !strings.Contains(metrics, `"host_not_allowed"`) {
		t.Errorf("the metrics lack the refusals:\n%s", metrics)
	}
	if audit := operator.Get("/admin/audit").Body; !strings.Contains(audit, "hits POST /v3/beacon/hits") || strings.Contains(audit, s.key) {
		t.Errorf("the audit log is %s", audit)
	}
}

func TestABadHitNeverFailsItsBatch(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.post(s.key, `{"hits":[null, 7, "x", [], {}, {"path":"/"}, {"path":1,"userAgent":"GPTBot"}, {"path":"/","userAgent":""},
		{"path":"/","userAgent":"curl/8"},
		{"path":"/typed","userAgent":"GPTBot","ip":{},"statusCode":1e999,"occurredAt":3,"headers":[],"format":null,"signature":[]},
		{"path":"/first","path":"/twice","userAgent":"GPTBot","ip":"nonsense"},
		{"path":"/half\ud83d`+"\xff"+`","userAgent":"GPTBot","more":`+strings.Repeat("[", 200)+strings.Repeat("]", 200)+`},
		{"path":"/`+strings.Repeat("é", 3000)+`","userAgent":"`+strings.Repeat("x", 600)+`GPTBot"}],"host":"example.com"}`).expect(200).
		Want("accepted", 4, "skipped", 9, "reasons", object{"malformed": 8, "unrecognized": 1})
	long := "/" + strings.Repeat("é", 2047)
	wire.Equal(t, "paths", by(s.report(), "path"), object{"/typed": 1, "/twice": 1, "/half\uFFFD\uFFFD": 1, long: 1})
	s.stored()[long].Want("user_agent", strings.Repeat("x", 512), "agent", "GPTBot")
}

func TestADeeplyNestedHitDoesNotFailItsBatch(t *testing.T) {
	t.Parallel()
	s, deep := serve(t), strings.Repeat(`[{"]\"}\\":`, 20_000)+"1"+strings.Repeat("}]", 20_000)
	body := `{"hits":[` + deep + `,{"headers":{"x":` + deep + `},"path":"/deep","userAgent":"GPTBot"},{"path":"/[{","userAgent":"GPTBot"}],"host":"example.com"}`
	s.post(s.key, body).expect(200).Want("accepted", 2, "reasons.malformed", 1)
	wire.Equal(t, "paths", by(s.report(), "path"), object{"/deep": 1, "/[{": 1})
	s.post(s.key, `{"host":"example.com","hits":[`+strings.Repeat("[", 20_000)+"]}").refused(400, "BAD_REQUEST")
}

// Such a client sees a broken pipe if the node answers and closes while it is still writing.
func TestAClientThatWritesBeforeItReadsGetsItsStatus(t *testing.T) {
	t.Parallel()
	s := serve(t)
	const size = 24 << 20
	body := strings.Repeat(" ", size)
	for _, c := range []struct {
		key, rest, code string
		status          int
	}{
		{s.key, fmt.Sprintf("Content-Length: %d\r\n\r\n%s", size, body), "PAYLOAD_TOO_LARGE", 413},
		{s.key, fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", size, body), "PAYLOAD_TOO_LARGE", 413},
		{"unknown", fmt.Sprintf("Content-Length: %d\r\n\r\n%s", size, body), "UNAUTHORIZED", 401},
	} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.Neighbour("hits"), "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(node.Patience))
		if _, err := fmt.Fprintf(conn, "POST /beacon/hits HTTP/1.1\r\nHost: x\r\nX-Beacon-Key: %s\r\n%s", c.key, c.rest); err != nil {
			t.Fatal(err)
		}
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		read(t, response).refused(c.status, c.code)
	}
}

func TestLimitsHoldAtTheirEdge(t *testing.T) {
	t.Parallel()
	s := serve(t, "--limit", "hits_body_bytes=300", "--limit", "hits_per_batch=2", "--limit", "hits_day_bytes=70", "--limit", "requests_per_min_per_address=1")
	one := batch("example.com", hit("/a", gptBot))
	s.post(s.key, fmt.Sprintf("%300s", one)).expect(200)
	s.post(s.key, fmt.Sprintf("%301s", one)).refused(413, "PAYLOAD_TOO_LARGE")
	s.post(s.key, batch("example.com", object{}, object{}, object{})).refused(400, "BAD_REQUEST")
	s.post("unknown", one).refused(401, "UNAUTHORIZED")
	s.post("unknown", one).refused(429, "RATE_LIMITED")
	s.send(hit("/b", "ClaudeBot"), hit("/b", "axios/1", "askedForMarkdown", true))
	s.send(hit("/c", gptBot), hit("/a", gptBot))
	report := s.report()
	wire.Equal(t, "paths", by(report, "path"), object{"/a": 2, "/b": 2, "(other)": 1})
	wire.Equal(t, "agents", by(report, "agent"), object{"GPTBot": 3, "ClaudeBot": 1, "(other)": 1})
	s.check()
}

func TestAWildcardCoversOnlySoManySitesADay(t *testing.T) {
	t.Parallel()
	s := serve(t, "--limit", "hits_sites_per_key=1")
	wide, today := s.addKey("*.a.org", "named.a.org"), time.Now().UTC().Day()
	post := func(key, host string) reply { return s.post(key, batch(host, hit("/", gptBot))) }
	post(wide, "one.a.org").expect(200)
	s.Kill()
	s.Restart()
	if second := post(wide, "two.a.org"); time.Now().UTC().Day() == today {
		second.refused(403, "BEACON_HOST_NOT_ALLOWED")
		post(wide, "one.a.org").expect(200)
	}
	post(wide, "named.a.org").expect(200)
	post(s.addKey("*"), "two.a.org").expect(200)
	s.check()
}

func TestAFullDiskIsTheNodesFault(t *testing.T) {
	t.Parallel()
	s := serve(t, "--min-free", "1000TB")
	s.post(s.key, batch("example.com", hit("/", gptBot))).refused(503, "INTERNAL_ERROR")
	s.do("GET", "/health", "").refused(503, "INTERNAL_ERROR")
}

func TestClaimsAreCheckedAgainstFiles(t *testing.T) {
	t.Parallel()
	key := wire.NewKey()
	s := serve(t,
		"--hits-table", file(t, "Acme:\r\n  training: [AcmeBot]\r\n"),
		"--hits-ranges", "openai="+file(t, `{"prefixes":[{"ipv4Prefix":"192.0.2.0/25"}]}`),
		"--hits-ranges", "Acme="+file(t, "\uFEFF# ours\r\n2001:db8::/32\r\n"),
		"--hits-directory", "signer.test="+file(t, directory(key)))
	s.send(
		hit("/inside", gptBot, "ip", "::ffff:192.0.2.9"), hit("/outside", gptBot, "ip", "192.0.2.200"), hit("/no-ip", gptBot),
		hit("/acme", "acmebot/1", "ip", "2001:db8::1"), hit("/no-list", "ClaudeBot", "ip", "192.0.2.200"),
		signed("/signed", key, "https://signer.test", "ip", "192.0.2.200"),
		signed("/forged", wire.NewKey(), "https://signer.test", "ip", "192.0.2.9"),
		signed("/unknown-signer", key, "https://other.test"),
	)
	stored := s.stored()
	for path, state := range map[string]string{
		"/inside": "verified", "/outside": "spoofed_suspected", "/no-ip": "unverified", "/acme": "verified",
		"/no-list": "unverified", "/signed": "signed", "/forged": "verified", "/unknown-signer": "unverified",
	} {
		stored[path].Want("verification", state)
	}
	stored["/signed"].Want("signer", "signer.test", "method", "web_bot_auth")
	stored["/acme"].Want("provider", "Acme", "agent", "AcmeBot", "category", "training")
	report := s.report()
	wire.Equal(t, "states", by(report, "verification"), object{"signed": 1, "verified": 3, "unverified": 3, "spoofed_suspected": 1})
	wire.Equal(t, "signers", by(report, "signer"), object{"signer.test": 1})
	contains(t, s.admin("report"), "signer.test", "loaded for Anthropic.", "--hits-online")
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.5000s", want, text)
		}
	}
}

func TestAMistakenFlagOrFileStopsTheStart(t *testing.T) {
	t.Parallel()
	for want, flags := range map[string][]string{
		"no provider":        {"--hits-ranges", "OpenIA=" + file(t, "192.0.2.0/24")},
		"192.0.2.0/33":       {"--hits-ranges", "OpenAI=" + file(t, "192.0.2.0/33")},
		"no Ed25519 key":     {"--hits-directory", "signer.test=" + file(t, `{"keys":[]}`)},
		"unknown field":      {"--hits-table", file(t, "Acme:\n  crawlers: [AcmeBot]")},
		"hash, raw or":       {"--hits-addresses", "plain"},
		"need --hits-online": {"--hits-resolver", "127.0.0.1:1"},
	} {
		result := node.Run(t, nil, "", slices.Concat([]string{"serve", "--listen", "127.0.0.1:0", "--data", t.TempDir()}, hitsOn, flags)...)
		contains(t, result.Stderr, want)
	}
}

func TestOnlyASiteThatOptsInHasPulses(t *testing.T) {
	t.Parallel()
	s := serve(t, "--hits-addresses", "raw")
	reader := wire.Connect(t, s.URL)
	s.send(hit("/private", gptBot))
	s.admin("add-key", "example.com", "--pulses", "--key", s.key)
	at := time.Now().UTC().Add(-time.Hour).Format("2006-01-02T15:04:05.000Z")
	s.send(hit("/public", gptBot, "ip", "192.0.2.9", "occurredAt", at, "statusCode", 200, "referrer", "https://192.0.2.9/"))
	wire.Equal(t, "pulses", wire.Pluck(reader.Pulses("/v1/channels/hits.example.com"), "payload"), []object{{
		"occurred_at": at, "path": "/public", "status": 200, "provider": "OpenAI", "agent": "GPTBot", "category": "training", "verification": "unverified",
	}})
	s.stored()["/public"].Want("address", "192.0.2.9")
	s.check()
}
