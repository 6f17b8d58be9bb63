package hive

import (
	"crypto/rand"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gorilla/websocket"

	community "beacon/actors/hive"
	"beacon/gateway/edge"
	"beacon/gateway/stream"
	"beacon/persistence/hivestore"
	"beacon/runtime/canon"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

const (
	maxSubscriptionID = 64
	// maxBatch is how many of a socket's events share one change.
	maxBatch = 64
)

var unproved = stream.Ending{Code: websocket.ClosePolicyViolation, Text: "no member's key was proved within a minute"}

// session is NIP-01 on one WebSocket. It belongs to the socket's reading goroutine.
type session struct {
	*Relay
	conn       *stream.Conn
	from       edge.Address
	site       site
	held       edge.Held
	nonce      string
	keys       []string // that it has proved
	member     bool     // one of them was a member's
	subscriber *subscriber
	told       chan struct{} // closed when the last refusal of a query has had its turn

	// The events that came in one read go to the community together, and keep their order.
	events []community.Submission
	slots  []*stream.Slot
	bytes  int
}

func (c *call) socket() error {
	return c.relay.Streams.ServeSocket(c.W, c.Request, func(conn *stream.Conn) stream.Session {
		s := &session{Relay: c.relay, conn: conn, from: c.From, site: siteOf(c.Request), nonce: rand.Text()}
		s.held = c.HandOver()
		s.subscriber = &subscriber{relay: c.relay, conn: conn}
		conn.EndSoon(unproved)
		if slot := conn.Next(0); slot != nil {
			slot.Reply(message("AUTH", s.nonce))
		}
		return s
	})
}

// message encodes an array of strings.
func message(parts ...string) stream.Encoder {
	return func(dst []byte) []byte { return canon.AppendStrings(dst, parts) }
}

func ok(id string, accepted bool, text string) stream.Encoder {
	return func(dst []byte) []byte {
		dst = strconv.AppendBool(append(canon.AppendString(append(dst, `["OK",`...), id), ','), accepted)
		return append(canon.AppendString(append(dst, ','), text), ']')
	}
}

// Handle implements stream.Session.
func (s *session) Handle(slot *stream.Slot, text []byte) {
	if slot.Garbled(text) {
		return
	}
	// What is wrong within an event is left to its own parser, so that it gets an OK.
	var parts []jsontext.Value
	var verb string
	if json.Unmarshal(text, &parts, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) == nil && len(parts) > 1 {
		_ = json.Unmarshal(parts[0], &verb)
	}
	if verb == "EVENT" {
		s.event(slot, parts[1])
		return
	}
	s.Pause()
	var id string
	switch {
	case verb == "AUTH":
		e, err := s.auth(parts[1])
		s.answer(slot, "AUTH", idOf(e, parts[1]), "", err)
	case verb == "REQ" && json.Unmarshal(parts[1], &id) == nil:
		s.subscriber.remove(id)
		s.conclude(slot, verb, id, s.subscribe(id, parts[2:]))
	case verb == "COUNT" && json.Unmarshal(parts[1], &id) == nil:
		s.subscriber.remove(id)
		s.conclude(slot, verb, id, nostr.Invalid.Errorf("this relay has no COUNT"))
	case verb == "CLOSE" && json.Unmarshal(parts[1], &id) == nil:
		s.subscriber.remove(id)
		slot.Reply(nil)
	default:
		err := nostr.Invalid.Errorf(`a message is a JSON array: ["EVENT",event], ["REQ",id,filter,…], ["CLOSE",id] or ["AUTH",event]`)
		s.note(s.from, s.keys, "message", err)
		slot.Reply(message("NOTICE", reason(err)))
	}
}

// idOf finds the id of an event that may not have parsed, so that its sender can tell which one was refused.
func idOf(e *nostr.Event, text []byte) string {
	loose := struct {
		ID string `json:"id"`
	}{e.ID}
	if loose.ID == "" {
		_ = json.Unmarshal(text, &loose, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	}
	return loose.ID
}

// answer sends an OK. If the outcome is unknown the socket closes too, so that nothing can overtake the retry.
func (s *session) answer(slot *stream.Slot, action, id, note string, err error) {
	s.note(s.from, s.keys, action, err)
	switch {
	case err == nil:
		slot.Reply(ok(id, true, note))
	case edge.Outcome(err) == string(protocol.Unavailable):
		slot.End(ok(id, false, reason(err)), stream.Unavailable)
	default:
		slot.Reply(ok(id, false, reason(err)))
	}
}

func (s *session) event(slot *stream.Slot, text []byte) {
	// A stranger is turned away before its signature has cost anything.
	if len(s.keys) > 0 && !s.member {
		if _, err := read(s.conn.Context(), s.Relay, s.keys, func(hivestore.View) (any, error) { return nil, nil }); err != nil {
			s.answer(slot, "EVENT", idOf(new(nostr.Event), text), "", err)
			return
		}
		s.welcome()
	}
	submission, err := s.screen(text, s.keys)
	if err != nil {
		s.answer(slot, "EVENT", idOf(submission.Event, text), "", err)
		return
	}
	s.events, s.slots, s.bytes = append(s.events, submission), append(s.slots, slot), s.bytes+len(text)
	if len(s.events) == maxBatch {
		s.Pause()
	}
}

func (s *session) welcome() {
	s.member = true
	s.conn.Keep()
}

// Pause implements stream.Session. It waits for the disk, while the next events gather in the socket.
func (s *session) Pause() {
	if len(s.events) == 0 {
		return
	}
	verdicts, failure := s.publish(s.conn.Context(), s.events, s.bytes)
	for i, slot := range s.slots {
		note, err := "", failure
		if failure == nil {
			if note = verdicts[i].Note; verdicts[i].Refusal != nil {
				err = verdicts[i].Refusal
			}
		}
		s.answer(slot, "EVENT", s.events[i].Event.ID, note, err)
	}
	s.events, s.slots, s.bytes = nil, nil, 0
}

// auth accepts any key that is proved. One that is not a member's hears so when it asks for something.
func (s *session) auth(text []byte) (*nostr.Event, error) {
	e, err := nostr.ParseEvent(text)
	if err != nil {
		return e, err
	}
	known := slices.Contains(s.keys, e.Pubkey)
	if !known && len(s.keys) >= s.Limits.Max(protocol.HiveKeys) {
		return e, s.Limits.Refuse(nostr.Restricted, protocol.HiveKeys)
	}
	member, err := s.challenge(s.from, func() (string, error) {
		address, err := nostr.CheckAnswer(e, s.nonce, time.Now())
		if err != nil {
			return "", err
		}
		return e.Pubkey, s.checkMeant(address, s.site)
	})
	if err == nil && !known {
		s.keys = append(s.keys, e.Pubkey)
	}
	if member {
		s.welcome()
	}
	return e, err
}

// conclude refuses a query, or starts its subscription.
func (s *session) conclude(slot *stream.Slot, verb, id string, err error) {
	if s.note(s.from, s.keys, verb, err); err != nil {
		told, closed := make(chan struct{}), message("CLOSED", id, reason(err))
		s.told = told
		slot.Reply(func(dst []byte) []byte {
			close(told)
			return closed(dst)
		})
		return
	}
	slot.Reply(nil)
	s.conn.Pull(s.subscriber)
}

func (s *session) subscribe(id string, texts []jsontext.Value) error {
	switch {
	case len(s.keys) == 0:
		return errUnproved
	case id == "" || utf8.RuneCountInString(id) > maxSubscriptionID:
		return nostr.Invalid.Errorf("a subscription's id has 1 to %d characters", maxSubscriptionID)
	case s.subscriber.count() >= s.Limits.Max(protocol.HiveSubscriptions):
		return s.Limits.Refuse(nostr.Restricted, protocol.HiveSubscriptions)
	}
	filters, err := parseFilters(texts, s.Limits)
	if err != nil {
		return err
	}
	// Events do not wait behind replies, so they could overtake the CLOSED of an earlier query with this id.
	if s.told != nil {
		select {
		case <-s.told:
		case <-s.conn.Context().Done():
		}
	}
	s.tail.listen(s.subscriber) // before the view, so that the tail has whatever the view does not
	sub, err := read(s.conn.Context(), s.Relay, s.keys, func(view hivestore.View) (*subscription, error) {
		stored, err := view.Query(filters, s.Limits)
		return &subscription{id: id, filters: filters, stored: stored, cursor: view.Seq}, err
	})
	if err == nil {
		s.welcome()
		s.subscriber.add(sub, s.keys)
	}
	return err
}

// Oversized implements stream.Session.
func (s *session) Oversized() stream.Encoder {
	err := s.Limits.Refuse(protocol.TooLarge, protocol.MessageBytes)
	s.note(s.from, s.keys, "message", err)
	return message("NOTICE", reason(err))
}

// Closed implements stream.Session.
func (s *session) Closed() {
	s.tail.leave(s.subscriber)
	s.held.Release()
}
