// Package cluster tests three and five real nodes as one.
package cluster

import (
	"flag"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

func TestMain(m *testing.M) {
	if !node.Raced() { // or so many nodes would starve each other into elections
		_ = flag.Set("test.parallel", "5") // these tests mostly wait
	}
	node.Main(m)
}

var swarm = []string{"--profile", "swarm"}

// start returns a new cluster's leader and followers.
func start(t *testing.T, args ...string) (leader *node.Node, followers []*node.Node) {
	t.Helper()
	return node.Leader(t, node.StartCluster(t, 3, append(swarm[:2:2], args...)...)...)
}

func address(n *node.Node) string {
	if advertised := n.Flag("--cluster-advertise"); advertised != "" {
		return advertised
	}
	return n.Flag("--cluster-listen")
}

func admin(t *testing.T, n *node.Node, args ...string) node.Result {
	t.Helper()
	return node.Run(t, nil, "", append([]string{"admin", "--data", n.Data}, args...)...)
}

// operate runs an operator's command that must succeed.
func operate(t *testing.T, n *node.Node, args ...string) wire.Value {
	t.Helper()
	result := admin(t, n, append([]string{"--json"}, args...)...)
	if result.Code != 0 {
		t.Fatalf("admin %q: %s", args, result.Stderr)
	}
	return wire.Parse(t, result.Stdout)
}

// awaitVoters waits until a node sees so many members, all of them answering and with a vote.
func awaitVoters(t *testing.T, n *node.Node, voters int) {
	t.Helper()
	node.Eventually(t, "every member to have a vote", func() bool {
		status := operate(t, n, "cluster", "status").String()
		return strings.Count(status, `"voter":true`) == voters && strings.Count(status, `"voter":`) == voters && !strings.Contains(status, "unreachable")
	})
}

// retried repeats a request, as a client does, until its outcome is known.
func retried(t *testing.T, c *wire.Client, method, path string, body any) (reply wire.Reply) {
	t.Helper()
	node.Eventually(t, method+" "+path+" to be answered", func() bool {
		var err error
		reply, err = c.Try(method, path, body)
		return err == nil && reply.Status != http.StatusServiceUnavailable
	})
	return reply
}

// send gets a numbered pulse committed, and returns it.
func send(t *testing.T, b *wire.Beacon, n int) wire.Value {
	t.Helper()
	pulse := object{"kind": "count", "payload": n, "idempotency_key": wire.Name("key")}
	return retried(t, b.Client, http.MethodPost, b.Path("/pulse"), pulse).OK().Get("pulse")
}

// firehose reads all that a node has, once it answers.
func firehose(t *testing.T, c *wire.Client, n *node.Node) []wire.Value {
	t.Helper()
	retried(t, c.At(n.URL), http.MethodGet, "/v1/firehose?limit=1", nil).OK()
	return c.At(n.URL).Pulses("/v1/firehose")
}

func wantSaid(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %s", part, text)
		}
	}
}

// stopAndCheck stops each node in good order, and verifies its folder.
func stopAndCheck(t *testing.T, nodes ...*node.Node) {
	t.Helper()
	for _, n := range nodes {
		if code := n.Signal(syscall.SIGTERM); code != 0 {
			t.Errorf("a node stopped with %d", code)
		}
		if checked := node.Run(t, nil, "", "check", "--data", n.Data); checked.Code != 0 {
			t.Errorf("check: %s%s", checked.Stdout, checked.Stderr)
		}
	}
}
