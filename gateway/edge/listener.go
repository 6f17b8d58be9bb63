package edge

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"

	"beacon/runtime/protocol"
)

// excessConnections is how many connections past the limit are kept long enough to be told why they are refused.
const excessConnections = 64

type countedListener struct {
	net.Listener
	*Edge
}

type countedConn struct {
	*net.TCPConn
	excess  bool
	release func()
}

func (l countedListener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		ip := ParseAddress(accepted.RemoteAddr().String())
		if l.Proxies.trust(ip) { // its callers are counted one request at a time
			return accepted, nil
		}
		network := addressOf(ip).Network
		open, limit := l.connections.Add(network, 1), l.Limits.Max(protocol.ConnectionsPerAddress)
		conn := &countedConn{accepted.(*net.TCPConn), open > limit, sync.OnceFunc(func() { l.connections.Add(network, -1) })}
		if open-excessConnections <= limit {
			return conn, nil
		}
		_ = conn.Close()
	}
}

func (c *countedConn) Close() error {
	c.release()
	return c.TCPConn.Close()
}

type excessKey struct{}

func noteExcess(ctx context.Context, conn net.Conn) context.Context {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	if counted, ok := conn.(*countedConn); ok && counted.excess {
		return context.WithValue(ctx, excessKey{}, true)
	}
	return ctx
}

// Enter counts a request against its address's connections, and refuses one too many. Call leave when it has ended,
// even after a refusal.
func (e *Edge) Enter(w http.ResponseWriter, r *http.Request, from Address) (leave func(), err error) {
	excess, leave := r.Context().Value(excessKey{}) != nil, func() {}
	if from.Proxied {
		excess = e.connections.Add(from.Network, 1) > e.Limits.Max(protocol.ConnectionsPerAddress)
		leave = func() { e.connections.Add(from.Network, -1) }
	}
	if !excess {
		return leave, nil
	}
	w.Header().Set("Connection", "close")
	return leave, e.Limits.Throttled(protocol.ConnectionsPerAddress, 5*time.Second)
}
