package api

import (
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/actors/wave"
	"beacon/gateway/edge"
	"beacon/gateway/stream"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
	"beacon/runtime/rate"
)

// session is the protocol on one WebSocket. It belongs to the socket's reading goroutine.
type session struct {
	*Server
	sender
	pipeline
	conn     *stream.Conn
	held     edge.Held
	messages rate.Window
	topics   map[protocol.Topic]struct{}
}

// message is one request on a socket.
type message struct {
	slot   *stream.Slot
	object []byte // canonical
	ref    []byte
	// The members that the sending ops need, found in the one pass that every message gets.
	beacon, pulse []byte
	pulses        [][]byte
	bytes         int
	// For the audit log.
	op, entity, target string
}

// op is one kind of message. Its handler fills the slot, or returns a refusal.
type op struct {
	name   string
	fields []string
	handle func(*session, *message) error
}

var ops = []op{
	{"pulse", []string{"beacon", "pulse"}, (*session).sendOne},
	{"pulses", []string{"beacon", "pulses"}, (*session).sendBatch},
	{"auth", []string{"api_key"}, (*session).auth},
	{"subscribe", []string{"beacon", "inbox", "channel", "firehose", "since"}, (*session).subscribe},
	{"unsubscribe", []string{"topic"}, (*session).unsubscribe},
	{"time", []string{"t0", "period_ms"}, (*session).time},
	{"ping", nil, (*session).ping},
}

func (s *Server) socket(c *call) (err error) {
	session := &session{Server: s, sender: sender{address: c.From, lane: new(wave.Lane)}}
	if key := edge.Bearer(c.Request); key != "" {
		if err := session.identify(key); err != nil {
			return err
		}
	}
	err = s.Streams.ServeSocket(c.W, c.Request, func(conn *stream.Conn) stream.Session {
		session.held = append(session.held, c.HandOver()...)
		if session.conn = conn; session.caller != nil {
			conn.Watch(session.Credential)
		}
		session.expectMore()
		return session
	})
	if session.conn == nil {
		session.Closed()
	}
	return err
}

// Handle implements stream.Session.
func (s *session) Handle(slot *stream.Slot, raw []byte) {
	m := s.newMessage(slot)
	m.bytes = len(raw)
	if err := s.dispatch(m, raw); err != nil {
		if slot.Garbled(raw) {
			return
		}
		s.Pause()
		s.fail(m, err)
	} else if m.op == "auth" || m.op == "subscribe" || m.op == "unsubscribe" {
		s.audit(m, nil)
	}
	s.expectMore()
}

// expectMore gives a socket that is not yet a stream a minute to say something.
func (s *session) expectMore() {
	if s.caller == nil && len(s.topics) == 0 {
		s.conn.EndSoon(stream.Silent)
	} else {
		s.conn.Keep()
	}
}

func (s *session) newMessage(slot *stream.Slot) *message {
	m := &message{slot: slot, op: "message"}
	if s.caller != nil {
		m.entity = s.EntityID
	}
	return m
}

// Oversized implements stream.Session.
func (s *session) Oversized() stream.Encoder {
	m, refusal := s.newMessage(nil), s.Limits.Refuse(protocol.TooLarge, protocol.MessageBytes)
	s.audit(m, refusal)
	return s.failure(m, refusal)
}

// Closed implements stream.Session.
func (s *session) Closed() { s.held.Release() }

func (s *session) dispatch(m *message, raw []byte) (malformed error) {
	var name []byte
	var room [8][]byte
	fields := room[:0]
	if m.object, m.pulses, malformed = protocol.CanonicalBatch(raw); malformed != nil {
		m.ref = salvageRef(raw)
	}
	for field, value := range canon.Members(m.object) {
		switch string(field) {
		case "op":
			name = value
			continue
		case "ref":
			m.ref = value
			continue
		case "beacon":
			m.beacon = value
		case "pulse":
			m.pulse = value
		}
		fields = append(fields, field)
	}
	if err := s.pace(); err != nil {
		return err
	}
	if malformed != nil {
		return malformed
	}
	text, _ := canon.Text(name)
	i := slices.IndexFunc(ops, func(o op) bool { return o.name == text })
	if i < 0 {
		return protocol.Invalid("op", "must be auth, subscribe, unsubscribe, pulse, pulses, time or ping")
	}
	m.op = ops[i].name
	for _, field := range fields {
		if !slices.Contains(ops[i].fields, string(field)) {
			return protocol.UnknownField(string(field))
		}
	}
	return ops[i].handle(s, m)
}

// salvageRef finds the ref of a message that was refused as JSON, so that its sender can tell which one that was.
func salvageRef(raw []byte) []byte {
	var loose struct {
		Ref jsontext.Value `json:"ref"`
	}
	_ = json.Unmarshal(raw, &loose, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	ref, _ := canon.Append(nil, loose.Ref)
	return ref
}

func (s *session) pace() error {
	limit := s.Limits.Get(protocol.WSMessagesPerS)
	if limit == 0 {
		return nil
	}
	if wait, fits := s.messages.Take(time.Now(), limit, time.Second); !fits {
		return s.throttled(protocol.WSMessagesPerS, wait)
	}
	return nil
}

func (s *session) throttled(limit protocol.Limit, wait time.Duration) error {
	if s.caller != nil {
		s.RateLimited(s.EntityID)
	}
	return s.Limits.Throttled(limit, wait)
}

// open begins a reply: its type and the request's ref, then a comma.
func (m *message) open(dst []byte, kind string) []byte {
	dst = append(append(append(dst, `{"type":"`...), kind...), `",`...)
	if m.ref != nil {
		dst = append(append(append(dst, `"ref":`...), m.ref...), ',')
	}
	return dst
}

// encoder returns the reply that has a type and the fields of body, a struct with at least one.
func (m *message) encoder(kind string, body any) stream.Encoder {
	return func(dst []byte) []byte {
		fields, _ := json.Marshal(body) // the node's own types, which always encode
		return append(m.open(dst, kind), fields[1:]...)
	}
}

func (s *session) failure(m *message, err error) stream.Encoder {
	return func(dst []byte) []byte { return append(appendError(m.open(dst, "error"), s.refusal(err)), '}') }
}

// fail refuses a message. If its outcome is unknown the socket closes too, so that nothing can overtake its retry.
func (s *session) fail(m *message, err error) {
	s.audit(m, err)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok && refusal.Code != protocol.Unavailable {
		m.slot.Reply(s.failure(m, err))
		return
	}
	m.slot.End(s.failure(m, err), stream.Unavailable)
}
