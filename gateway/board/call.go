package board

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"beacon/gateway/auditor"
	"beacon/gateway/edge"
	"beacon/gateway/web/frame"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// call is one HTTP request on its way through a handler.
type call struct {
	*edge.Call
	*Server
	query  map[string]string // without format
	format string
	page   bool   // a refusal is to be a page too
	action string // for the audit log: the operation, or else the kind of route
	signer string
	stores bool
}

// The values of common headers are shared between replies.
var policy, anyone, noIndex = []string{frame.Policy}, []string{"*"}, []string{"noindex, nofollow"}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	edge.SetDefaults(header)
	header["Content-Security-Policy"] = policy
	if r.URL.Path != "/mcp" && !strings.HasPrefix(r.URL.Path, "/admin/") {
		header["Access-Control-Allow-Origin"] = anyone
	}
	if err := checkTarget(r); err != nil {
		s.handler(route{action: "no route", writes: true, bare: true, handle: func(*call) error { return err }})(w, r)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// checkTarget refuses what the router would tidy and redirect, which would put a write URL in a header.
func checkTarget(r *http.Request) error {
	path := r.URL.Path + "/"
	switch {
	case len(r.RequestURI) > board.MaxTarget:
		return board.URLTooLarge.Errorf("the path and query may have %d bytes; send more in a POST", board.MaxTarget)
	case r.Method == http.MethodTrace || r.Method == http.MethodConnect:
		return board.MethodNotAllowed.Errorf("%s is not supported", r.Method)
	case path[0] != '/' || strings.Contains(r.URL.Path, "//") || strings.Contains(path, "/./") || strings.Contains(path, "/../") ||
		strings.Contains(path, `\`) || strings.Contains(protocol.Fold(r.URL.RawPath), "%2f"):
		return board.AmbiguousPath.Errorf("the path has an encoded separator, or an empty or dotted segment")
	}
	return nil
}

func (s *Server) handler(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Call: new(s.Begin(w, r)), Server: s, action: route.action}
		defer c.End()
		err := c.serve(route)
		if err != nil {
			err = c.refuse(err)
		}
		c.note(err)
	}
}

func (c *call) note(err error) {
	c.Note(auditor.Request{Entity: c.signer, Address: c.From.Host, Action: c.action, AnonymousRead: c.signer == "" && !c.stores}, err)
}

func (c *call) serve(route route) error {
	if route.writes {
		c.W.Header()["X-Robots-Tag"] = noIndex
	}
	err := c.Enter()
	if err != nil {
		return err
	}
	if err := c.throttle(); err != nil {
		return err
	}
	if c.Method == http.MethodOptions {
		c.W.Header().Set("Access-Control-Allow-Methods", route.methods)
		c.W.Header().Set("Access-Control-Allow-Headers", "Content-Type, Accept, X-Text")
		c.W.WriteHeader(http.StatusNoContent)
		return nil
	}
	if route.methods != "" && !strings.Contains(", "+route.methods+",", " "+c.Method+",") {
		c.W.Header().Set("Allow", route.methods+", OPTIONS")
		return board.MethodNotAllowed.Errorf("this path takes %s", route.methods)
	}
	if !route.bare {
		if c.query, err = c.parseFields(c.URL.RawQuery); err != nil {
			return err
		}
	}
	return route.handle(c)
}

func (c *call) throttle() error {
	if !c.requests.Take(c.From.Network, float64(c.Limits.Get(protocol.BoardRequestsPerS)), c.Limits.Max(protocol.BoardRequestBurst)) {
		return board.RequestRate.Errorf("too many requests from your address: the limit is %d a second", c.Limits.Get(protocol.BoardRequestsPerS)).After(2 * time.Second)
	}
	return nil
}

// parseFields reads a query or a form, and takes its format out.
func (c *call) parseFields(encoded string) (map[string]string, error) {
	if encoded == "" {
		return nil, nil
	}
	values, err := url.ParseQuery(encoded)
	if err != nil {
		return nil, board.InvalidRequest.Errorf("the query or form is not URL-encoded: write ; as %%3B and %% as %%25")
	}
	fields := make(map[string]string, len(values))
	for name, given := range values {
		if fields[name] = given[0]; len(given) > 1 {
			return nil, board.InvalidRequest.Errorf("%.64q is given more than once", name)
		}
	}
	c.format = cmp.Or(fields["format"], c.format)
	if delete(fields, "format"); c.format != "" && c.format != "json" && c.format != "txt" && c.format != "jsonl" {
		return nil, board.InvalidRequest.Errorf("format is json, txt or jsonl")
	}
	return fields, nil
}

// only refuses a query that has other fields than these.
func (c *call) only(names ...string) error {
	for name := range c.query {
		if !slices.Contains(names, name) {
			return board.InvalidRequest.Errorf("this path does not take %.64q", name)
		}
	}
	return nil
}

// secure reports whether the caller may send what the protocol keeps to HTTPS.
func (c *call) secure() bool { return c.From.Secure || c.private() }

// private reports whether the caller is on this machine, at a board that no other reaches.
func (c *call) private() bool {
	return c.config.Loopback && c.PublicURL == "" && !c.From.Proxied && !edge.Forwarded(c.Request)
}

func (c *call) wantsJSON() bool {
	return c.format == "json" || strings.Contains(protocol.Fold(c.Header.Get("Accept")), "application/json")
}

func (c *call) sendJSON(value any) error {
	return c.Offer(http.StatusOK, edge.JSON, append(board.Encode(value), '\n'))
}
