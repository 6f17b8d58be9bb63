// Package pulselog owns how pulses are stored and found again.
//
// A pulse is stored once, already encoded, in a block with its neighbours. An index lists the blocks that concern
// each topic, and one rule, Selection.Pick, says whether a record belongs to a topic: for a page, a replay and a live
// delivery alike. Nothing is written for a plain member of a channel, so fan-out costs no storage.
package pulselog

import (
	"slices"
	"strings"

	"beacon/runtime/protocol"
)

// Delivery is a pulse as one reader sees it.
type Delivery struct {
	Seq     uint64
	Head    []byte // from protocol.Header.AppendHead
	Payload []byte
}

// AppendJSON appends the pulse.
func (d Delivery) AppendJSON(dst []byte) []byte {
	return append(append(append(dst, d.Head...), d.Payload...), '}')
}

// Size is the length of the JSON.
func (d Delivery) Size() int { return len(d.Head) + len(d.Payload) + 1 }

// Record is a pulse or a relay, with enough to tell whom it reached. Once its wave has moved on, nobody changes it.
type Record struct {
	Delivery
	TS      protocol.Time
	From    string // a handle
	To      protocol.Address
	Private bool

	// The plain members of To.Channel that got it are those with an ordinal up to Upto, less From and Except.
	Upto   uint64
	Except []string // sorted
	// Copies are the inboxes that got it any other way.
	Copies []Copy // sorted by handle

	// Root and Parent are as in protocol.Header. Last is on a root, and is the seq of its last relay.
	Root, Parent, Last uint64
	OwnerSig           string
	SignedTo           string // "to" as the owner signed it, in JSON, if that is not how To is written
	Origin             string // the caller's address, for the operator only
	RemovedHash        string // H of the payload, if the operator has removed that
}

// Copy is a pulse in one inbox. Head is nil unless that beacon's steps altered it.
type Copy struct {
	Handle        string
	Head, Payload []byte
}

// Topics visits each topic that the record is listed under. A plain member's inbox is not one: it reads the channel.
func (r *Record) Topics(visit func(protocol.Topic)) {
	if !r.Private {
		visit(protocol.Topic{Kind: protocol.Firehose})
		visit(protocol.Topic{Kind: protocol.Emissions, Name: r.From})
	}
	if r.To.Channel != "" {
		visit(protocol.Topic{Kind: protocol.Channel, Name: r.To.Channel})
	}
	for i := range r.Copies {
		visit(protocol.Topic{Kind: protocol.Inbox, Name: r.Copies[i].Handle})
	}
}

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
