package hive

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// Skew is how far from the relay's clock an event may be dated.
const Skew = 15 * time.Minute

// Admit makes the checks that need no state. It returns the event's message, or nil if it carries none.
func Admit(e *nostr.Event, limits *protocol.Limits, now time.Time) (*Message, error) {
	if err := e.Near(now, Skew); err != nil {
		return nil, err
	}
	if err := limits.Check(protocol.HiveTags, "tags", len(e.Tags)); err != nil {
		return nil, err
	}
	switch k := e.Kind; {
	case k == nostr.KindSocketAuth || k == nostr.KindHTTPAuth:
		return nil, nostr.Invalid.Errorf("kind %d proves a key, and is never published", k)
	case k >= KindMetadata && k <= KindMetadata+9:
		return nil, nostr.Restricted.Errorf("only the relay signs a channel's metadata")
	case k > KindRemove && k < KindJoin && k != KindCreate:
		return nil, nostr.Restricted.Errorf("this relay does not act on kind %d", k)
	case (k == KindMessage || movesMembers(k)) && e.Tags.Value("h") == "":
		return nil, nostr.Invalid.Errorf("kind %d needs an h tag with a channel's id or name, such as %s", k, Logs.Name)
	}
	return Read(e)
}

// Read returns the message in an event, if it is one that a consumer would act on, and refuses one that is unsound.
func Read(e *nostr.Event) (*Message, error) {
	content := protocol.TrimBOM([]byte(e.Content))
	if e.Kind != KindMessage || !Logs.Named(e.Tags.Value("h")) || !bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		return nil, nil
	}
	object, err := canonical(content)
	if err != nil {
		// Another parser might make sense of it, and see what has not been checked.
		return nil, nostr.Invalid.Errorf("the content begins as a JSON object, but: %.200v", err)
	}
	members := map[string][]byte{}
	for name, value := range canon.Members(object) {
		members[string(name)] = value
	}
	if by := members["by"]; !canon.IsNull(by) && string(by) != `""` && string(by) != `"`+e.Pubkey+`"` {
		return nil, nostr.Invalid.Errorf("by is not the key that signed the event")
	}
	m := &Message{Entry: Entry{ID: e.ID, By: e.Pubkey, CreatedAt: e.CreatedAt, Payload: object}}
	m.Type, _ = canon.Text(members["type"])
	if err := m.fill(members); err != nil {
		return nil, err
	}
	return m, m.check()
}

// canonical mends the half of a surrogate pair that JavaScript leaves when it cuts a string.
func canonical(content jsontext.Value) ([]byte, error) {
	object, err := canon.Append(nil, content)
	if err != nil && content.Format(jsontext.AllowInvalidUTF8(true)) == nil {
		return canon.Append(nil, content)
	}
	return object, err
}

// fill reads the fields that the message's type has, and no others: an extra field may be of any type.
func (m *Message) fill(members map[string][]byte) error {
	shape, known := shapes[m.Type], []byte(`{"type":null`)
	for _, marked := range slices.Sorted(maps.Keys(shape)) {
		name := strings.TrimRight(marked, "?~")
		switch value := members[name]; {
		case canon.IsNull(value) && name != marked:
		case canon.IsNull(value) || !shape[marked].fits(value):
			return nostr.Invalid.Errorf("in a %s, %s must be %s", m.Type, name, shape[marked].wanted)
		case !strings.HasSuffix(marked, "~"):
			known = append(append(canon.AppendString(append(known, ','), name), ':'), value...)
		}
	}
	if err := json.Unmarshal(append(known, '}'), &m.Fields); err != nil {
		return nostr.Invalid.Errorf("the %s cannot be read: %.200v", m.Type, err)
	}
	// Whatever its type, a message is addressed by this field.
	if recipient, _ := canon.Text(members["for"]); nostr.IsKey(recipient) {
		m.Fields.For = recipient
	}
	m.Fields.Type = m.Type
	return nil
}

// check applies the rules that concern more than one field.
func (m *Message) check() error {
	switch f := &m.Fields; {
	case nostr.IsKey(f.From) && f.From != m.By:
		return nostr.Invalid.Errorf("from is a key other than the one that signed the event")
	case f.Pubkey != "" && f.Pubkey != m.By:
		return nostr.Invalid.Errorf("pubkey is not the key that signed the event")
	case f.IsBee && f.OwnerPubkey == "":
		return nostr.Invalid.Errorf("a bee's %s needs an owner_pubkey", m.Type)
	case m.Type == TypeAltkey && ((f.Alt == "") == (f.Owner == "") || f.Alt+f.Owner == m.By):
		return nostr.Invalid.Errorf("a %s names another key, as either alt or owner", m.Type)
	case m.Type == TypeProtocol && !f.Tombstone && (strings.TrimSpace(f.Body) == "" || len(Keywords(f.Match)) == 0):
		return nostr.Invalid.Errorf("a %s needs keywords in match and a body, or tombstone: true", m.Type)
	case m.Type == TypeProtocol:
		return CheckBody(f.Body)
	}
	return nil
}
