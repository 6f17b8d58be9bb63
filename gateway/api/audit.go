package api

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"beacon/gateway/auditor"
	"beacon/persistence/audit"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

func outcomeOf(err error) string {
	if err == nil {
		return protocol.Accepted
	}
	return string(cmp.Or(protocol.CodeOf(err), protocol.Unavailable))
}

// nameOrNothing keeps a name for the log only if it is one. A caller may put anything in a path, even its key.
func nameOrNothing(text string) string {
	if name, err := protocol.ParseChannel("", text); err == nil && !strings.HasPrefix(name, "bk_") {
		return name
	}
	return ""
}

// audit notes a request, once.
func (s *Server) audit(c *call, err error) {
	if c.audited {
		return
	}
	c.audited = true
	r := auditor.Request{Address: c.address.host, Action: c.action, Outcome: outcomeOf(err)}
	r.Target = nameOrNothing(cmp.Or(c.subject.handle, c.PathValue("ref"), c.PathValue("name"), c.PathValue("id")))
	if r.Entity = c.subject.entity; r.Entity == "" && c.caller != nil {
		r.Entity = c.caller.EntityID
	}
	s.auditor.Note(r)
}

// audit notes a message on a socket.
func (s *session) audit(m *message, err error) {
	s.auditor.Note(auditor.Request{Entity: m.entity, Address: s.address.host, Action: "ws " + m.op, Target: m.target, Outcome: outcomeOf(err)})
}

// audit notes each pulse that left no record of its own, and that the request's own entry will not show.
func (s *sending) audit(action string) {
	for i := range s.Pulses {
		if p := &s.Pulses[i]; p.Record == nil {
			s.server.auditor.Note(auditor.Request{Entity: s.Credential.EntityID, Address: s.Origin, Action: action, Target: s.Beacon, Outcome: outcomeOf(p.Err)})
		}
	}
}

func (s *Server) auditLog(c *call) error {
	s.auditor.Flush(c.Context())
	after, badAfter := c.number("after", 0)
	until, badUntil := c.number("until", uint64(time.Now().UnixMicro()))
	limit, badLimit := c.limit(1000)
	q := audit.Query{After: after, Until: until, Limit: limit, Outcome: protocol.Fold(c.query.Get("outcome"))}
	if err := cmp.Or(badAfter, badUntil, badLimit); err != nil {
		return err
	}
	if q.Outcome != "" && q.Outcome != protocol.Accepted && q.Outcome != protocol.Rejected && protocol.Code(q.Outcome).Status() == http.StatusInternalServerError {
		return protocol.Invalid("outcome", "must be ok, rejected or an error code, not %.32q", q.Outcome)
	}
	if text := c.query.Get("address"); text != "" {
		ip := parseAddress(text)
		if q.Address = ip.String(); !ip.IsValid() {
			return protocol.Invalid("address", "must be an IP address, not %.64q", text)
		}
	}
	if ref := c.query.Get("entity"); ref != "" {
		var err error
		if q.Entity, err = s.entityID(ref); err != nil {
			return err
		}
	}
	return s.read(c, func(view *store.View) (any, error) { return audit.Read(view, q) })
}
