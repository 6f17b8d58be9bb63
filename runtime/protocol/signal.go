package protocol

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
)

// Signal is the part of a pulse that schemas see and steps change. Its slices are canonical JSON, and are shared
// between copies: replace them, never write into them.
type Signal struct {
	Kind        string
	Phase       []byte // nil if absent
	Payload     []byte
	Tags        []string
	Annotations []byte // nil if there are none
	Transformed bool   // a step changed Kind, Phase or Payload
}

// AppendEnvelope appends what a signal schema is checked against.
func (s *Signal) AppendEnvelope(dst []byte) []byte {
	dst = canon.AppendString(append(dst, `{"kind":`...), s.Kind)
	dst = append(append(dst, `,"payload":`...), s.Payload...)
	if s.Phase != nil {
		dst = append(append(dst, `,"phase":`...), s.Phase...)
	}
	return append(canon.AppendStrings(append(dst, `,"tags":`...), s.Tags), '}')
}

// Header is the part of a pulse that every copy shares.
type Header struct {
	Seq          uint64
	TS           Time
	From         string // a beacon's id
	FromHandle   string
	To           Address
	Private      bool
	SigVerified  bool
	Removed      bool // the operator took its content out
	Hops         int
	Root, Parent uint64 // seqs, on a relay; Parent is 0 if the original was dropped
}

// AppendHead appends a Pulse's JSON up to the colon after "payload". The payload and a closing brace complete it,
// so copies and relays can share the payload's bytes.
func (h *Header) AppendHead(dst []byte, s *Signal) []byte {
	dst = AppendPulseID(append(dst, `{"id":"`...), h.Seq)
	dst = strconv.AppendUint(append(dst, `","seq":`...), h.Seq, 10)
	dst = h.TS.AppendTo(append(dst, `,"ts":"`...))
	dst = append(append(dst, `","from":"`...), h.From...)
	dst = append(append(dst, `","from_handle":"`...), h.FromHandle...)
	dst = h.To.AppendTo(append(dst, `","to":"`...))
	dst = canon.AppendString(append(dst, `","kind":`...), s.Kind)
	dst = appendOrNull(append(dst, `,"phase":`...), s.Phase)
	dst = canon.AppendStrings(append(dst, `,"tags":`...), s.Tags)
	dst = strconv.AppendBool(append(dst, `,"private":`...), h.Private)
	dst = strconv.AppendBool(append(dst, `,"sig_verified":`...), h.SigVerified)
	dst = strconv.AppendInt(append(dst, `,"hops":`...), int64(h.Hops), 10)
	if h.Root != 0 {
		dst = append(AppendPulseID(append(dst, `,"root_id":"`...), h.Root), '"')
	}
	if h.Parent != 0 {
		dst = append(AppendPulseID(append(dst, `,"parent_id":"`...), h.Parent), '"')
	}
	if s.Annotations != nil {
		dst = append(append(dst, `,"annotations":`...), s.Annotations...)
	}
	if s.Transformed {
		dst = append(dst, `,"transformed":true`...)
	}
	if h.Removed {
		dst = append(dst, `,"removed":true`...)
	}
	return append(dst, `,"payload":`...)
}

func appendOrNull(dst, value []byte) []byte {
	if value == nil {
		return append(dst, "null"...)
	}
	return append(dst, value...)
}

// Pulse is a pulse as a reader decodes it.
type Pulse struct {
	ID          string         `json:"id"`
	Seq         uint64         `json:"seq"`
	TS          Time           `json:"ts"`
	From        string         `json:"from"`
	FromHandle  string         `json:"from_handle"`
	To          string         `json:"to"`
	Kind        string         `json:"kind"`
	Phase       *float64       `json:"phase"`
	Tags        []string       `json:"tags"`
	Private     bool           `json:"private"`
	SigVerified bool           `json:"sig_verified"`
	Hops        int            `json:"hops"`
	RootID      string         `json:"root_id,omitempty"`
	ParentID    string         `json:"parent_id,omitempty"`
	Annotations jsontext.Value `json:"annotations,omitzero"`
	Transformed bool           `json:"transformed,omitzero"`
	Removed     bool           `json:"removed,omitzero"`
	Payload     jsontext.Value `json:"payload"`
}
