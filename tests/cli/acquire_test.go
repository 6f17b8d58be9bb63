package cli

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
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

func (u user) privateKey(entity string) wire.Key {
	u.t.Helper()
	block, _ := pem.Decode([]byte(read(u.t, u.file(entity+".key"))))
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	check(u.t, err)
	return wire.Key(key.(ed25519.PrivateKey))
}

func (u user) apiKey(entity string) string {
	u.t.Helper()
	return strings.TrimSpace(read(u.t, u.file(entity+".token")))
}

func TestAcquireKeepsItsKeysPrivate(t *testing.T) {
	_, c, u := swarm(t)
	said := u.run("acquire", "alice", "--channel", "lobby", "--purpose", "to be heard")
	mentions(t, said, "alice", u.file("alice.key"))
	said += u.run("acquire", "sibling", "--as", "alice")
	grant := u.run("acquire", "bob", "--json")
	c.Attested(wire.Parse(t, grant).Want("beacon.handle", "bob").Get("certificate"), "beacon-certificate")
	if strings.Contains(said+grant, "bk_") {
		t.Errorf("an API key was printed:\n%s%s", said, grant)
	}
	for _, name := range []string{"alice.key", "alice.token", "sibling.owner"} {
		hasMode(t, u.file(name), 0o600)
	}
	hasMode(t, filepath.Dir(u.file("alice.key")), 0o700)
	me := c.Bearer(u.apiKey("alice")).Get("/v1/me").OK().Want("entity.pubkey", u.privateKey("alice").Public())
	wire.Equal(t, "beacons", len(me.List("beacons")), 2)
	c.Get("/v1/beacons/alice").OK().Want("beacon.channels", []string{"lobby"}, "beacon.purpose", "to be heard")
	u.run("pulse", "sibling", "--kind", "hello")
}

func TestAPrivateKeyIsNeverOverwritten(t *testing.T) {
	_, _, u := swarm(t)
	u.run("acquire", "alice")
	path := u.file("alice.key")
	for _, content := range []string{read(t, path), "damaged", ""} {
		check(t, os.WriteFile(path, []byte(content), 0o600))
		failed(t, u.try("", "acquire", "alice"), path)
		wire.Equal(t, "the key file", read(t, path), content)
	}
	if result := newUser(t, u.url).try("", "acquire", "alice"); result.Code != 1 || !strings.Contains(result.Stderr, "taken") {
		t.Errorf("another user's acquire: %+v", result)
	}
	failed(t, u.try("", "acquire", "../escape"), "handle")
}

func TestAnEntitySurvivesALostReplyToItsAcquire(t *testing.T) {
	n, c, u := swarm(t)
	target, err := url.Parse(n.URL)
	check(t, err)
	var keyCameFirst atomic.Bool
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	keys := u
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/acquire" {
			keyCameFirst.Store(keys.file("alice.key") != "")
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(w, r)
	}))
	defer lossy.Close()
	u.url = lossy.URL

	if result := u.try("", "acquire", "alice"); result.Code != 1 || !keyCameFirst.Load() {
		t.Fatalf("the key was written first: %v; %+v", keyCameFirst.Load(), result)
	}
	u.run("pulse", "alice", "--kind", "hello")
	c.Bearer(u.apiKey("alice")).Get("/v1/me").OK().Want("entity.pubkey", u.privateKey("alice").Public())
}

func TestAVoidAPIKeyIsReplacedByLoggingIn(t *testing.T) {
	_, c, u := swarm(t)
	u.run("acquire", "alice")
	for _, args := range [][]string{{"pulse", "alice", "--kind", "hello", "--to", "alice"}, {"pulse", "alice", "-"}, {"tail", "alice", "--since", "0", "-n", "1"}} {
		c.Post("/v1/auth", c.AuthBody(u.privateKey("alice"))).OK()
		u.run(args...)
		c.Bearer(u.apiKey("alice")).Get("/v1/me").OK()
		hasMode(t, u.file("alice.token"), 0o600)
	}
}

func TestEachNodeHasItsOwnKeys(t *testing.T) {
	_, _, u := swarm(t)
	u.run("acquire", "alice")
	u.url = node.Start(t, "--profile", "swarm").URL
	failed(t, u.try("", "pulse", "alice", "--kind", "hello"), "acquire alice")
}

func TestKeysLiveInTheConfigFolder(t *testing.T) {
	n, _, _ := swarm(t)
	home := t.TempDir()
	result := node.Run(t, []string{"HOME=" + home, "XDG_CONFIG_HOME=" + home, "AppData=" + home}, "", "acquire", "alice", "--url", n.URL)
	mentions(t, result.Stdout, home)
	mentions(t, strings.Join(contents(t, home), "\n"), "alice.key")
}

func TestAnInvitedUserAcquiresAndReads(t *testing.T) {
	_, _, u := swarm(t, "--invite", "come-in")
	if result := u.try("", "acquire", "alice"); result.Code != 1 || !strings.Contains(result.Stderr, "invite") {
		t.Errorf("without the invite: %+v", result)
	}
	u.run("acquire", "alice", "--invite", "come-in")
	u.run("pulse", "alice", "--kind", "hello")
	wire.Equal(t, "the exit code without --as", u.try("", "tail", "firehose").Code, 1)
	mentions(t, u.run("tail", "firehose", "--as", "alice", "--since", "0", "-n", "1"), "hello")
}
