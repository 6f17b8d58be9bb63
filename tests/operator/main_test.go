// Package operator tests, through the built binary, the operator's tools and the node's side of the network.
package operator

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "beacon-roots-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	rootsFile = filepath.Join(dir, "roots.pem")
	node.Main(m)
}

type object = wire.Object

// server is a test's own node.
type server struct {
	*wire.Client
	node  *node.Node
	token string
}

func start(t *testing.T, args ...string) server {
	return serverOf(t, node.Start(t, append(quick, args...)...))
}

var quick = []string{"--limit", "pow_bits=1", "--min-free", "5MB"}

func serverOf(t *testing.T, n *node.Node) server {
	return server{wire.Connect(t, n.URL), n, strings.TrimSpace(read(t, filepath.Join(n.Data, "admin.token")))}
}

// from is a client whose requests say that they were forwarded for some addresses.
func (s server) from(addresses string) *wire.Client { return s.With("X-Forwarded-For", addresses) }

func (s server) try(args ...string) node.Result {
	return node.Run(s.T, nil, "", append([]string{"admin", "--data", s.node.Data}, args...)...)
}

func (s server) admin(args ...string) string {
	s.T.Helper()
	result := s.try(args...)
	if result.Code != 0 {
		s.T.Fatalf("admin %q: %+v", args, result)
	}
	return result.Stdout
}

// values runs a command with --json.
func (s server) values(args ...string) (values []wire.Value) {
	s.T.Helper()
	for line := range strings.Lines(s.admin(append(args, "--json")...)) {
		values = append(values, wire.Parse(s.T, line))
	}
	return values
}

func read(t testing.TB, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	check(t, err)
	return string(text)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

// hasNone ignores case, since the node folds names.
func hasNone(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(strings.ToLower(text), strings.ToLower(part)) {
			t.Errorf("%q is in:\n%.3000s", part, text)
		}
	}
}

func streamToken(b *wire.Beacon) string {
	return b.Post("/v1/stream-token", object{"beacon": b.Handle}).OK().Str("token")
}

var hello = object{"kind": "hello"}
