package node

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Secrets makes a cluster's secrets, with further flags of `cluster init`.
func Secrets(t testing.TB, args ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "secrets")
	if made := Run(t, nil, "", append([]string{"cluster", "init", "--dir", dir}, args...)...); made.Code != 0 {
		t.Fatal(made.Stderr)
	}
	return dir
}

// FreeAddress returns an address for a node to listen on later. On Linux its host is a loopback address of its own,
// where no other test will take the port meanwhile.
func FreeAddress(t testing.TB) string {
	t.Helper()
	host := "127.0.0.1"
	if runtime.GOOS == "linux" {
		host = fmt.Sprintf("127.%d.%d.%d", 1+rand.N(250), rand.N(250), 1+rand.N(250))
	}
	listener, err := net.Listen("tcp", host+":0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// MemberFlags are the flags of the member at an address.
func MemberFlags(secrets, address string, peers []string) []string {
	return []string{"--cluster-listen", address, "--cluster-secrets", secrets, "--peers", strings.Join(peers, ",")}
}

// StartCluster runs a new cluster, with further flags for every node, and returns when all are ready.
func StartCluster(t testing.TB, size int, args ...string) []*Node {
	t.Helper()
	secrets, peers, nodes := Secrets(t), make([]string, size), make([]*Node, size)
	for i := range peers {
		peers[i] = FreeAddress(t)
	}
	for i, address := range peers {
		nodes[i] = Start(t, append(MemberFlags(secrets, address, peers), args...)...)
	}
	AwaitReady(t, nodes...)
	return nodes
}

// Flag returns the value that the node was last given for a flag.
func (n *Node) Flag(name string) string {
	for i, arg := range slices.Backward(n.args) {
		if arg == name {
			return n.args[i+1]
		}
	}
	return ""
}

// Ready reports whether /readyz says so.
func (n *Node) Ready() bool {
	reply, err := http.Get(n.URL + "/readyz")
	return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
}

// AwaitReady waits until each node is.
func AwaitReady(t testing.TB, nodes ...*Node) {
	t.Helper()
	for _, n := range nodes {
		Eventually(t, n.URL+" to be ready", n.Ready)
	}
}

// Leader waits until one of the nodes leads, and returns it and the others. None may be frozen.
func Leader(t testing.TB, nodes ...*Node) (leader *Node, others []*Node) {
	t.Helper()
	Eventually(t, "a leader", func() bool {
		i := slices.IndexFunc(nodes, func(n *Node) bool {
			status := Run(t, nil, "", "admin", "--data", n.Data, "--json", "status").Stdout
			return strings.Contains(status, `"leading":true`) && strings.Contains(status, `"ready":true`)
		})
		if i >= 0 {
			leader, others = nodes[i], slices.Concat(nodes[:i], nodes[i+1:])
		}
		return i >= 0
	})
	return leader, others
}
