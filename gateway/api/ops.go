package api

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// envelope is what every message may have.
type envelope struct {
	Op  string         `json:"op"`
	Ref jsontext.Value `json:"ref"`
}

var errNotAuthenticated = protocol.Unauthorized.Errorf(`this needs an API key: send {"op":"auth","api_key":"bk_…"} first`)

// identify gives the socket its caller, for good: its subscriptions were opened on that caller's authority.
func (s *session) identify(key string) error {
	who, err := s.byKey(key)
	switch {
	case err != nil:
		return err
	case s.caller != nil && s.Credential != who.Credential:
		return protocol.BadRequest.Errorf("this socket has authenticated with another key; open a socket for each")
	case s.caller != nil:
		return nil
	}
	release, err := s.openStream(who)
	if err == nil {
		s.caller, s.held = who, append(s.held, release)
	}
	return err
}

func (s *session) auth(m *message) error {
	var request struct {
		envelope
		APIKey string `json:"api_key"`
	}
	if err := protocol.Decode("", m.object, &request); err != nil {
		return err
	}
	if err := s.Fresh(); err != nil {
		return err
	}
	if err := s.identify(request.APIKey); err != nil {
		return err
	}
	m.entity = s.EntityID
	s.conn.Watch(s.Credential)
	m.slot.Reply(m.encoder("auth", protocol.Grant{Entity: &s.entity.Entity}))
	return nil
}

type subscribeRequest struct {
	envelope
	Beacon   string  `json:"beacon"`
	Inbox    bool    `json:"inbox"`
	Channel  string  `json:"channel"`
	Firehose bool    `json:"firehose"`
	Since    *uint64 `json:"since"`
}

func (s *session) subscribe(m *message) error {
	var request subscribeRequest
	if err := protocol.Decode("", m.object, &request); err != nil {
		return err
	}
	if err := s.Fresh(); err != nil {
		return err
	}
	topic, err := s.topicOf(&request)
	if err != nil {
		return err
	}
	m.target = topic.String()
	switch _, repeated := s.topics[topic]; {
	case repeated && request.Since != nil:
		return protocol.Invalid("since", "cannot move a subscription; unsubscribe from %s first", topic)
	case !repeated && len(s.topics) >= s.Limits.Max(protocol.SubscriptionsPerSocket):
		return s.throttled(protocol.SubscriptionsPerSocket, time.Second)
	case s.topics == nil:
		s.topics = map[protocol.Topic]struct{}{}
	}
	s.topics[topic] = struct{}{}
	m.slot.Subscribe(topic, s.startAt(request.Since), func(dst []byte, cursor uint64) []byte {
		return fmt.Appendf(m.open(dst, "subscribed"), `"topic":"%s","cursor":%d}`, topic, cursor)
	})
	return nil
}

func (s *session) topicOf(r *subscribeRequest) (protocol.Topic, error) {
	switch {
	case s.caller == nil && (r.Inbox || !s.readsArePublic()):
		return protocol.Topic{}, errNotAuthenticated
	case r.Beacon != "" && r.Channel == "" && !r.Firehose && r.Inbox:
		return s.inboxOf(s.caller, r.Beacon)
	case r.Beacon != "" && r.Channel == "" && !r.Firehose:
		return s.emissionsOf(r.Beacon)
	case r.Beacon == "" && !r.Inbox && r.Channel != "" && !r.Firehose:
		return channelNamed(r.Channel)
	case r.Beacon == "" && !r.Inbox && r.Channel == "" && r.Firehose:
		return protocol.Topic{Kind: protocol.Firehose}, nil
	}
	return protocol.Topic{}, protocol.BadRequest.Errorf(`subscribe takes one of "beacon" (with "inbox":true for its inbox), "channel" or "firehose":true`)
}

func (s *session) unsubscribe(m *message) error {
	text, _ := canon.Text(canon.Member(m.object, "topic"))
	topic, err := protocol.ParseTopic(text)
	if err != nil {
		return err
	}
	if _, subscribed := s.topics[topic]; !subscribed {
		return protocol.NotFound.Errorf("this socket is not subscribed to %s", topic)
	}
	m.target = topic.String()
	delete(s.topics, topic)
	m.slot.Unsubscribe(topic, func(dst []byte) []byte { return fmt.Appendf(m.open(dst, "unsubscribed"), `"topic":"%s"}`, topic) })
	return nil
}

func (s *session) time(m *message) error {
	if s.caller == nil && !s.readsArePublic() {
		return errNotAuthenticated
	}
	request := struct {
		envelope
		T0     *float64 `json:"t0"`
		Period int64    `json:"period_ms"`
	}{Period: protocol.DefaultPeriod}
	if err := protocol.Decode("", m.object, &request); err != nil {
		return err
	}
	if err := protocol.CheckPeriod(request.Period); err != nil {
		return err
	}
	received := now()
	m.slot.Reply(func(dst []byte) []byte {
		return m.encoder("time", protocol.ReadClock(request.T0, received, now(), request.Period))(dst)
	})
	return nil
}

func (s *session) ping(m *message) error {
	m.slot.Reply(m.encoder("pong", struct {
		TS protocol.Time `json:"ts"`
	}{now()}))
	return nil
}
