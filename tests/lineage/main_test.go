// Package lineage tests, through the built binary, how a beacon changes and how anyone can check its history.
package lineage

import (
	"fmt"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestMain(m *testing.M) { node.Main(m) }

type object = wire.Object

// server is a test's own node.
type server struct {
	*wire.Client
	node *node.Node
}

// start runs a node on the swarm profile, with limits of the form name=value.
func start(t *testing.T, limits ...string) server {
	t.Parallel()
	args := []string{"--profile", "swarm"}
	for _, limit := range limits {
		args = append(args, "--limit", limit)
	}
	n := node.Start(t, args...)
	return server{wire.Connect(t, n.URL), n}
}

func (s server) restart() {
	s.node.Kill()
	s.node.Restart()
	s.HangUp()
}

func (s server) setTrust(b *wire.Beacon, level string) {
	s.T.Helper()
	s.Bearer(s.node.AdminToken()).Post("/admin/entities/"+b.EntityID+"/trust", object{"trust": level}).OK()
}

// history returns a listed beacon's revisions, having checked them as the protocol tells a stranger to.
func (s server) history(b *wire.Beacon) []wire.Value {
	s.T.Helper()
	revisions, previous := s.Get(b.Path("/lineage?full=1")).OK().Want("beacon_id", b.ID).List("revisions"), strings.Repeat("0", 64)
	for rev, r := range revisions {
		hashed := object{"beacon_id": b.ID}
		for _, key := range []string{"rev", "ts", "actor", "change_kind", "reason", "changes", "owner_sig", "prev_hash", "snapshot"} {
			hashed[key] = r.Get(key)
		}
		r.Want("rev", rev, "prev_hash", previous, "hash", wire.Hash(hashed))
		previous = r.Str("hash")
		if !s.ServerSigned(fmt.Sprintf("%s|revision|%s|%d|%s", s.Domain, b.ID, rev, previous), r.Str("server_sig")) {
			s.T.Errorf("the server key did not sign %s", r)
		}
		if r.Is("change_kind", "reshape") {
			r.Want("actor", b.EntityID, "owner_sig", b.Key.Sign(s.Domain, "reshape", b.ID, fmt.Sprint(rev-1), wire.Hash(r.Get("changes"))))
		}
	}
	s.Get(b.Path("")).OK().Want("beacon.rev", len(revisions)-1, "beacon.head_hash", previous)
	s.Get(b.Path("/lineage/verify")).OK().Want("valid", true, "revisions", len(revisions), "head_hash", previous, "problems", []any{})
	return revisions
}

func channels(names ...string) object { return object{"channels": append([]string{}, names...)} }
func call(to string) object           { return object{"to": to, "kind": "call"} }

// altered returns JSON in which some text is replaced.
func altered(t *testing.T, v wire.Value, old, replacement string) wire.Raw {
	t.Helper()
	if !strings.Contains(v.String(), old) {
		t.Fatalf("no %s in %s", old, v)
	}
	return wire.Raw(strings.Replace(v.String(), old, replacement, 1))
}
