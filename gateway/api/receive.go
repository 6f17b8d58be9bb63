package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"beacon/gateway/edge"
	"beacon/gateway/stream"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

const defaultPage = 50

func (s *Server) inboxOf(who *caller, ref string) (protocol.Topic, error) {
	b, err := s.beacon(ref)
	if err != nil {
		return protocol.Topic{}, err
	}
	if !who.owns(b) && who.scope != b.Handle {
		return protocol.Topic{}, protocol.Forbidden.Errorf("this key or token does not open the inbox of beacon %s", b.Handle)
	}
	return protocol.Topic{Kind: protocol.Inbox, Name: b.Handle}, nil
}

func (s *Server) emissionsOf(ref string) (protocol.Topic, error) {
	b, err := s.beacon(ref)
	if err != nil {
		return protocol.Topic{}, err
	}
	return protocol.Topic{Kind: protocol.Emissions, Name: b.Handle}, nil
}

func channelNamed(name string) (protocol.Topic, error) {
	name, err := protocol.ParseChannel("channel", name)
	return protocol.Topic{Kind: protocol.Channel, Name: name}, err
}

func (s *Server) inbox(c *call) error {
	return s.receive(c)(s.inboxOf(c.caller, c.PathValue("ref")))
}
func (s *Server) emissions(c *call) error { return s.receive(c)(s.emissionsOf(c.PathValue("ref"))) }
func (s *Server) channel(c *call) error   { return s.receive(c)(channelNamed(c.PathValue("name"))) }
func (s *Server) firehose(c *call) error  { return s.receive(c)(protocol.Topic{}, nil) }

// receive returns the function that answers with a topic's pulses, as a page or as a stream.
func (s *Server) receive(c *call) func(protocol.Topic, error) error {
	return func(topic protocol.Topic, unknown error) error {
		streaming, err := c.Flag("stream")
		if err = cmp.Or(unknown, err); err != nil {
			return err
		}
		name, text := "since", c.Param("since")
		if resumed := c.Header.Get("Last-Event-ID"); streaming && resumed != "" {
			name, text = "Last-Event-ID", resumed
		}
		var since *uint64
		if text != "" {
			since = new(uint64)
			if *since, err = edge.ParseNumber(name, text); err != nil {
				return err
			}
		}
		if streaming {
			return s.stream(c, topic, since)
		}
		return s.page(c, topic, since)
	}
}

func (s *Server) page(c *call, topic protocol.Topic, since *uint64) error {
	limit, err := c.limit(defaultPage)
	if err != nil {
		return err
	}
	bounds := pulselog.Bounds{Items: limit, Bytes: s.Limits.Max(protocol.PageBytes)}
	return c.replyWith(http.StatusOK, func(dst []byte) ([]byte, error) {
		return store.Read(s.Store, func(view *store.View) ([]byte, error) { return appendPage(dst, view, topic, since, bounds) })
	})
}

// appendPage is the hand-written form of protocol.Page: pulses are stored already encoded.
func appendPage(dst []byte, view *store.View, topic protocol.Topic, since *uint64, bounds pulselog.Bounds) (_ []byte, err error) {
	var gaps pulselog.Gaps
	if since == nil {
		since = new(uint64)
		*since, err = pulselog.Newest(view, topic, bounds)
	} else {
		gaps, err = pulselog.LoadGaps(view)
	}
	if dst = append(dst, '{'); err != nil {
		return dst, err
	}
	missed, end := gaps.After(*since), uint64(pulselog.Open)
	if len(missed) > 1 { // a page tells of one gap, so it ends before the next
		end = missed[1].From - 1
	}
	if len(missed) > 0 {
		dst = fmt.Appendf(dst, `"gap":{"from":%d,"to":%d},`, missed[0].From, missed[0].To)
	}
	dst = append(dst, `"pulses":[`...)
	first := len(dst)
	cursor, more, err := pulselog.Read(view, topic, *since, bounds, func(d pulselog.Delivery) {
		if d.Seq > end {
			return
		}
		if len(dst) > first {
			dst = append(dst, ',')
		}
		dst = d.AppendJSON(dst)
	})
	dst = strconv.AppendUint(append(dst, `],"next_since":`...), min(cursor, end), 10)
	return append(strconv.AppendBool(append(dst, `,"has_more":`...), more || cursor > end), '}'), err
}

// startAt is where a subscription begins: at since, or else now.
func (s *Server) startAt(since *uint64) uint64 {
	if since != nil {
		return *since
	}
	return s.Store.Head().Seq
}

func (s *Server) stream(c *call, topic protocol.Topic, since *uint64) error {
	return s.serveEvents(c, func(conn *stream.Conn) {
		if slot := conn.Next(0); slot != nil {
			slot.Subscribe(topic, s.startAt(since), func(dst []byte, cursor uint64) []byte {
				return stream.AppendEvent(dst, "ready", &cursor, func(dst []byte) []byte {
					return fmt.Appendf(dst, `{"topic":"%s","cursor":%d}`, topic, cursor)
				})
			})
		}
	})
}

// serveEvents runs an SSE stream that counts against its caller, and ends with the caller's key.
func (s *Server) serveEvents(c *call, feed func(*stream.Conn)) error {
	if c.caller != nil {
		release, err := s.openStream(c.caller)
		if err != nil {
			return err
		}
		defer release()
	}
	s.audit(c, nil) // now, not when it ends
	s.Streams.ServeEvents(c.W, c.Request, func(conn *stream.Conn) {
		if c.caller != nil {
			conn.Watch(c.caller.Credential)
		}
		feed(conn)
	})
	return nil
}
