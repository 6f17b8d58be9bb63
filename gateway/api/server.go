// Package api owns the Beacon protocol's HTTP and WebSocket surface. A handler decodes, asks and encodes. It does the
// costly checks that need no actor, such as parsing, proof of work and signatures, and reads committed state directly.
package api

import (
	"net/http"

	"golang.org/x/sync/semaphore"

	"beacon/actors/census"
	"beacon/actors/directory"
	"beacon/gateway/auditor"
	"beacon/gateway/edge"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Config is what the operator chose.
type Config struct {
	Profile     string
	Invite      string
	PublicReads bool
	Data        string // the data folder
	Neighbours  []edge.Neighbour
	PageConfig
}

// Server is the Beacon listener's handler.
type Server struct {
	*edge.Edge
	config              Config
	directory           *directory.Directory
	replies             *semaphore.Weighted // bytes of large replies being written
	pages               pageState
	started             protocol.Time
	mux                 *http.ServeMux
	strangers, acquires edge.Rates // the limits that apply before anyone is identified
	verifier            signing.Verifier
	open                *census.Census
}

// New returns the gateway to a core. Call it before the core starts.
func New(e *edge.Edge, config Config) *Server {
	s := &Server{
		Edge: e, config: config, started: now(), mux: http.NewServeMux(),
		replies: semaphore.NewWeighted(replyBytes), directory: directory.Start(e.Actors, e.Store), open: census.Start(e.Core),
	}
	e.Follow(s.directory.Follow)
	s.startPages()
	routes := Routes()
	for _, neighbour := range config.Neighbours {
		for _, r := range neighbour.AdminRoutes() {
			routes = append(routes, Route{Method: r.Method, Path: r.Path, Access: Admin, handle: func(_ *Server, c *call) error { return r.Handle(c.w, c.Request) }})
		}
	}
	for _, r := range routes {
		s.mux.Handle(r.Method+" "+r.Path, s.handler(r))
	}
	s.mux.Handle("/", s.handler(Route{Access: Open, handle: (*Server).noRoute}))
	return s
}

// Close ends the directory, after the edge has shut down.
func (s *Server) Close() { s.directory.Stop() }

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniff, noStore
	if s.localOnly() {
		if err := checkLocal(r); err != nil {
			s.Auditor.Note(auditor.Request{Address: s.Proxies.Origin(r).Host, Action: "foreign request", Outcome: edge.Outcome(err)})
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
