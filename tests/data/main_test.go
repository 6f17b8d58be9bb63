// Package data tests what the built binary does with its folder: retention, a full disk, backup, restore and check.
package data

import (
	"crypto/rand"
	"encoding/base64"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

func TestMain(m *testing.M) { node.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// server is a node without rate limits, and a client of it.
type server struct {
	*wire.Client
	t    *testing.T
	node *node.Node
}

func start(t *testing.T, flags ...string) server {
	t.Helper()
	return startIn(t, filepath.Join(t.TempDir(), "data"), flags...)
}

func startIn(t *testing.T, data string, flags ...string) server {
	t.Helper()
	n := node.StartIn(t, data, append([]string{"--profile", "swarm"}, flags...)...)
	return server{wire.Connect(t, n.URL), t, n}
}

func (s server) stop() {
	s.t.Helper()
	s.HangUp()
	if code := s.node.Signal(syscall.SIGTERM); code != 0 {
		s.t.Fatalf("the node exited with %d:\n%.2000s", code, s.node.Output())
	}
}

// again stops the node and starts one on its folder, with other flags.
func (s server) again(flags ...string) server {
	s.t.Helper()
	s.stop()
	return startIn(s.t, s.node.Data, flags...)
}

// moved returns a beacon that talks to this node, with the API key that it had.
func (s server) moved(b *wire.Beacon) *wire.Beacon {
	here := *b
	here.Client = s.Bearer(b.APIKey)
	return &here
}

func (s server) admin() *wire.Client {
	s.t.Helper()
	return s.Bearer(s.node.AdminToken())
}

// cut returns the seq up to which retention has deleted.
func (s server) cut() int64 {
	if page := s.Get("/v1/firehose?since=0&limit=1").OK(); page.Has("gap") {
		return page.Int("gap.to")
	}
	return 0
}

func (s server) awaitCut(seq int64) {
	s.t.Helper()
	node.Eventually(s.t, "retention", func() bool { return s.cut() >= seq })
}

func (s server) backUp() (file string) {
	s.t.Helper()
	file = filepath.Join(s.t.TempDir(), "node.backup")
	succeeds(s.t, "admin", "--data", s.node.Data, "backup", file)
	return file
}

func restore(t *testing.T, file string) (data string) {
	t.Helper()
	data = filepath.Join(t.TempDir(), "restored")
	succeeds(t, "restore", file, "--data", data)
	return data
}

func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	result := node.Run(t, nil, "", args...)
	if result.Code != 0 {
		t.Fatalf("beacon %q: %+v", args, result)
	}
	return result.Stdout
}

func call(to string) object { return object{"to": to, "kind": "call"} }

// bulk returns a batch of about 1 MB that does not compress, and is large enough for Badger's value log.
func bulk(to string) []object {
	noise := make([]byte, 30_000)
	_, _ = rand.Read(noise)
	return slices.Repeat([]object{{"to": to, "kind": "bulk", "payload": base64.StdEncoding.EncodeToString(noise)}}, 25)
}

// flood sends about that many megabytes, and returns the last seq.
func flood(b *wire.Beacon, to string, megabytes int) (seq int64) {
	b.T.Helper()
	for range megabytes {
		seq = b.Batch(bulk(to)...).OK().Int("results.24.seq")
	}
	return seq
}
