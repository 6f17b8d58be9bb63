// Package api owns the Beacon protocol's HTTP and WebSocket surface. A handler decodes, asks and encodes. It does the
// costly checks that need no actor, such as parsing, proof of work and signatures, and reads committed state directly.
package api

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"beacon/actors/core"
	"beacon/actors/directory"
	"beacon/gateway/stream"
	"beacon/runtime/signing"
)

// Config is what the operator chose.
type Config struct {
	PublicURL   string // without a trailing slash; "" to go by each request's Host
	Profile     string
	Invite      string
	PublicReads bool
	AdminToken  string
	Version     string
}

// Server is one listener's gateway.
type Server struct {
	*core.Core
	config    Config
	streams   *stream.Gateway
	directory *directory.Directory
	http      *http.Server
	mux       *http.ServeMux
	addresses addresses
	verifier  signing.Verifier
	open      tally[string] // streams, by entity
}

// New returns the gateway to a core. Call it before the core starts.
func New(c *core.Core, config Config) *Server {
	s := &Server{Core: c, config: config, streams: stream.Start(c), directory: directory.Start(c.Actors, c.Store), mux: http.NewServeMux()}
	c.Follow(s.directory.Follow)
	for _, r := range Routes() {
		s.mux.Handle(r.Method+" "+r.Path, s.handler(r))
	}
	s.mux.Handle("/", s.handler(Route{Access: Open, handle: (*Server).noRoute}))
	s.http = &http.Server{
		Handler:           http.HandlerFunc(s.serveHTTP),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      5 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ConnContext:       noteExcess,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	return s
}

// Serve answers requests until Shutdown.
func (s *Server) Serve(listener net.Listener) error { return s.http.Serve(s.counted(listener)) }

// Shutdown stops listening, answers what was admitted, and then ends the streams. It gives up when ctx ends.
func (s *Server) Shutdown(ctx context.Context) {
	idle := make(chan struct{})
	go func() {
		defer close(idle)
		if s.http.Shutdown(ctx) != nil {
			_ = s.http.Close()
		}
	}()
	s.Drain(ctx)
	s.streams.Stop(ctx)
	<-idle
	s.directory.Stop()
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniff, noStore
	if s.localOnly() {
		if err := checkLocal(r); err != nil {
			s.refuse(w, err)
			return
		}
	} else {
		header["Access-Control-Allow-Origin"], header["Access-Control-Expose-Headers"] = anyOrigin, exposed
	}
	if r.Method == http.MethodOptions {
		header.Set("Access-Control-Allow-Methods", "GET, POST, PATCH")
		header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, Last-Event-ID, *")
		header.Set("Access-Control-Max-Age", "86400")
		w.WriteHeader(http.StatusNoContent)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// The header values of every reply, made once.
var (
	noSniff   = []string{"nosniff"}
	noStore   = []string{"no-store"}
	anyOrigin = []string{"*"}
	exposed   = []string{"Retry-After"}
	jsonType  = []string{"application/json; charset=utf-8"}
)
