package cluster

import (
	"crypto/tls"
	"net"
	"testing"

	"beacon/tests/node"
)

func TestBothPortsWantACertificate(t *testing.T) {
	t.Parallel()
	peers := addresses(t, 3)
	host, _, _ := net.SplitHostPort(peers[0])
	_, port, _ := net.SplitHostPort(node.FreeAddress(t))
	node.Start(t, append(node.MemberFlags(node.Secrets(t), peers[0], peers), "--cluster-remoting-port", port)...)
	for _, at := range []string{peers[0], net.JoinHostPort(host, port)} {
		conn, err := tls.Dial("tcp", at, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}})
		if err != nil {
			t.Fatal(err)
		}
		_, err = conn.Read(make([]byte, 1))
		if _ = conn.Close(); err == nil {
			t.Fatalf("%s spoke to a stranger", at)
		}
		wantSaid(t, err.Error(), "certificate required")
	}
}
