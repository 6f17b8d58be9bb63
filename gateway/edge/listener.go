package edge

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"sync"
	"time"

	"beacon/runtime/protocol"
)

const (
	// excessConnections is how many connections past a limit are kept long enough to be told why they are refused.
	excessConnections = 64
	excessWait        = 5 * time.Second
)

// tally counts open connections by network, and those of the whole node under the zero Prefix.
type tally struct {
	mu     sync.Mutex
	counts map[netip.Prefix]int
}

// count adds one until it is released, and returns how many there are now.
func (t *tally) count(network netip.Prefix) (open int, release func()) {
	return t.add(network, 1), func() { t.add(network, -1) }
}

func (t *tally) add(network netip.Prefix, n int) (open int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[netip.Prefix]int{}
	}
	open = t.counts[network] + n
	if t.counts[network] = open; open == 0 {
		delete(t.counts, network)
	}
	return open
}

type countedListener struct {
	net.Listener
	*Edge
}

type countedConn struct {
	*net.TCPConn
	excess error // why it is one too many
	held   Held
	closed sync.Once
}

func (l countedListener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		conn := &countedConn{TCPConn: accepted.(*net.TCPConn)}
		if l.admit(conn) {
			return conn, nil
		}
		_ = conn.Close()
	}
}

// admit counts a connection, and reports whether it is worth an answer. The operator can always reach a full node from
// its own machine.
func (e *Edge) admit(conn *countedConn) bool {
	ip := ParseAddress(conn.RemoteAddr().String())
	past := func(network netip.Prefix, limit protocol.Limit, code protocol.Code) int {
		open, release := e.connections.count(network)
		if conn.held = append(conn.held, release); open > e.Limits.Max(limit) {
			conn.excess = e.Limits.Refuse(code, limit).After(excessWait)
		}
		return open - e.Limits.Max(limit)
	}
	if past(netip.Prefix{}, protocol.Connections, protocol.Unavailable) > excessConnections && !ip.IsLoopback() {
		return false
	}
	// A proxy's callers are counted one request at a time.
	return e.Proxies.trust(ip) || past(addressOf(ip).Network, protocol.ConnectionsPerAddress, protocol.RateLimited) <= excessConnections
}

func (c *countedConn) Close() error {
	c.closed.Do(c.held.Release)
	return c.TCPConn.Close()
}

type excessKey struct{}

func noteExcess(ctx context.Context, conn net.Conn) context.Context {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	if excess := conn.(*countedConn).excess; excess != nil {
		return context.WithValue(ctx, excessKey{}, excess)
	}
	return ctx
}

// Enter refuses a call on one connection too many, of its address or of the node.
func (c *Call) Enter() error {
	excess, _ := c.Context().Value(excessKey{}).(error)
	if c.From.Proxied {
		open, release := c.door.connections.count(c.From.Network)
		if c.Hold(release); open > c.door.Limits.Max(protocol.ConnectionsPerAddress) {
			excess = c.door.Limits.Throttled(protocol.ConnectionsPerAddress, excessWait)
		}
	}
	if excess != nil {
		c.W.Header().Set("Connection", "close")
	}
	return excess
}
