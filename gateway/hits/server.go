// Package hits owns the listener to which sites send their crawler hits, and the operator's routes for keys and reports.
// Clients branch on a status, and a wrong one silences a site: so 401 means only that the key is wrong, 403 only that
// the host is not the key's, and every fault of the node is a 503.
package hits

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"beacon/gateway/auditor"
	"beacon/gateway/edge"
	"beacon/gateway/hits/online"
	"beacon/gateway/web/frame"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

// Config is what the operator chose.
type Config struct {
	Evidence  hits.Evidence // from files
	Addresses string        // how they are stored: Hash, Raw or Discard
	Online    *online.Client
	Refresh   time.Duration // of the ranges, when online
}

// Server is the hits listener's handler.
type Server struct {
	*edge.Door
	config   Config
	running  context.Context // ends when the node begins to stop
	evidence atomic.Pointer[hits.Evidence]
	lookups  hits.Lookups // nil unless online
	doubts   atomic.Int64 // hits that wait for a look-up
}

// New returns the gateway. If it is online it keeps its ranges fresh until ctx ends.
func New(ctx context.Context, e *edge.Edge, config Config) *Server {
	s := &Server{Door: e.Open("hits"), config: config, running: ctx}
	s.evidence.Store(&config.Evidence)
	if config.Online != nil {
		s.lookups = config.Online.Cached()
		for _, p := range config.Evidence.Providers {
			if len(p.Lists) > 0 {
				go s.refresh(p)
			}
		}
	}
	return s
}

// call is one request. Its audit entry is filled in as it is learnt.
type call struct {
	edge.Call
	audit auditor.Request
}

// route is what a path takes.
type route struct {
	method string
	handle func(*Server, *call) error
}

var routes = map[string]route{
	"/beacon/hits":    {http.MethodPost, (*Server).ingest},
	"/v3/beacon/hits": {http.MethodPost, (*Server).ingest},
	"/health":         {http.MethodGet, (*Server).health},
	"/report":         {http.MethodGet, (*Server).browse},
}

// ServeHTTP implements http.Handler. It redirects nothing, since a client would follow with a GET.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, frame.AssetPath) {
		frame.Assets.ServeHTTP(w, r)
		return
	}
	edge.SetDefaults(w.Header())
	c := &call{Call: s.Begin(w, r)}
	defer c.End()
	c.audit = auditor.Request{Address: c.From.Host, Action: "no route"}
	err := c.Enter()
	if err == nil {
		err = s.route(c)
	}
	if err != nil || c.audit.Action != "GET /health" { // a probe every few seconds would bury the rest
		s.Note(c.audit, err)
	}
	if err != nil {
		c.refuse(err)
	}
}

func (s *Server) route(c *call) error {
	path := strings.TrimSuffix(c.URL.Path, "/")
	route, found := routes[path]
	if !found {
		return protocol.NotFound.Errorf("there is no such route; send hits to POST /beacon/hits")
	}
	if c.Method != route.method && (c.Method != http.MethodHead || route.method != http.MethodGet) {
		c.W.Header().Set("Allow", route.method)
		return wrongMethod.Errorf("this route takes %s", route.method)
	}
	c.audit.Action = route.method + " " + path
	return route.handle(s, c)
}

func (s *Server) health(c *call) error {
	if !s.Ready() || s.Full() {
		return protocol.Retry("the node takes no hits at the moment")
	}
	return c.Reply(http.StatusOK, struct {
		Status string `json:"status"`
	}{"ok"})
}

const wrongMethod protocol.Code = "wrong_method"

type status struct {
	number int
	code   string
}

// statuses lists the refusals that are the caller's doing. Any other is the node's, whatever its code.
var statuses = map[protocol.Code]status{
	protocol.BadRequest:   {http.StatusBadRequest, "BAD_REQUEST"},
	protocol.Unauthorized: {http.StatusUnauthorized, "UNAUTHORIZED"},
	hits.WrongHost:        {http.StatusForbidden, "BEACON_HOST_NOT_ALLOWED"},
	protocol.NotFound:     {http.StatusNotFound, "BAD_REQUEST"},
	wrongMethod:           {http.StatusMethodNotAllowed, "BAD_REQUEST"},
	protocol.TooLarge:     {http.StatusRequestEntityTooLarge, "PAYLOAD_TOO_LARGE"},
	protocol.RateLimited:  {http.StatusTooManyRequests, "RATE_LIMITED"},
}

// maxDiscard is how much of a refused body is read. A client that writes before it reads would otherwise see a broken
// pipe in place of the status, and retry for ever.
const maxDiscard = 64 << 20

func (c *call) refuse(err error) {
	refusal := edge.Refusal(err)
	answer, callers := statuses[refusal.Code]
	wait := refusal.Detail.RetryAfter
	if !callers {
		answer, wait = status{http.StatusServiceUnavailable, "INTERNAL_ERROR"}, max(1, wait)
	}
	c.RetryAfter(wait)
	_, _ = io.CopyN(io.Discard, c.Body, maxDiscard+1) // the byte more finds the end
	_ = c.Reply(answer.number, struct {
		Error string `json:"error"`
		Code  string `json:"code"`
	}{refusal.Message, answer.code})
}

func now() protocol.Time { return protocol.At(time.Now()) }
