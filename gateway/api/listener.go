package api

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"sync"
	"time"

	"beacon/runtime/protocol"
)

// excessConnections is how many connections past the limit are kept long enough to be told why they are refused.
const excessConnections = 64

type countedListener struct {
	net.Listener
	open    *tally[netip.Prefix]
	limit   int
	proxies Proxies
}

type countedConn struct {
	*net.TCPConn
	excess  bool
	release func()
}

func (s *Server) counted(listener net.Listener) net.Listener {
	return countedListener{listener, &s.addresses.connections, s.Limits.Max(protocol.ConnectionsPerAddress), s.config.Proxies}
}

func (l countedListener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		ip := parseAddress(accepted.RemoteAddr().String())
		if l.proxies.trust(ip) { // its callers are counted one request at a time
			return accepted, nil
		}
		network := addressOf(ip).network
		open := l.open.add(network, 1)
		conn := &countedConn{accepted.(*net.TCPConn), open > l.limit, sync.OnceFunc(func() { l.open.add(network, -1) })}
		if open-excessConnections <= l.limit {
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

func (s *Server) checkConnection(c *call) error {
	excess := c.Context().Value(excessKey{}) != nil
	if network := c.address.network; c.address.proxied {
		excess = s.addresses.connections.add(network, 1) > s.Limits.Max(protocol.ConnectionsPerAddress)
		c.release = append(c.release, func() { s.addresses.connections.add(network, -1) })
	}
	if !excess {
		return nil
	}
	c.w.Header().Set("Connection", "close")
	return s.Limits.Throttled(protocol.ConnectionsPerAddress, 5*time.Second)
}
