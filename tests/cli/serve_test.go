package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// offLoopback is reserved for documentation, so no machine has it: a node that passed its guard still could not listen.
const offLoopback = "192.0.2.1:0"

func serve(t *testing.T, data string, args ...string) node.Result {
	t.Helper()
	return node.Run(t, nil, "", append([]string{"serve", "--listen", "127.0.0.1:0", "--data", data}, args...)...)
}

func (p *process) connect() *wire.Client {
	p.t.Helper()
	p.await("acquire") // what to try next
	return wire.Connect(p.t, regexp.MustCompile(`listening on (http://\S+)`).FindStringSubmatch(p.output())[1])
}

// contents describes every file under a folder, with its time.
func contents(t *testing.T, folder string) (files []string) {
	check(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files = append(files, fmt.Sprint(path, info.Mode(), info.Size(), info.ModTime()))
		}
		return err
	}))
	return files
}

func TestTheFirstStartMakesAPrivateFolder(t *testing.T) {
	t.Parallel()
	p := start(t, nil, "serve", "--listen", "127.0.0.1:0")
	p.connect().Get("/readyz").OK()
	data := filepath.Join(p.Dir, "beacon-data")
	hasMode(t, data, 0o700)
	hasMode(t, filepath.Join(data, "server.key"), 0o600)
	hasMode(t, filepath.Join(data, "admin.token"), 0o600)
	wire.Parse(t, read(t, filepath.Join(data, "node.json"))).Want("domain", "localhost").Int("format")
}

func TestEveryFlagIsAVariableAndTheFlagWins(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "a", "b")
	env := []string{
		"BEACON_LISTEN=127.0.0.1:0", "BEACON_DATA=" + data, "BEACON_PUBLIC_URL=https://relay.example.org", "BEACON_DOMAIN=beacon.hodl2013.com",
		"BEACON_PROFILE=swarm", "BEACON_INVITE=come-in", "BEACON_PUBLIC_READS=true", "BEACON_LIMIT=hop_limit=3,tags=4",
	}
	p := start(t, env, "serve")
	c := p.connect()
	hasMode(t, data, 0o700)
	c.Get("/.well-known/beacon.json").OK().Want("domain", "beacon.hodl2013.com", "base_url", "https://relay.example.org")
	c.Get("/v1/limits").OK().Want("limits.hop_limit", 3, "limits.tags", 4, "limits.pow_bits", 8)
	c.Post("/v1/acquire", c.AcquireBody(wire.NewKey(), object{"handle": "alice"}, object{})).Refused(403, "forbidden")
	c.Invite = "come-in"
	c.Acquire("alice", nil)
	check(t, p.Process.Signal(syscall.SIGTERM))
	p.succeed()

	start(t, env, "serve", "--profile", "public", "--limit", "hop_limit=5").connect().Get("/v1/limits").OK().Want("limits.hop_limit", 5, "limits.pow_bits", 18)
}

func TestARefusedStartSaysWhyAndMakesNoFolder(t *testing.T) {
	t.Parallel()
	for args, remedy := range map[string]string{
		"--limit hop_limt=3":             "hop_limt",
		"--limit hop_limit=-1":           "hop_limit",
		"--limit hop_limit":              "hop_limit",
		"--profile private":              "swarm",
		"--public-url relay.example.org": "https://",
		"--domain a|b":                   "--domain",
		"--listen " + offLoopback:        "--public-url or --domain",
		"--profile swarm --domain a.b --listen " + offLoopback:   "--invite",
		"--profile swarm --public-url https://relay.example.org": "--invite",
	} {
		data := filepath.Join(t.TempDir(), "data")
		result := serve(t, data, strings.Fields(args)...)
		if _, err := os.Stat(data); result.Code == 0 || err == nil {
			t.Errorf("%s: exit code %d, and the folder: %v", args, result.Code, err)
		}
		mentions(t, result.Stderr, remedy)
	}
}

func TestAFolderOfANewerFormatIsRefusedUntouched(t *testing.T) {
	n, _, _ := swarm(t)
	n.Signal(syscall.SIGTERM)
	path := filepath.Join(n.Data, "node.json")
	newer := wire.Parse(t, read(t, path)).Int("format") + 1
	check(t, os.WriteFile(path, fmt.Appendf(nil, `{"format":%d,"domain":{"now":"an object"},"added":true}`, newer), 0o600))
	check(t, os.Remove(filepath.Join(n.Data, "admin.token"))) // which a start would make again
	before := contents(t, n.Data)
	failed(t, serve(t, n.Data), "format")
	wire.Equal(t, "the folder", contents(t, n.Data), before)
}

func TestAFolderThatLostItsServerKeyIsRefused(t *testing.T) {
	n, c, _ := swarm(t)
	c.Acquire("alice", nil)
	n.Signal(syscall.SIGTERM)
	check(t, os.Remove(filepath.Join(n.Data, "server.key")))
	failed(t, serve(t, n.Data), "server.key")
}

func TestTheDomainIsFixedWhenTheFolderIsMade(t *testing.T) {
	t.Parallel()
	domainOf := func(data string, args ...string) string {
		n := node.StartIn(t, data, args...)
		defer n.Signal(syscall.SIGTERM)
		return wire.Connect(t, n.URL).Domain
	}
	local, named := t.TempDir(), t.TempDir()
	wire.Equal(t, "the default", domainOf(local), "localhost")
	failed(t, serve(t, local, "--domain", "relay.example.org"), "localhost", "--data")
	failed(t, serve(t, local, "--public-url", "https://relay.example.org"), "--domain localhost")
	wire.Equal(t, "with the remedy", domainOf(local, "--public-url", "https://relay.example.org", "--domain", "localhost"), "localhost")

	wire.Equal(t, "from the URL", domainOf(named, "--public-url", "https://Relay.example.org:8443"), "relay.example.org")
	wire.Equal(t, "without flags", domainOf(named), "relay.example.org")
	wire.Equal(t, "after a move", domainOf(named, "--public-url", "https://moved.example.org"), "relay.example.org")
	failed(t, serve(t, named, "--domain", "moved.example.org"), "relay.example.org")
}

func TestAPortOrFolderInUseGivesOneLine(t *testing.T) {
	n, c, _ := swarm(t)
	address := strings.TrimPrefix(n.URL, "http://")
	failed(t, serve(t, filepath.Join(t.TempDir(), "data"), "--listen", address), address, "in use")
	failed(t, serve(t, n.Data), n.Data, "in use")
	mentions(t, read(t, filepath.Join(n.Data, "node.url")), n.URL)
	c.Acquire("alice", nil).Pulse(object{"kind": "unharmed"}).OK()
}
