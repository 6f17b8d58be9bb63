package host

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// Cluster is several servers that act as one.
type Cluster []*Server

// FreeAddresses returns a loopback address for each server, at which the others will reach it.
func (c Cluster) FreeAddresses() (addresses []string, _ error) {
	for range c {
		port, err := FreePort()
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, fmt.Sprint("127.0.0.1:", port))
	}
	return addresses, nil
}

// StartNodes runs a Beacon cluster with the swarm profile, and returns when every node is ready.
func (c Cluster) StartNodes(ctx context.Context, binary string) error {
	secrets := filepath.Join(c[0].Dir, "secrets")
	if said, err := Command(ctx, binary, "cluster", "init", "--dir", secrets).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, said)
	}
	peers, err := c.FreeAddresses()
	for i := 0; i < len(c) && err == nil; i++ {
		err = c[i].Start(ctx, nodeListening, binary, "serve", "--profile", "swarm", "--data", c[i].Data(), "--listen", "127.0.0.1:0",
			"--cluster-listen", peers[i], "--cluster-secrets", secrets, "--peers", strings.Join(peers, ","))
	}
	for i := 0; i < len(c) && err == nil; i++ {
		err = Retry(ctx, func() error {
			_, err := c[i].admin(ctx, "/readyz")
			return err
		})
	}
	return err
}

// Leads reports whether a Beacon node has the actors that own state.
func (s *Server) Leads(ctx context.Context) (bool, error) {
	leading, err := s.figure(ctx, "/metrics", "beacon_leading")
	return leading == 1, err
}

// URLs has commas between them.
func (c Cluster) URLs() string {
	var urls []string
	for _, s := range c {
		urls = append(urls, s.URL())
	}
	return strings.Join(urls, ",")
}

// Retry repeats what fails until a new cluster has a leader.
func Retry(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(patience); ; {
		if err := try(); err == nil || time.Now().After(deadline) || Wait(ctx, 50*time.Millisecond) != nil {
			return err
		}
	}
}
