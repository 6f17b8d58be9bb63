package protocol

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"beacon/tests/wire"
)

func TestLoggingInReplacesTheAPIKey(t *testing.T) {
	n, c := swarm(t)
	alice := c.Acquire("alice", nil)
	body := c.AuthBody(alice.Key)
	fresh := c.Bearer(c.Post("/v1/auth", body).OK().Want("entity", alice.Grant.Get("entity")).Str("api_key"))
	check := func() {
		alice.Get("/v1/me").Refused(401, "unauthorized")
		alice.Pulse(object{"kind": "stale"}).Refused(401, "unauthorized")
		c.Post("/v1/auth", body).Refused(400, "bad_challenge")
		fresh.Get("/v1/me").OK().Want("entity.id", alice.EntityID)
	}
	check()
	crash(n, c)
	check()
}

func TestARefusedLoginLeavesTheAPIKey(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	forged := c.AuthBody(wire.NewKey())
	if status := c.Post("/v1/auth", forged).Status; status != 401 && status != 404 {
		t.Errorf("a stranger's login got %d", status)
	}
	forged["pubkey"] = alice.Key.Public()
	c.Post("/v1/auth", forged).Refused(401, "bad_signature")
	nonce, _ := c.Solve("acquire", alice.Key.Public())
	c.Post("/v1/auth", object{
		"pubkey": alice.Key.Public(), "challenge": object{"nonce": nonce}, "signature": alice.Key.Sign(c.Domain, "auth", nonce),
	}).Refused(400, "bad_challenge")
	alice.Get("/v1/me").OK()

	padded := c.AuthBody(alice.Key)
	padded["pubkey"] = alice.Key.Public() + "="
	c.Post("/v1/auth", padded).OK()
}

func TestOnlyTheOwnerActsForABeacon(t *testing.T) {
	_, c := swarm(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", nil)
	pulse := object{"kind": "forged"}
	strangers := []*wire.Client{c, c.Bearer("bk_nonsense"), c.Bearer(alice.APIKey[:len(alice.APIKey)-4] + "AAAA"), c.With("Authorization", "Basic "+alice.APIKey)}
	for _, stranger := range strangers {
		stranger.Get("/v1/me").Refused(401, "unauthorized")
	}
	for i, stranger := range append(strangers, bob.Client) {
		status, code := 401, "unauthorized"
		if i == len(strangers) {
			status, code = 403, "forbidden"
		}
		stranger.Post(alice.Path("/pulse"), pulse).Refused(status, code)
		stranger.Post(alice.Path("/pulses"), object{"pulses": []any{pulse}}).Refused(status, code)
		stranger.Post("/v1/stream-token", object{"beacon": alice.Handle}).Refused(status, code)
		stranger.Get(alice.Path("/inbox")).Refused(status, code)
		_, reply := stranger.OpenStream(alice.Path("/inbox?stream=1"))
		reply.Refused(status, code)
	}
	for code, socket := range map[string]*wire.Socket{"unauthorized": c.Socket(), "forbidden": bob.Socket()} {
		socket.Ask(object{"op": "pulse", "beacon": alice.Handle, "pulse": pulse}).Failed(code)
		socket.Ask(object{"op": "pulses", "beacon": alice.Handle, "pulses": []any{pulse}}).Failed(code)
		socket.Ask(object{"op": "subscribe", "beacon": alice.Handle, "inbox": true}).Failed(code)
	}
	c.Socket().Ask(object{"op": "auth", "api_key": "bk_nonsense"}).Failed("unauthorized")
	wire.Equal(t, "the firehose", c.Pulses("/v1/firehose"), none)
}

func TestReplacingTheAPIKeyEndsItsStreams(t *testing.T) {
	_, c := swarm(t)
	alice, bob := c.Acquire("alice", nil), c.Acquire("bob", nil)
	token := "?token=" + alice.Post("/v1/stream-token", object{"beacon": alice.Handle}).OK().Str("token")
	streams := []*wire.Stream{alice.Stream(alice.Path("/inbox")), c.Stream(alice.Path("/inbox") + token), alice.Stream("/v1/firehose")}
	sockets := []*wire.Socket{alice.Socket(), alice.Client.Socket()}
	for _, socket := range sockets {
		socket.Ask(object{"op": "subscribe", "beacon": alice.Handle, "inbox": true}).Want("type", "subscribed")
	}
	bystander := bob.Stream("/v1/firehose")

	renewed := alice.Login()
	bob.Pulse(object{"to": alice.To(), "kind": "after"}).OK()
	for _, stream := range streams {
		if pulses, _ := stream.Rest(); len(pulses) > 0 {
			t.Errorf("a stream of the old key got %s", pulses)
		}
	}
	for _, socket := range sockets {
		if messages, code := socket.Rest(); code != 1008 || strings.Contains(wire.Canonical(messages), "after") {
			t.Errorf("a socket of the old key got %s and then code %d", messages, code)
		}
	}
	_, reply := c.OpenStream(alice.Path("/inbox") + token + "&stream=1")
	reply.Refused(401, "unauthorized")
	bystander.Pulse().Want("kind", "after")
	renewed.Stream(alice.Path("/inbox?since=0")).Pulse().Want("kind", "after")
}

func TestSecretsStayOffTheDiskAndOutOfTheOutput(t *testing.T) {
	const invite, secret = "invite-for-the-few", "for-your-eyes-only"
	n, c := serve(t, "--profile", "swarm", "--invite", invite)
	c.Invite = invite
	first := c.Acquire("alice", nil)
	alice := first.Login()
	token := alice.Post("/v1/stream-token", object{"beacon": alice.Handle}).OK().Str("token")
	stream := c.Stream(alice.Path("/inbox?token=" + token))
	alice.Socket().Ask(object{"op": "pulse", "beacon": alice.Handle, "pulse": object{"to": alice.To(), "kind": "call", "private": true, "payload": secret}})
	stream.Pulse().Want("payload", secret)
	alice.Pulse(object{"to": "beacon:nobody", "kind": "call", "private": true, "payload": secret}).Refused(404, "not_found")
	first.Get("/v1/nothing?token=" + token)
	first.Get("/v1/me").Refused(401, "unauthorized")
	n.Signal(syscall.SIGTERM)

	// The end of a key is enough to look for, should its start name the entity.
	credentials := []string{first.APIKey[len(first.APIKey)-20:], alice.APIKey[len(alice.APIKey)-20:], token, invite}
	for _, hidden := range append(credentials, secret) {
		if strings.Contains(n.Output(), hidden) {
			t.Errorf("%q is in the output:\n%s", hidden, n.Output())
		}
	}
	sawHandle := false
	err := filepath.WalkDir(n.Data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		sawHandle = sawHandle || bytes.Contains(content, []byte(alice.Handle))
		for _, hidden := range credentials {
			if bytes.Contains(content, []byte(hidden)) {
				t.Errorf("%q is in %s", hidden, path)
			}
		}
		return err
	})
	if err != nil || !sawHandle {
		t.Errorf("the search would have missed a key, since it found no handle: %v", err)
	}
}
