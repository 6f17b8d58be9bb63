package api

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"strings"

	"beacon/gateway/auditor"
	"beacon/gateway/edge"
	"beacon/persistence/audit"
	"beacon/persistence/store"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// secretShape matches an API key, the admin token or a stream token.
var secretShape = regexp.MustCompile(`(bk|ba|st)_[a-z0-9_.-]{24}`)

// loggable keeps a name or a topic for the log only if it is one. A caller may put anything there, even a secret.
func (s *Server) loggable(text string) string {
	text = protocol.Fold(text)
	name := text
	if topic, err := protocol.ParseTopic(text); err == nil && topic.Name != "" {
		name = topic.Name
	}
	invite := protocol.Fold(s.config.Invite)
	invited := name == invite || len(invite) >= 8 && strings.Contains(name, invite) // a shorter one is in names by chance
	if name == "" || invited || secretShape.MatchString(name) {
		return ""
	}
	if _, err := protocol.ParseChannel("", name); err != nil {
		return ""
	}
	return text
}

// bannedHolder names the entity whose key was good, and was refused only because of a ban.
func bannedHolder(key string, refusal error) string {
	if credential, ok := signing.ParseAPIKey(key); ok && protocol.CodeOf(refusal) == protocol.Suspended {
		return credential.EntityID
	}
	return ""
}

// audit notes a request, once.
func (s *Server) audit(c *call, err error) {
	if c.audited {
		return
	}
	c.audited = true
	r := auditor.Request{Address: c.From.Host, Action: c.action, Outcome: edge.Outcome(err)}
	r.Target = s.loggable(cmp.Or(c.subject.handle, c.PathValue("ref"), c.PathValue("name"), c.PathValue("id")))
	if r.Entity = c.subject.entity; r.Entity == "" && c.caller != nil {
		r.Entity = c.caller.EntityID
	}
	r.AnonymousRead = r.Entity == "" && c.route.Access != Admin // whatever stores has an entity
	s.Auditor.Note(r)
}

// audit notes a message on a socket.
func (s *session) audit(m *message, err error) {
	entity := m.entity
	if m.op == "auth" && entity == "" {
		key, _ := canon.Text(canon.Member(m.object, "api_key"))
		entity = bannedHolder(key, err)
	}
	s.Auditor.Note(auditor.Request{
		Entity: entity, Address: s.address.Host, Action: "ws " + m.op, Target: s.loggable(m.target), Outcome: edge.Outcome(err), AnonymousRead: entity == "",
	})
}

// audit notes each pulse that left no record of its own, and that the request's own entry will not show.
func (s *sending) audit(action string) {
	for i := range s.Pulses {
		if p := &s.Pulses[i]; p.Record == nil {
			s.server.Auditor.Note(auditor.Request{Entity: s.Credential.EntityID, Address: s.Origin, Action: action, Target: s.Beacon, Outcome: edge.Outcome(p.Err)})
		}
	}
}

func (s *Server) auditLog(c *call) error {
	after, badAfter := c.Number("after", 0)
	until, badUntil := c.Number("until", math.MaxUint64)
	limit, badLimit := c.limit(1000)
	q := audit.Query{After: after, Until: until, Limit: limit, Outcome: protocol.Fold(c.Param("outcome"))}
	if err := cmp.Or(badAfter, badUntil, badLimit); err != nil {
		return err
	}
	if q.Outcome != "" && q.Outcome != protocol.Accepted && q.Outcome != protocol.Rejected && protocol.Code(q.Outcome).Status() == http.StatusInternalServerError {
		return protocol.Invalid("outcome", "must be ok, rejected or an error code, not %.32q", q.Outcome)
	}
	if text := c.Param("address"); text != "" {
		ip := edge.ParseAddress(text)
		if q.Address = ip.String(); !ip.IsValid() {
			return protocol.Invalid("address", "must be an IP address, not %.64q", text)
		}
	}
	if ref := c.Param("entity"); ref != "" {
		var err error
		if q.Entity, err = s.entityID(ref); err != nil {
			return err
		}
	}
	s.audit(c, nil)
	sealed, err := s.Auditor.Seal(c.Context())
	if protocol.CodeOf(err) == protocol.StorageFull { // and so nothing is being added
		sealed = s.Store.Head().Seq
	} else if err != nil {
		return err
	}
	q.Until = min(q.Until, sealed)
	return s.read(c, func(view *store.View) (any, error) { return audit.Read(view, q) })
}
