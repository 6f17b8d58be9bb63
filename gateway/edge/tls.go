package edge

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// certificate is a key pair on disk that something else renews.
type certificate struct {
	certFile, keyFile string

	mu     sync.Mutex
	stamp  string // of the files as last read
	failed bool   // they did not load, and are tried again: mending their owner changes no stamp
	loaded *tls.Certificate
}

// TLS returns a configuration that serves the files' key pair, and a renewed one from the next handshake on.
func TLS(certFile, keyFile string) (*tls.Config, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile}
	if err := c.reload(); err != nil {
		return nil, fmt.Errorf("cannot load the TLS certificate and key: %w", err)
	}
	return &tls.Config{GetCertificate: c.get, MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}}, nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.reload(); err != nil { // as when only one of the two has been replaced so far
		slog.Warn("the TLS files changed but do not load; the certificate before stays in use", "cause", err)
	}
	return c.loaded, nil
}

func (c *certificate) reload() error {
	stamp := "files"
	for _, file := range []string{c.certFile, c.keyFile} {
		if info, err := os.Stat(file); err == nil {
			stamp += fmt.Sprint(" ", info.ModTime(), info.Size())
		}
	}
	changed := stamp != c.stamp
	if !changed && !c.failed {
		return nil
	}
	c.stamp = stamp
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if c.failed = err != nil; !c.failed {
		c.loaded = &pair
	}
	if !changed {
		return nil // it has been reported
	}
	return err
}
