package api

import (
	"bytes"
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/actors/core"
	"beacon/actors/round"
	"beacon/gateway/edge"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// call is one HTTP request on its way through a handler.
type call struct {
	*http.Request
	w       http.ResponseWriter
	server  *Server
	route   *Route
	query   url.Values
	address edge.Address
	caller  *caller // nil without a valid key or token
	need    core.Need
	release []func() // of what it holds until it has been answered

	// For the audit log: the route, and whom the request turned out to be about.
	action  string
	subject struct{ entity, handle string }
	audited bool
}

func (s *Server) handler(route Route) http.HandlerFunc {
	action := cmp.Or(strings.TrimSpace(route.Method+" "+route.Path), "no route")
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, w: w, server: s, route: &route, address: s.Proxies.Origin(r), action: action, audited: route.Access == Health, need: route.Access == Admin}
		defer func() {
			for _, release := range c.release {
				release()
			}
		}()
		if r.URL.RawQuery != "" {
			c.query = r.URL.Query()
		}
		var err error
		if !route.form.stale {
			err = s.Fresh(r.Context())
		}
		if err == nil {
			err = s.admit(c, route.Access)
		}
		if err == nil {
			err = route.handle(s, c)
		}
		if s.audit(c, err); err != nil {
			c.refuse(err)
		}
	}
}

// refusal counts an error and puts it in the protocol's shape. One that is not a refusal is the node's own fault.
func (s *Server) refusal(err error) *protocol.Error {
	refusal, ok := errors.AsType[*protocol.Error](err)
	if !ok {
		if !errors.Is(err, store.ErrClosed) {
			slog.Error("a request failed", "cause", err)
		}
		refusal = protocol.Retry("the node could not read its data")
	}
	s.Metrics.Refused(refusal.Code)
	return refusal
}

// appendError appends the "error" member.
func (s *Server) appendError(dst []byte, err error) []byte {
	// A message may quote a caller's bytes, which need not be UTF-8.
	encoded, _ := json.Marshal(s.refusal(err), jsontext.AllowInvalidUTF8(true))
	return append(append(dst, `"error":`...), encoded...)
}

func (s *Server) refuse(w http.ResponseWriter, err error) {
	status, wait := http.StatusServiceUnavailable, 1
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		status, wait = refusal.Code.Status(), refusal.Detail.RetryAfter
	}
	if wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(wait))
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	send(w, status, append(s.appendError([]byte("{"), err), '}'))
}

func send(w http.ResponseWriter, status int, body []byte) {
	header := w.Header()
	header["Content-Type"], header["Content-Length"] = jsonType, []string{strconv.Itoa(len(body) + 1)}
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // a caller that has gone is not the node's failure
}

// A large reply is held until a slow reader has taken it, so all of them together have a bound.
const (
	largeReply = 256 << 10
	replyBytes = 128 << 20
)

// send sheds only reads: whatever else a request did has been done.
func (c *call) send(status int, body []byte) error {
	if cost := int64(min(len(body), replyBytes)); cost > largeReply && c.Method == http.MethodGet {
		if !c.server.replies.TryAcquire(cost) {
			busy := protocol.Retry("the node has too many large replies in progress")
			busy.Hint = "Retry, or ask for a smaller limit."
			return busy
		}
		defer c.server.replies.Release(cost)
	}
	send(c.w, status, body)
	return nil
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// replyWith sends JSON that is written by hand, into a borrowed buffer.
func (c *call) replyWith(status int, encode func(dst []byte) ([]byte, error)) error {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	body, err := encode(buffer.AvailableBuffer())
	if err == nil {
		err = c.send(status, body)
	}
	// A page's buffer is not kept: a small reply to a slow reader would hold all of it, uncounted.
	if cap(body) > buffer.Cap() && cap(body) <= 2*largeReply {
		*buffer = *bytes.NewBuffer(body)
	}
	buffers.Put(buffer)
	return err
}

func (c *call) reply(status int, body any) error {
	encoded, err := json.Marshal(body)
	if err == nil {
		err = c.send(status, encoded)
	}
	return err
}

// body returns the request's bytes, until it is answered. They are JSON whatever its Content-Type says.
func (c *call) body() ([]byte, error) {
	body, err := c.server.ReadBody(c.Request, protocol.BodyBytes)
	if err != nil {
		return nil, err
	}
	c.release = append(c.release, body.Release) // its canonical copy is held as long
	return body.Bytes(), nil
}

func (c *call) decode(into any) error {
	body, err := c.body()
	if err == nil {
		body, err = protocol.Canonical(body)
	}
	if err != nil {
		return err
	}
	return protocol.Decode("", body, into)
}

// number reads a whole number from the query. An empty value counts as absent.
func (c *call) number(name string, absent uint64) (uint64, error) {
	text := c.query.Get(name)
	if text == "" {
		return absent, nil
	}
	return parseNumber(name, text)
}

func parseNumber(name, text string) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, 53)
	if err != nil {
		return 0, protocol.Invalid(name, "must be a whole number from 0 to 2^53, not %.32q", text)
	}
	return n, nil
}

func (c *call) flag(name string) (bool, error) {
	text := c.query.Get(name)
	set, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, protocol.Invalid(name, "must be 1 or 0, not %.32q", text)
	}
	return set, nil
}

// limit reads the size of a page. More than the node allows gives a page that says has_more.
func (c *call) limit(absent uint64) (int, error) {
	n, err := c.number("limit", absent)
	if err == nil && n == 0 {
		err = protocol.Invalid("limit", "must be 1 or more")
	}
	return int(min(n, uint64(c.server.Limits.Max(protocol.PagePulses)))), err
}

func (s *Server) change(c *call, change *round.Change) error {
	return s.Change(c.Context(), change, int(c.ContentLength), c.need)
}

// read answers a query from one view of the store.
func (s *Server) read(c *call, query func(*store.View) (any, error)) error {
	body, err := store.Read(s.Store, query)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, body)
}

func now() protocol.Time { return protocol.At(time.Now()) }
