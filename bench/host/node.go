package host

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"beacon/persistence/folder"
)

// build compiles beacon into a new temporary folder, and returns with it the function that removes that.
func build(ctx context.Context) (binary string, remove func(), err error) {
	dir, err := os.MkdirTemp("", "beacon-bench-")
	if err != nil {
		return "", nil, err
	}
	binary, remove = filepath.Join(dir, "beacon.exe"), func() { _ = os.RemoveAll(dir) } // only Windows minds the ending
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "beacon/cmd/beacon").CombinedOutput(); err != nil {
		remove()
		return "", nil, fmt.Errorf("cannot build beacon; run this from its repository: %w\n%s", err, output)
	}
	return binary, remove, nil
}

var nodeListening = regexp.MustCompile(`listening on http://(\S+) `)

// StartNode runs a Beacon node with the swarm profile and its default durability. After a Stop, it keeps its address.
func (s *Server) StartNode(ctx context.Context, binary string, flags ...string) error {
	serve := []string{"serve", "--profile", "swarm", "--data", s.Data(), "--listen", cmp.Or(s.Address, "127.0.0.1:0")}
	err := s.Start(ctx, nodeListening, binary, append(serve, flags...)...)
	if err == nil {
		_, err = s.admin(ctx, "/readyz")
	}
	return err
}

// Token returns a node's admin token.
func (s *Server) Token() (string, error) {
	return folder.ReadToken(filepath.Join(s.Data(), folder.TokenFile))
}

func (s *Server) admin(ctx context.Context, path string) ([]byte, error) {
	token, err := s.Token()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL()+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true // an open connection would count against an idle node
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %.300s", path, response.Status, body)
	}
	return body, err
}

func (s *Server) figure(ctx context.Context, path, name string) (float64, error) {
	text, err := s.admin(ctx, path)
	match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(text)
	if match == nil {
		return 0, cmp.Or(err, fmt.Errorf("%s has no %q", path, name))
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// Heap returns the bytes of a node's heap that are in use after a collection.
func (s *Server) Heap(ctx context.Context) (float64, error) {
	return s.figure(ctx, "/debug/pprof/heap?debug=1&gc=1", "# HeapInuse =")
}

// Actors returns how many of a node's state-owning actors were awake at its last sweep.
func (s *Server) Actors(ctx context.Context) (float64, error) {
	return s.figure(ctx, "/metrics", "beacon_actors")
}

// Profile starts saving a node's CPU profile, for whole seconds, and returns the function that waits for it.
func (s *Server) Profile(ctx context.Context, file string, span time.Duration) (wait func() error) {
	done := make(chan error, 1)
	go func() {
		profile, err := s.admin(ctx, fmt.Sprintf("/debug/pprof/profile?seconds=%d", max(1, span.Round(time.Second)/time.Second)))
		if err = cmp.Or(err, os.MkdirAll(filepath.Dir(file), 0o750)); err == nil {
			err = os.WriteFile(file, profile, 0o600)
		}
		done <- err
	}()
	return func() error { return <-done }
}
