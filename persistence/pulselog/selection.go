package pulselog

import (
	"slices"
	"strings"

	"beacon/runtime/protocol"
)

// Selection is a topic, with what is needed to tell which records are in it. It is never changed once made.
type Selection struct {
	Topic protocol.Topic
	Spans map[string][]Span // for an inbox: its spans as a plain member, by channel
}

// Pick returns a record as this topic shows it, if it does.
func (s *Selection) Pick(r *Record) (Delivery, bool) {
	switch s.Topic.Kind {
	case protocol.Firehose:
		return r.Delivery, !r.Private
	case protocol.Emissions:
		return r.Delivery, !r.Private && r.From == s.Topic.Name
	case protocol.Channel:
		return r.Delivery, r.To.Channel == s.Topic.Name
	}
	if i, own := slices.BinarySearchFunc(r.Copies, s.Topic.Name, byHandle); own {
		if c := r.Copies[i]; c.Head != nil {
			return Delivery{Seq: r.Seq, Head: c.Head, Payload: c.Payload}, true
		}
		return r.Delivery, true
	}
	for _, span := range s.Spans[r.To.Channel] {
		if span.Received(r) {
			return r.Delivery, true
		}
	}
	return Delivery{}, false
}

func byHandle(c Copy, handle string) int { return strings.Compare(c.Handle, handle) }

// Sources lists the topics under which the selection's records are listed.
func (s *Selection) Sources() []protocol.Topic {
	sources := append(make([]protocol.Topic, 0, 1+len(s.Spans)), s.Topic)
	for channel := range s.Spans {
		sources = append(sources, protocol.Topic{Kind: protocol.Channel, Name: channel})
	}
	return sources
}
