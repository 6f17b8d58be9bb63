package cluster

import (
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"beacon/tests/node"
)

// network stands between the nodes. Each is advertised at a proxy, which knows its callers by their own addresses.
type network struct {
	nodes []*node.Node
	hosts []string // that the nodes listen on, and call from

	mu      sync.Mutex
	changed *sync.Cond
	blocked func(flow) bool
	conns   map[net.Conn]flow
	slow    atomic.Pointer[node.Node] // gets slowLink bytes a second on each connection
}

const slowLink = 2 << 20

// flow is one direction of a connection, and the size of what it has in hand.
type flow struct{ from, to, caller, bytes int }

func startNetwork(t *testing.T, size int, args ...string) *network {
	w := &network{conns: map[net.Conn]flow{}}
	w.changed = sync.NewCond(&w.mu)
	t.Cleanup(func() { w.heal(true) })
	var peers []string
	var flags [][]string
	own := addresses(t, size)
	for _, at := range own {
		host, _, _ := net.SplitHostPort(at)
		w.hosts = append(w.hosts, host)
	}
	for i, at := range own {
		proxy := node.FreeAddress(t)
		host, _, _ := net.SplitHostPort(proxy)
		w.forward(t, proxy, i, func(string) string { return at })
		port := w.forward(t, host+":0", i, func(port string) string { return net.JoinHostPort(w.hosts[i], port) })
		peers, flags = append(peers, proxy), append(flags, []string{"--cluster-advertise", proxy, "--cluster-remoting-port", port})
	}
	secrets := node.Secrets(t)
	for i, at := range own {
		w.nodes = append(w.nodes, node.Start(t, append(append(node.MemberFlags(secrets, at, peers), flags[i]...), args...)...))
	}
	node.AwaitReady(t, w.nodes...)
	return w
}

// forward passes an address's connections on to a node, and returns its port.
func (w *network) forward(t *testing.T, at string, to int, target func(port string) string) string {
	listener, err := net.Listen("tcp", at)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target(port))
			if err != nil {
				_ = near.Close()
				continue
			}
			for from, host := range w.hosts {
				if strings.HasPrefix(near.RemoteAddr().String(), host+":") {
					go w.carry(near, far, flow{from, to, from, 0})
					go w.carry(far, near, flow{to, from, from, 0})
				}
			}
		}
	}()
	return port
}

// carry holds back bytes, and the end of the connection too, for as long as their flow is blocked.
func (w *network) carry(from, to net.Conn, f flow) {
	w.mu.Lock()
	w.conns[from] = f
	w.mu.Unlock()
	for buffer, err := make([]byte, 64<<10), error(nil); err == nil; {
		f.bytes, err = from.Read(buffer)
		if slow := w.slow.Load(); slow != nil && slow == w.nodes[f.to] {
			time.Sleep(time.Duration(f.bytes) * time.Second / slowLink)
		}
		w.mu.Lock()
		for w.blocked != nil && w.blocked(f) {
			w.changed.Wait()
		}
		w.mu.Unlock()
		if _, failed := to.Write(buffer[:f.bytes]); err == nil {
			err = failed
		}
	}
	_ = to.Close()
	w.mu.Lock()
	delete(w.conns, from)
	w.mu.Unlock()
}

func (w *network) block(blocked func(flow) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.blocked = blocked
	w.changed.Broadcast()
}

// heal lets what was held back arrive late, or with lose drops it.
func (w *network) heal(lose bool) {
	w.mu.Lock()
	for conn, f := range w.conns {
		if lose && w.blocked != nil && w.blocked(f) {
			_ = conn.Close()
		}
	}
	w.mu.Unlock()
	w.block(nil)
}
