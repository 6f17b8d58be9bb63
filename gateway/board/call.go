package board

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"beacon/gateway/auditor"
	"beacon/gateway/edge"
	"beacon/gateway/web/frame"
	"beacon/persistence/store"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// call is one HTTP request on its way through a handler.
type call struct {
	*http.Request
	*Server
	w      http.ResponseWriter
	from   edge.Address
	query  map[string]string // without format
	format string
	page   bool   // a refusal is to be a page too
	action string // for the audit log: the operation, or else the kind of route
	signer string
}

// The values of common headers are shared between replies.
var (
	noStore, noSniff = []string{"no-store"}, []string{"nosniff"}
	policy, anyone   = []string{frame.Policy}, []string{"*"}
	noIndex          = []string{"noindex, nofollow"}
	jsonType         = []string{"application/json; charset=utf-8"}
	textType         = []string{"text/plain; charset=utf-8"}
)

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header["Cache-Control"], header["X-Content-Type-Options"], header["Content-Security-Policy"] = noStore, noSniff, policy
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
		c := &call{Request: r, Server: s, w: w, from: s.Proxies.Origin(r), action: route.action}
		err := c.serve(route)
		if err != nil {
			err = c.refuse(err)
		}
		c.note(err)
	}
}

func (c *call) note(err error) {
	c.Note("board", auditor.Request{Entity: c.signer, Address: c.from.Host, Action: c.action}, err)
}

func (c *call) serve(route route) error {
	if route.writes {
		c.w.Header()["X-Robots-Tag"] = noIndex
	}
	leave, err := c.Enter(c.w, c.Request, c.from)
	defer leave()
	if err != nil {
		return err
	}
	if err := c.throttle(); err != nil {
		return err
	}
	if c.Method == http.MethodOptions {
		c.w.Header().Set("Access-Control-Allow-Methods", route.methods)
		c.w.Header().Set("Access-Control-Allow-Headers", "Content-Type, Accept, X-Text")
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	if route.methods != "" && !strings.Contains(", "+route.methods+",", " "+c.Method+",") {
		c.w.Header().Set("Allow", route.methods+", OPTIONS")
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
	if !c.requests.take(c.from.Network, float64(c.Limits.Get(protocol.BoardRequestsPerS)), c.Limits.Max(protocol.BoardRequestBurst)) {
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
func (c *call) secure() bool {
	return c.from.Secure || c.config.Loopback && c.PublicURL == "" && !c.from.Proxied && !edge.Forwarded(c.Request)
}

// origin is the board's address, as the caller knows it.
func (c *call) origin() string {
	if c.from.Secure {
		return "https://" + c.Host
	}
	return "http://" + c.Host
}

func (c *call) wantsJSON() bool {
	return c.format == "json" || strings.Contains(protocol.Fold(c.Header.Get("Accept")), "application/json")
}

// A large reply is held until a slow reader has taken it, so there is a bound on those. Only reads have them.
const largeReply, largeReplies = 256 << 10, 64

func (c *call) send(status int, contentType []string, body []byte) error {
	if len(body) > largeReply {
		if !c.large.enter(largeReplies) {
			return errBusy
		}
		defer c.large.leave()
	}
	header := c.w.Header()
	header["Content-Type"], header["Content-Length"] = contentType, []string{strconv.Itoa(len(body))}
	c.w.WriteHeader(status)
	_, _ = c.w.Write(body) // a caller that has gone is not the node's failure
	return nil
}

func (c *call) sendJSON(value any) error {
	return c.send(http.StatusOK, jsonType, append(board.Encode(value), '\n'))
}

// translated are the codes of the shared parts, in the board's terms.
var translated = map[protocol.Code]protocol.Code{
	protocol.Unavailable: board.Busy, protocol.StorageFull: board.StorageUnavailable, protocol.RateLimited: board.RequestRate,
	protocol.TooLarge: board.BodyTooLarge, protocol.BadRequest: board.InvalidRequest,
}

// failure puts an error in the protocol's shape. One that is not a refusal is the node's own fault.
func failure(err error) (f board.Failure) {
	refusal, ok := errors.AsType[*protocol.Error](err)
	if !ok {
		if !errors.Is(err, store.ErrClosed) {
			slog.Error("a board request failed", "cause", err)
		}
		refusal = board.StorageUnavailable.Errorf("the board could not read its data")
	}
	code := cmp.Or(translated[refusal.Code], refusal.Code)
	if board.Status(code) == 0 {
		code = board.Internal
	}
	f.Error.Code, f.Error.Message, f.Error.RetryAfter = string(code), refusal.Message, refusal.Detail.RetryAfter
	return f
}

// unusual is a refusal with another status than its code has elsewhere, or with more to say.
type unusual struct {
	error
	status      int
	replacement string
}

func (u unusual) Unwrap() error { return u.error }

// refuse answers with an error, and returns it as the audit log should have it.
func (c *call) refuse(err error) error {
	f := failure(err)
	code := protocol.Code(f.Error.Code)
	special, _ := errors.AsType[unusual](err)
	if f.Replacement = special.replacement; f.Replacement != "" {
		f.Migration = "/docs"
	}
	if f.Error.RetryAfter > 0 {
		c.w.Header().Set("Retry-After", strconv.Itoa(f.Error.RetryAfter))
	}
	if status := cmp.Or(special.status, board.Status(code)); !c.page || c.show(status, "refusal.html", http.StatusText(status), f) != nil {
		_ = c.send(status, jsonType, append(board.Encode(f), '\n'))
	}
	return &protocol.Error{Code: code}
}
