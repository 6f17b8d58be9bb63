package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func addresses(t *testing.T, n int) (peers []string) {
	for range n {
		peers = append(peers, node.FreeAddress(t))
	}
	slices.Sort(peers)
	return peers
}

func TestALoneNodesDataOrItsBackupFoundsACluster(t *testing.T) {
	t.Parallel()
	lone := node.Start(t, swarm...)
	b := wire.Connect(t, lone.URL).Acquire("alice", nil)
	kept := send(t, b, 1)
	file, restored := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "restored")
	operate(t, lone, "backup", file)
	lone.Signal(syscall.SIGTERM)
	if result := node.Run(t, nil, "", "restore", file, "--data", restored); result.Code != 0 {
		t.Fatal(result.Stderr)
	}
	for name, data := range map[string]string{"data": lone.Data, "backup": restored} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			peers := addresses(t, 3)
			serve := []string{"serve", "--listen", "127.0.0.1:0", "--data", data}
			wantSaid(t, node.Run(t, nil, "", append(serve, node.MemberFlags(node.Secrets(t), peers[2], peers)...)...).Stderr, "cluster init --from")

			secrets := node.Secrets(t, "--from", data)
			flags := func(i int) []string { return append(node.MemberFlags(secrets, peers[i], peers), swarm...) }
			nodes := []*node.Node{node.Start(t, flags(0)...), node.StartIn(t, data, flags(2)...), node.Start(t, flags(1)...)}
			node.AwaitReady(t, nodes...)
			c := wire.Connect(t, nodes[0].URL)
			alice := *b
			alice.Client = c
			alice = *alice.Login()
			// The first client has the lone node's server key.
			sent := alice.Via(nodes[2].URL).Pulse(object{"kind": "after"}).OK()
			b.Attested(sent.Get("receipt"), "pulse-receipt")
			c.Get(alice.Path("/lineage/verify")).OK().Want("valid", true)
			for _, n := range nodes {
				wire.Equal(t, "the pulses", firehose(t, c, n), []any{kept, sent.Get("pulse")})
			}

			stopAndCheck(t, nodes...)
			wantSaid(t, node.Run(t, nil, "", serve...).Stderr, "belongs to a cluster")
			if err := os.RemoveAll(filepath.Join(nodes[0].Data, "raft")); err != nil {
				t.Fatal(err)
			}
			if name == "data" {
				wire.Equal(t, "a member's data alone", firehose(t, c, node.StartIn(t, nodes[0].Data, swarm...)), []any{kept, sent.Get("pulse")})
				return
			}

			// The survivor founds another cluster, whose log an old member must not take for its own.
			again := []*node.Node{node.StartIn(t, nodes[0].Data, flags(0)...), node.Start(t, flags(1)...), node.Start(t, flags(2)...)}
			node.AwaitReady(t, again...)
			again[1].Kill()
			nodes[2].Restart()
			node.Eventually(t, "the old member to be refused", func() bool {
				return strings.Contains(admin(t, again[0], "cluster", "status").Stdout, "belong to two clusters")
			})

			if err := os.RemoveAll(filepath.Join(data, "badger")); err != nil {
				t.Fatal(err)
			}
			again[2].Kill()
			wantSaid(t, node.Run(t, nil, "", append(serve, flags(2)...)...).Stderr, "empty the whole data folder")
		})
	}
}

func TestANodeThatDiffersIsRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	leader, followers := start(t)
	secrets, at := leader.Flag("--cluster-secrets"), node.FreeAddress(t)
	peers := []string{at, address(leader), address(followers[0])}
	otherKey := node.Secrets(t)
	for _, file := range []string{"authority.crt", "authority.key"} {
		content, _ := os.ReadFile(filepath.Join(secrets, file))
		if err := os.WriteFile(filepath.Join(otherKey, file), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	used := node.Start(t)
	wire.Connect(t, used.URL).Get("/v1/limits").OK()
	used.Signal(syscall.SIGTERM)
	key, _ := os.ReadFile(filepath.Join(secrets, "server.key"))
	if err := os.WriteFile(filepath.Join(used.Data, "server.key"), key, 0o600); err != nil {
		t.Fatal(err)
	}
	for reason, flags := range map[string][]string{
		"the domain other.example": append(node.MemberFlags(secrets, at, peers), "--domain", "other.example"),
		"different secrets, or":    node.MemberFlags(node.Secrets(t), at, peers),
		"one has the server key":   node.MemberFlags(otherKey, at, peers),
		"has data of its own":      append(node.MemberFlags(secrets, at, peers), "--data", used.Data),
		"must list this node too":  node.MemberFlags(secrets, at, append(peers[1:], address(followers[1]))),
		"three nodes or more":      node.MemberFlags(secrets, at, peers[:2]),
		"must be HOST:PORT":        node.MemberFlags(secrets, at, append(peers[:2:2], "http://node3")),
		"needs --cluster-listen":   {"--peers", strings.Join(peers, ",")},
		"`beacon cluster init`":    node.MemberFlags(t.TempDir(), at, peers),
		"with --cluster-listen":    node.MemberFlags(secrets, address(leader), peers),
	} {
		result := node.Run(t, nil, "", append([]string{"serve", "--listen", "127.0.0.1:0", "--data", filepath.Join(t.TempDir(), "data")}, flags...)...)
		if wantSaid(t, result.Stderr, reason); result.Code == 0 {
			t.Errorf("%s: it stopped with 0", reason)
		}
	}
	wantSaid(t, node.Run(t, nil, "", "cluster", "init", "--dir", secrets).Stderr, "is not empty")
	awaitVoters(t, leader, 3)
}

func TestAFounderThatIsKilledAtOnceFoundsOneClusterAllTheSame(t *testing.T) {
	t.Parallel()
	secrets, peers := node.Secrets(t), addresses(t, 3)
	var nodes []*node.Node
	for _, at := range peers {
		nodes = append(nodes, node.Start(t, append(node.MemberFlags(secrets, at, peers), swarm...)...))
	}
	founder := -1
	node.Eventually(t, "a founder", func() bool {
		founder = slices.IndexFunc(nodes, func(n *node.Node) bool { return strings.Contains(n.Output(), "founding a cluster") })
		return founder >= 0
	})
	nodes[founder].Kill()
	nodes[founder].Restart()
	node.AwaitReady(t, nodes...)
	awaitVoters(t, nodes[0], 3)
	b := wire.Connect(t, nodes[0].URL).Acquire("alice", nil)
	kept := send(t, b, 1)
	for _, n := range nodes {
		wire.Equal(t, "the pulses", firehose(t, b.Client, n), []any{kept})
	}
}
