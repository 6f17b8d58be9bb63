package hits

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// serveDNS answers on loopback from records that map a name to a PTR's name or to an address.
func serveDNS(t *testing.T, records map[string]string) (address string) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			n, from, err := conn.ReadFrom(packet)
			var m dnsmessage.Message
			if err != nil || m.Unpack(packet[:n]) != nil {
				return
			}
			q := m.Questions[0]
			m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
			header := dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}
			switch record := records[q.Name.String()]; {
			case record == "":
				m.RCode = dnsmessage.RCodeNameError
			case q.Type == dnsmessage.TypePTR:
				m.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.PTRResource{PTR: dnsmessage.MustNewName(record)}}}
			case q.Type == dnsmessage.TypeA:
				m.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: netip.MustParseAddr(record).As4()}}}
			}
			answer, _ := m.Pack()
			_, _ = conn.WriteTo(answer, from)
		}
	}()
	return conn.LocalAddr().String()
}

// onlineFlags is the only way in which these tests go online: with a source and a resolver of their own, on loopback.
func onlineFlags(source, resolver string) []string {
	return []string{"--hits-online", "--hits-source", "OpenAI=" + source, "--hits-resolver", resolver}
}

func serveOnline(t *testing.T, source string, records map[string]string, flags ...string) *site {
	return serve(t, append(flags, onlineFlags(source, serveDNS(t, records))...)...)
}

func serveHTTP(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func (s *site) await(state string, hits int64) {
	s.t.Helper()
	operator := wire.Connect(s.t, s.URL).Bearer(s.token())
	node.Eventually(s.t, fmt.Sprint(hits, " hits to be ", state), func() bool { return operator.Get("/admin/hits/report").OK().Is("total."+state, hits) })
}

func (s *site) awaitLog(text string, times int) {
	s.t.Helper()
	node.Eventually(s.t, "the node to log "+text, func() bool { return strings.Count(s.Output(), text) >= times })
}

func TestRangesAreRefreshedAndKeptThroughAFailure(t *testing.T) {
	t.Parallel()
	var list atomic.Value
	list.Store("192.0.2.0/24")
	source := serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, list.Load().(string)) })
	s := serveOnline(t, source, nil, "--hits-allow", "127.0.0.1", "--hits-refresh", "20ms", "--hits-ranges", "OpenAI="+file(t, "203.0.113.0/24"))
	s.awaitLog("networks=2", 1)
	s.send(hit("/first", gptBot, "ip", "192.0.2.1"))
	list.Store("198.51.100.0/24\n2001:db8::/32")
	s.awaitLog("networks=3", 1)
	list.Store("<html>")
	s.awaitLog("could not be fetched", 1)
	s.send(hit("/dropped", gptBot, "ip", "192.0.2.1"), hit("/added", gptBot, "ip", "198.51.100.1"), hit("/file", gptBot, "ip", "203.0.113.1"))
	stored := s.stored()
	for path, state := range map[string]string{"/first": "verified", "/dropped": "spoofed_suspected", "/added": "verified", "/file": "verified"} {
		stored[path].Want("verification", state)
	}
}

func TestReverseDNSIsConfirmedForward(t *testing.T) {
	t.Parallel()
	s := serveOnline(t, serveHTTP(t, http.NotFound), map[string]string{
		"1.9.9.127.in-addr.arpa.": "A.Crawl.amazonbot.amazon.", "a.crawl.amazonbot.amazon.": "127.9.9.1",
		"2.9.9.127.in-addr.arpa.": "a.crawl.amazonbot.amazon.",
		"3.9.9.127.in-addr.arpa.": "notcrawl.amazonbot.amazon.", "notcrawl.amazonbot.amazon.": "127.9.9.3",
		"4.9.9.127.in-addr.arpa.": "gone.crawl.amazonbot.amazon.",
		"1.0.0.10.in-addr.arpa.":  "proxy.test.",
	}, "--hits-allow", "127.0.0.0/8")
	s.send(
		hit("/confirmed", "Amazonbot", "ip", "127.9.9.1"), hit("/elsewhere", "Amazonbot", "ip", "127.9.9.2"), hit("/outside", "Amazonbot", "ip", "127.9.9.3"),
		hit("/no-address", "Amazonbot", "ip", "127.9.9.4"), hit("/no-name", "Amazonbot", "ip", "127.9.9.5"),
		hit("/incomplete", "PerplexityBot", "ip", "127.9.9.3"), hit("/private", "Amazonbot", "ip", "10.0.0.1"),
	)
	s.await("verified", 1)
	s.send(hit("/remembered", "Amazonbot", "ip", "127.9.9.1"))
	s.report().Want("total.verified", 2, "total.spoofed_suspected", 2, "total.unverified", 4)
	stored := s.stored()
	stored["/confirmed"].Want("verification", "verified", "method", "reverse_dns")
	stored["/elsewhere"].Want("verification", "spoofed_suspected")
	stored["/outside"].Want("verification", "spoofed_suspected")
	if s.Kill(); !s.holds("/confirmed") || s.holds("127.9.9.") {
		t.Error("the data folder must hold the hits, and not their addresses")
	}
	s.check()
}

func TestAKeyDirectoryIsFetchedAfterTheReply(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does SSL_CERT_FILE make the node trust the test's server")
	}
	key, held := wire.NewKey(), make(chan struct{})
	release := sync.OnceFunc(func() { close(held) })
	var fetches atomic.Int64
	plain := serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, directory(key)) })
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/.well-known/http-message-signatures-directory":
			fetches.Add(1)
			<-held
		case "/large":
			_, _ = io.WriteString(w, strings.Repeat(" ", 128<<10))
		case "/plain":
			http.Redirect(w, r, plain, http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		}
		_, _ = io.WriteString(w, directory(key))
	}))
	defer server.Close()
	defer release()
	t.Setenv("SSL_CERT_FILE", file(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	s := serveOnline(t, serveHTTP(t, http.NotFound), nil, "--hits-allow", "127.0.0.1", "--limit", "hits_pending_checks=6")
	s.send(
		signed("/a", key, server.URL), signed("/b", key, server.URL), signed("/forged", wire.NewKey(), server.URL),
		signed("/large", key, server.URL+"/large"), signed("/plain", key, server.URL+"/plain"), signed("/loop", key, server.URL+"/loop"),
		signed("/over-the-limit", key, server.URL),
	)
	release() // so the 200 did not wait for it
	s.await("signed", 2)
	s.send(signed("/remembered", key, server.URL))
	host := strings.TrimPrefix(server.URL, "https://")
	wire.Equal(t, "signers", by(s.report().Want("total.hits", 8), "signer"), object{host: 3})
	stored := s.stored()
	stored["/a"].Want("verification", "signed", "signer", host)
	stored["/b"].Want("verification", "signed")
	wire.Equal(t, "fetches", fetches.Load(), 1)
	s.check()
}

func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	t.Parallel()
	var connections atomic.Int64
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	s := serveOnline(t, server.URL, map[string]string{"lists.test.": "127.0.0.1"}, "--hits-source", "Apple=http://lists.test:"+port)
	s.awaitLog("127.0.0.1 is not a public address", 2)
	wire.Equal(t, "connections", connections.Load(), 0)
}
