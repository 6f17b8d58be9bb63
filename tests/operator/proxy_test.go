package operator

import (
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestForwardingHeadersCountOnlyFromATrustedProxy(t *testing.T) {
	t.Parallel()
	for trusted, want := range map[string][2]string{
		"198.51.100.0/24":             {"127.0.0.1", "http://"},
		"127.0.0.1":                   {"198.51.100.7", "https://"},
		"127.0.0.0/8,198.51.100.0/24": {"192.0.2.1", "https://"},
	} {
		s := start(t, "--trusted-proxy", trusted)
		c := s.from("203.0.113.66, 192.0.2.1, 198.51.100.7").With("X-Forwarded-Proto", "https")
		c.Get("/v1/me")
		s.values("audit", "--outcome", "unauthorized")[0].Want("address", want[0])
		has(t, c.Get("/").OK().Str("base_url"), want[1])
		s.node.Signal(os.Interrupt)
		warnings := map[string]int{"127.0.0.1": 1}[want[0]]
		wire.Equal(t, "warnings", strings.Count(s.node.Output(), "give it to --trusted-proxy"), warnings)
	}
}

func TestAddressLimitsBehindAProxy(t *testing.T) {
	t.Parallel()
	s := start(t, "--trusted-proxy", "127.0.0.1", "--limit", "requests_per_min_per_address=1")
	for _, address := range []string{"192.0.2.1", "192.0.2.2", "2001:db8:0:1::1", "2001:db8:0:2::1"} {
		s.from(address).Get("/v1/time").OK()
	}
	for _, address := range []string{"192.0.2.1", "::ffff:192.0.2.2", "203.0.113.1, 192.0.2.1", "2001:db8:0:1:ffff::2"} {
		s.from(address).Get("/v1/time").Refused(429, "rate_limited")
	}
}

func TestConnectionsAreCountedBehindAProxy(t *testing.T) {
	t.Parallel()
	s := start(t, "--trusted-proxy", "127.0.0.1", "--limit", "connections_per_address=2", "--limit", "requests_per_min_per_address=0")
	c := s.from("2001:db8::1")
	c.Stream("/v1/firehose")
	socket := s.from("2001:db8::2").Socket()
	has(t, c.Get("/v1/time").Refused(429, "rate_limited").String(), "connections_per_address")
	s.from("192.0.2.1").Get("/v1/time").OK()
	socket.Close()
	node.Eventually(t, "the socket's place", func() bool { return c.Get("/v1/time").Status == 200 })
}

func TestAnOpenSwarmRefusesAProxy(t *testing.T) {
	t.Parallel()
	result := node.Run(t, nil, "", "serve", "--listen", "127.0.0.1:0", "--data", t.TempDir(), "--profile", "swarm", "--trusted-proxy", "127.0.0.1")
	wire.Equal(t, "exit code", result.Code, 2)
	has(t, result.Stderr, "needs --invite")
}

func TestASlowClientTimesOutAndStreamsStay(t *testing.T) {
	t.Parallel()
	s := start(t)
	a := s.Acquire("a", nil)
	stream, socket := s.Stream("/v1/firehose"), a.Socket()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	check(t, err)
	defer conn.Close()
	check(t, conn.SetDeadline(time.Now().Add(node.Patience/2))) // less than the time-out for a whole request
	_, err = io.WriteString(conn, "GET /healthz HTTP/1.1\r\n")
	check(t, err)
	_, err = io.ReadAll(conn)
	check(t, err)
	socket.Ask(object{"op": "pulse", "beacon": a.Handle, "pulse": hello}).Want("type", "ack")
	stream.Pulse().Want("kind", "hello")
}
