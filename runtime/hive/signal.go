package hive

import (
	"fmt"

	"beacon/runtime/canon"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// Signal makes a pulse of a channel's message; m is nil for plain text. The content is an object where it can be, so
// that a beacon's steps can look into it, and null if the payload would pass maxBytes.
func Signal(e *nostr.Event, m *Message, maxBytes int) protocol.Signal {
	const rest = 200 // bytes, for the other members
	s := protocol.Signal{Kind: "hive-message", Payload: append(make([]byte, 0, len(e.Content)+rest), `{"content":`...)}
	if m == nil {
		s.Payload = canon.AppendString(s.Payload, e.Content)
	} else if s.Payload = append(s.Payload, m.Payload...); isSlug(m.Type) {
		s.Kind = m.Type
	}
	if len(s.Payload)+rest > maxBytes {
		s.Payload = []byte(`{"content":null`)
	}
	s.Payload = fmt.Appendf(s.Payload, `,"created_at":%d,"id":"%s","pubkey":"%s"}`, e.CreatedAt, e.ID, e.Pubkey)
	return s
}
