// Package board is the listener for the SwarmMemo board protocol: its transports, reads, stream, hosted MCP and pages.
// Every transport comes down to one board.Command. One that writes is checked here as far as it can be, and decided by
// the actors. One that reads is answered from a single view of the store.
package board

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	actors "beacon/actors/board"
	"beacon/actors/core"
	"beacon/gateway/edge"
	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/signing"
)

// Config is what the operator chose.
type Config struct {
	Service    string // "" for the stored id, or failing that the node's domain
	References string // a file, or ""
	Loopback   bool   // only this machine can reach the listener
}

// Server is one node's board.
type Server struct {
	*edge.Door
	config Config
	mux    *http.ServeMux
	mcp    http.Handler

	crowd      *signing.Crowd
	keys       atomic.Pointer[board.Secrets]
	fixed      atomic.Pointer[string] // the service id, once it is known to be stored
	requests   edge.Buckets[netip.Prefix]
	readers    readerRates
	inflight   gate // counts a request only while the board works on it, so a slow caller keeps nobody out
	streams    gate
	news       news
	visits     visits
	references references
}

// New returns the board of a node whose core has not yet started. ctx ends its background work.
func New(ctx context.Context, e *edge.Edge, config Config) (*Server, error) {
	s := &Server{Door: e.Open("board"), config: config, crowd: signing.NewCrowd()}
	service, err := s.service()
	if err != nil {
		return nil, err
	}
	if config.Service != "" && service != config.Service {
		return nil, fmt.Errorf("this board's service id is %s, and its signatures depend on that; leave out --board-service, or use a new --data folder", service)
	}
	if config.References != "" {
		if _, err := s.references.load(config.References); err != nil {
			return nil, fmt.Errorf("--board-references: %w", err)
		}
	}
	s.mux, s.mcp = s.routes(), s.hostMCP()
	e.Follow(s.news.follow)
	go s.tend(ctx)
	return s, nil
}

// service returns the id that signatures name.
func (s *Server) service() (string, error) {
	if fixed := s.fixed.Load(); fixed != nil {
		return *fixed, nil
	}
	stored, err := boardstore.Service().Load(s.Store)
	switch {
	case stored != "":
		s.fixed.Store(&stored)
		return stored, nil
	case s.config.Service != "":
		return s.config.Service, err
	}
	return string(s.Notary.Domain), err
}

func (s *Server) secrets() *board.Secrets {
	old := s.keys.Load()
	renewed := old.Renew(s.Notary)
	if renewed != old {
		s.keys.Store(renewed)
	}
	return renewed
}

// tend fixes the service id as soon as the core takes writes, and stores the counts of visits every second.
func (s *Server) tend(ctx context.Context) {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		select {
		case <-ctx.Done():
			s.saveVisits(context.WithoutCancel(ctx))
			return
		case <-time.After(pause):
		}
		if service, err := s.service(); err == nil && s.fixed.Load() == nil && s.Ready() {
			_ = s.Change(ctx, (&actors.Fix{Service: service}).Change(), 0, core.Ordinary) // tried again until it shows
		}
		s.saveVisits(ctx)
	}
}
