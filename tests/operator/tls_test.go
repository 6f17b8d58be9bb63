package operator

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// rootsFile becomes SSL_CERT_FILE, for the tests and the commands that they run.
var rootsFile string

type pair struct{ cert, key []byte }

// pairs are two certificates for loopback, with the serial numbers 1 and 2. Each is its own trusted root.
var pairs = sync.OnceValues(func() (made [2]pair, err error) {
	for i := range made {
		public, private, _ := ed25519.GenerateKey(nil)
		template := &x509.Certificate{SerialNumber: big.NewInt(int64(i + 1)), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
		template.Subject.CommonName = wire.Name("test")
		cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		if err != nil {
			return made, err
		}
		key, _ := x509.MarshalPKCS8PrivateKey(private)
		made[i] = pair{pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})}
	}
	if err := os.WriteFile(rootsFile, []byte(string(made[0].cert)+string(made[1].cert)), 0o600); err != nil {
		return made, err
	}
	return made, os.Setenv("SSL_CERT_FILE", rootsFile)
})

// certify writes the first pair, and returns the second.
func certify(t *testing.T) (certFile, keyFile string, renewed pair) {
	if runtime.GOOS != "linux" {
		t.Skip("this system does not take its roots from SSL_CERT_FILE")
	}
	made, err := pairs()
	check(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	check(t, os.WriteFile(certFile, made[0].cert, 0o600))
	check(t, os.WriteFile(keyFile, made[0].key, 0o600))
	return certFile, keyFile, made[1]
}

// converse sends a pulse over HTTP and one over a socket, and hears both on a stream and on the socket.
func converse(a *wire.Beacon) (token string) {
	token = streamToken(a)
	stream, socket := a.Anonymous().Stream(a.Path("/inbox?token="+token)), a.Socket()
	socket.Ask(object{"op": "subscribe", "beacon": a.Handle, "inbox": true}).Want("type", "subscribed")
	a.Pulse(object{"kind": "first", "to": a.To()}).OK()
	socket.Ask(object{"op": "pulse", "beacon": a.Handle, "pulse": object{"kind": "second", "to": a.To()}}).Want("type", "ack")
	for _, kind := range []string{"first", "second"} {
		stream.Pulse().Want("kind", kind)
		socket.Pulse().Want("kind", kind)
	}
	stream.Close()
	socket.Close()
	return token
}

func TestTLSServesEveryClient(t *testing.T) {
	t.Parallel()
	certFile, keyFile, _ := certify(t)
	s := start(t, "--tls-cert", certFile, "--tls-key", keyFile)
	has(t, s.Get("/").Body, `"https://127.0.0.1:`, `"wss://127.0.0.1:`)
	converse(s.Acquire("a", nil))
	env := []string{"BEACON_URL=" + s.URL, "BEACON_KEYS=" + t.TempDir()}
	for _, args := range [][]string{{"acquire", "alice"}, {"pulse", "alice", "--kind", "k", "-"}} {
		if result := node.Run(t, env, "{}\n", args...); result.Code != 0 {
			t.Fatalf("%q: %+v", args, result)
		}
	}
	wire.Equal(t, "pulses", len(s.Pulses("/v1/beacons/alice/emissions")), 1)
	has(t, node.Run(t, append(env, "SSL_CERT_FILE="+os.DevNull), "", "discover").Stderr, "certificate")
	has(t, s.admin("status"), "2 entities")
}

func TestARenewedCertificateIsServedOnceItIsWhole(t *testing.T) {
	t.Parallel()
	certFile, keyFile, renewed := certify(t)
	s := start(t, "--tls-cert", certFile, "--tls-key", keyFile)
	serial := func() int64 {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(s.URL, "https://"), nil)
		check(t, err)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].SerialNumber.Int64()
	}
	check(t, os.WriteFile(certFile, renewed.cert, 0o600))
	wire.Equal(t, "with half a pair", []int64{serial(), serial()}, []int{1, 1})
	check(t, os.WriteFile(keyFile, renewed.key, 0o600))
	wire.Equal(t, "with the whole pair", serial(), 2)
	s.node.Kill()
	wire.Equal(t, "warnings", strings.Count(s.node.Output(), "do not load"), 1)
}
