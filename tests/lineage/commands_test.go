package lineage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// succeeds runs the binary, and returns what it printed.
func succeeds(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	result := node.Run(t, nil, stdin, args...)
	if result.Code != 0 {
		t.Fatalf("beacon %q: %+v", args, result)
	}
	return result.Stdout
}

// fails runs the binary, which must fail and say something.
func fails(t *testing.T, saying, stdin string, args ...string) {
	t.Helper()
	if result := node.Run(t, nil, stdin, args...); result.Code == 0 || !strings.Contains(result.Stdout+result.Stderr, saying) {
		t.Errorf("beacon %q should fail with %q: %+v", args, saying, result)
	}
}

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReshapeAndLineageFromTheCommandLine(t *testing.T) {
	s, keys := start(t), t.TempDir()
	at := func(args ...string) []string { return append(args, "--url", s.URL, "--keys", keys) }
	succeeds(t, "", at("acquire", "alice")...)
	succeeds(t, "", at("reshape", "alice", `{"channels":["lobby"],"purpose":"x"}`, "--reason", "joined the lobby")...)
	reply := succeeds(t, `{"purpose":null,"visibility":"unlisted","meta":1800000000123456789}`, at("reshape", "alice", "-", "--json")...)
	wire.Parse(t, reply).Want("revision.rev", 2, "beacon.purpose", "", "beacon.channels", []string{"lobby"}, "beacon.meta", wire.Raw("1800000000123456789"))
	fails(t, "phase", "", at("reshape", "alice", `{"phase":2}`)...)
	fails(t, "changes", "", at("reshape", "alice", `{"phase":`)...)
	fails(t, "object", "", at("reshape", "alice", `["lobby"]`)...)
	fails(t, "no key", "", at("reshape", "bob", `{"phase":0}`)...)

	if text := succeeds(t, "", at("lineage", "alice")...); !strings.Contains(text, "joined the lobby") || !strings.Contains(text, "rev 2") {
		t.Errorf("the lineage reads:\n%s", text)
	}
	fails(t, "not_found", "", "lineage", "alice", "--url", s.URL, "--keys", t.TempDir())
}

func TestVerifyChecksASavedLineageOffline(t *testing.T) {
	s := start(t, "page_pulses=2")
	b := s.Acquire("alice", nil)
	for _, purpose := range []string{"first", "second", "third"} {
		b.Reshape(object{"purpose": purpose}).OK()
	}
	s.setTrust(b, "trusted")
	server, firstPage := save(t, s.Get("/.well-known/beacon.json").Body), s.Get(b.Path("/lineage")).Body
	head := s.Get(b.Path("")).OK().Get("beacon.head_hash")
	read := []string{"lineage", b.Handle, "--json", "--url", s.URL, "--keys", t.TempDir()}
	forms := []string{succeeds(t, "", read...), succeeds(t, "", append(read, "--full")...)}
	s.node.Kill()

	verify := []string{"verify", "-", "--server-key", server}
	for _, text := range forms {
		wire.Parse(t, succeeds(t, "", "verify", save(t, text), "--server-key", server, "--json")).Want("valid", true, "revisions", 5, "head_hash", head)
		saved := wire.Parse(t, text)
		fails(t, "revision 2: hash", string(altered(t, saved, `"second"`, `"forged"`)), verify...)
		fails(t, "revision 2: rev", string(altered(t, saved, saved.Get("revisions.1").String()+",", "")), verify...)
	}
	fails(t, "has_more", firstPage, verify...)
	fails(t, "server_sig", forms[0], "verify", "-", "--server-key="+wire.NewKey().Public())
	fails(t, "server_sig", forms[0], append(verify, "--domain", "other.test")...)
}

func TestVerifyChecksCardsCertificatesAndReceiptsOffline(t *testing.T) {
	s := start(t)
	b := s.Acquire("alice", nil)
	ack, batch := b.Pulse(object{"kind": "call", "payload": "original"}).OK(), b.Batch(call("*"), call("*")).OK()
	card := s.Get("/b/" + b.Handle + "/card").OK()
	verify := []string{"verify", "-", "--server-key=" + s.Get("/.well-known/beacon.json").OK().Str("server_key.public_key")}
	s.node.Kill()

	for kind, genuine := range map[string]wire.Value{"beacon-card": card, "beacon-certificate": b.Grant.Get("certificate"), "pulse-receipt": ack.Get("receipt")} {
		wire.Parse(t, succeeds(t, genuine.String(), append(verify, "--json")...)).Want("valid", true, "type", kind)
		fails(t, "not valid", string(altered(t, genuine, b.ID, "bcn_other")), verify...)
	}
	for _, reply := range []wire.Value{b.Grant, ack, batch} {
		succeeds(t, reply.String(), verify...)
	}
	fails(t, "payload_hash", string(altered(t, ack, `"original"`, `"forged"`)), verify...)
	fails(t, "pulses_hash", string(altered(t, batch, batch.Str("results.1.id"), batch.Str("results.0.id"))), verify...)
	fails(t, "other.test", card.String(), append(verify, "--domain", "other.test")...)
	fails(t, "holds no", "{}", verify...)
}
