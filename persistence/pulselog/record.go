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

// Clone returns a record that shares no memory with r.
func (r *Record) Clone() *Record {
	c := *r
	c.Head, c.Payload, c.Except, c.Copies = slices.Clone(r.Head), slices.Clone(r.Payload), nil, nil
	for _, text := range []*string{&c.From, &c.To.Beacon, &c.To.Channel, &c.OwnerSig, &c.SignedTo, &c.Origin, &c.RemovedHash} {
		*text = strings.Clone(*text)
	}
	for _, handle := range r.Except {
		c.Except = append(c.Except, strings.Clone(handle))
	}
	for _, own := range r.Copies {
		payload := c.Payload
		if own.Head == nil {
			payload = nil
		} else if &own.Payload[0] != &r.Payload[0] {
			payload = slices.Clone(own.Payload)
		}
		c.Copies = append(c.Copies, Copy{strings.Clone(own.Handle), slices.Clone(own.Head), payload})
	}
	return &c
}
