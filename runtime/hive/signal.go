package hive

import (
	"fmt"

	"beacon/runtime/canon"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// Signal makes a pulse of a channel's message; m is nil for plain text. To stay within maxBytes it leaves out the
// parsed content, and then the content.
func Signal(e *nostr.Event, m *Message, maxBytes int) protocol.Signal {
	const rest = 200 // bytes, for the members that are always there
	s := protocol.Signal{Kind: "hive-message", Payload: make([]byte, 0, 3*len(e.Content)+rest)}
	if s.Payload = canon.AppendString(append(s.Payload, `{"content":`...), e.Content); len(s.Payload)+rest > maxBytes {
		s.Payload = []byte(`{"content":null`)
	}
	s.Payload = fmt.Appendf(s.Payload, `,"created_at":%d`, e.CreatedAt)
	if m != nil && slugForm.MatchString(m.Type) {
		s.Kind = m.Type
	}
	if m != nil && len(s.Payload)+len(m.Payload)+rest <= maxBytes {
		s.Payload = append(append(s.Payload, `,"data":`...), m.Payload...)
	}
	s.Payload = fmt.Appendf(s.Payload, `,"id":"%s","pubkey":"%s"}`, e.ID, e.Pubkey)
	return s
}
