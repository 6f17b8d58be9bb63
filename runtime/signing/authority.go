package signing

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"sync"
	"time"
)

const (
	authorityLife = 10 * 365 * 24 * time.Hour
	nodeLife      = 24 * time.Hour
	clockSkew     = time.Hour
	// nodeName is in every node's certificate. Holding one proves the cluster, and the greeting says which node.
	nodeName = "node.beacon.invalid"
)

// Authority is a cluster's certificate authority. Each node has it, and issues its own short-lived certificate.
type Authority struct {
	root *x509.Certificate
	key  ed25519.PrivateKey

	mu   sync.Mutex
	node *tls.Certificate
}

// NewAuthority returns the certificate of a new authority with this key, in PEM.
func NewAuthority(key *Key, now time.Time) ([]byte, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Beacon cluster " + key.Public().ID()}, NotBefore: now.Add(-clockSkew), NotAfter: now.Add(authorityLife),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	private := ed25519.PrivateKey(key.private)
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), err
}

// ParseAuthority reads what NewAuthority made.
func ParseAuthority(certificate []byte, key *Key) (*Authority, error) {
	block, _ := pem.Decode(certificate)
	if block == nil {
		return nil, errors.New("it holds no PEM block")
	}
	root, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, err
	}
	a := &Authority{root: root, key: ed25519.PrivateKey(key.private)}
	if !a.key.Public().(ed25519.PublicKey).Equal(root.PublicKey) {
		return nil, errors.New("it belongs to another key")
	}
	return a, nil
}

// Expires is when the nodes stop trusting each other.
func (a *Authority) Expires() time.Time { return a.root.NotAfter }

// TLS returns the configuration for both ends of a connection between nodes.
func (a *Authority) TLS(now func() time.Time) *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(a.root)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: nodeName, Time: now, SessionTicketsDisabled: true,
		RootCAs: roots, ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert,
		GetCertificate:       func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return a.certificate(now()) },
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return a.certificate(now()) },
	}
}

// certificate returns this node's, which it replaces halfway through its life.
func (a *Authority) certificate(now time.Time) (*tls.Certificate, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.node != nil && now.After(a.node.Leaf.NotBefore) && a.node.Leaf.NotAfter.Sub(now) > nodeLife/2 {
		return a.node, nil
	}
	private := ed25519.PrivateKey(NewKey().private)
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		DNSNames: []string{nodeName}, NotBefore: now.Add(-clockSkew), NotAfter: now.Add(nodeLife),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, a.root, private.Public(), a.key)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err == nil {
		a.node = &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}
	}
	return a.node, err
}
