package api

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
	"sync"
	"time"

	"beacon/actors/core"
	"beacon/actors/round"
	"beacon/gateway/edge"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// call is one HTTP request on its way through a handler.
type call struct {
	edge.Call
	server *Server
	route  *Route
	caller *caller // nil without a valid key or token
	need   core.Need

	// For the audit log: the route, and whom the request turned out to be about.
	action  string
	subject struct{ entity, handle string }
	audited bool
}

func (s *Server) handler(route Route) http.HandlerFunc {
	action := cmp.Or(strings.TrimSpace(route.Method+" "+route.Path), "no route")
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Call: s.Begin(w, r), server: s, route: &route, action: action, audited: route.Access == Health, need: route.Access == Admin}
		defer c.End()
		var err error
		if !route.form.stale {
			err = s.Fresh()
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

// refusal counts an error, and puts it in the protocol's shape.
func (s *Server) refusal(err error) *protocol.Error {
	refusal := edge.Refusal(err)
	s.Metrics.Refused(refusal.Code)
	return refusal
}

// appendError appends the "error" member.
func appendError(dst []byte, refusal *protocol.Error) []byte {
	encoded, _ := edge.Encode(refusal) // texts and numbers
	return append(append(dst, `"error":`...), encoded...)
}

// refuse answers a browser with a page, and anyone else with JSON.
func (c *call) refuse(err error) {
	refusal := c.server.refusal(err)
	status := refusal.Code.Status()
	if c.RetryAfter(refusal.Detail.RetryAfter); status == http.StatusUnauthorized {
		c.W.Header().Set("WWW-Authenticate", "Bearer")
	}
	if c.browsing() {
		c.showRefusal(refusal)
		return
	}
	c.Send(status, edge.JSON, append(appendError([]byte("{"), refusal), "}\n"...))
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// replyWith sends JSON that is written by hand, into a borrowed buffer.
func (c *call) replyWith(status int, encode func(dst []byte) ([]byte, error)) error {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	body, err := encode(buffer.AvailableBuffer())
	if body = append(body, '\n'); err == nil {
		err = c.Answer(status, edge.JSON, body)
	}
	// A page's buffer is not kept: a small reply to a slow reader would hold all of it, uncounted.
	if cap(body) > buffer.Cap() && cap(body) <= 2*edge.LargeReply {
		*buffer = *bytes.NewBuffer(body)
	}
	buffers.Put(buffer)
	return err
}

func (c *call) limit(absent uint64) (int, error) {
	return c.PageSize(absent, c.server.Limits.Max(protocol.PagePulses))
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
	return c.Reply(http.StatusOK, body)
}

func now() protocol.Time { return protocol.At(time.Now()) }
