package signing_test

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"beacon/runtime/signing"
)

func newAuthority(t *testing.T, now time.Time) *signing.Authority {
	key := signing.NewKey()
	certificate, err := signing.NewAuthority(key, now)
	a, bad := signing.ParseAuthority(certificate, key)
	if err = errors.Join(err, bad); err != nil {
		t.Fatal(err)
	}
	return a
}

// shake returns the server's verdict.
func shake(client, server *tls.Config) error {
	near, far := net.Pipe()
	defer far.Close()
	go func() {
		_, _ = io.Copy(io.Discard, tls.Client(near, client))
		near.Close()
	}()
	_ = far.SetDeadline(time.Now().Add(time.Second)) // a pipe has no buffer for an alert that nobody reads
	return tls.Server(far, server).Handshake()
}

func TestCertificatesRenewUntilTheAuthorityExpires(t *testing.T) {
	now := time.Now()
	a := newAuthority(t, now)
	config := a.TLS(func() time.Time { return now })
	for _, later := range []time.Duration{0, 13 * time.Hour, 13 * time.Hour, 400 * 24 * time.Hour} {
		now = now.Add(later)
		if err := shake(config, config); err != nil {
			t.Fatalf("at %s: %v", now, err)
		}
	}
	if now = a.Expires().Add(time.Minute); shake(config, config) == nil {
		t.Error("an expired authority was trusted")
	}
}

func TestAServerWantsItsOwnAuthoritysCertificate(t *testing.T) {
	server := newAuthority(t, time.Now()).TLS(time.Now)
	stranger := newAuthority(t, time.Now()).TLS(time.Now)
	stranger.InsecureSkipVerify = true
	for name, client := range map[string]*tls.Config{"another authority's": stranger, "no": {InsecureSkipVerify: true}} {
		if shake(client, server) == nil {
			t.Errorf("a client with %s certificate was let in", name)
		}
	}
}
