// Package api owns the Beacon protocol's HTTP and WebSocket surface. A handler decodes, asks and encodes. It does the
// costly checks that need no actor, such as parsing, proof of work and signatures, and reads committed state directly.
package api

import (
	"net/http"

	"beacon/actors/census"
	"beacon/actors/directory"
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
	*edge.Door
	config    Config
	directory *directory.Directory
	pages     pageState
	started   protocol.Time
	mux       *http.ServeMux
	acquires  edge.Rates
	verifier  signing.Verifier
	open      *census.Census
}

// New returns the gateway to a core. Call it before the core starts.
func New(e *edge.Edge, config Config) *Server {
	s := &Server{
		Door: e.Open("beacon"), config: config, started: now(), mux: http.NewServeMux(),
		directory: directory.Start(e.Actors, e.Store), open: census.Start(e.Core),
	}
	e.Follow(s.directory.Follow)
	s.startPages()
	routes := Routes()
	for _, neighbour := range config.Neighbours {
		for _, r := range neighbour.AdminRoutes() {
			routes = append(routes, Route{Method: r.Method, Path: r.Path, Access: Admin, handle: func(_ *Server, c *call) error { return r.Handle(&c.Call) }})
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
	edge.SetDefaults(header)
	if s.localOnly() {
		if err := checkLocal(r); err != nil {
			c := &call{Call: s.Begin(w, r), server: s, route: new(Route), action: "foreign request"}
			s.audit(c, err)
			c.refuse(err)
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
var anyOrigin, exposed = []string{"*"}, []string{"Retry-After"}
