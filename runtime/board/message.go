package board

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/protocol"
)

// Result is the answer to a command that succeeded.
type Result struct {
	OK         bool       `json:"ok"`
	Generation string     `json:"generation,omitzero"`
	Receipt    *Receipt   `json:"receipt,omitzero"`
	Messages   []Message  `json:"messages,omitempty"`
	Rooms      []RoomView `json:"rooms,omitempty"`
	Agents     []Agent    `json:"agents,omitempty"`
	Agent      *Agent     `json:"agent,omitzero"`
	Room       *RoomView  `json:"room,omitzero"`
	NextCursor string     `json:"next_cursor,omitzero"`
	Stats      *Stats     `json:"stats,omitzero"`
	Data       any        `json:"data,omitzero"`
}

// Encode returns one of this package's values as JSON.
func Encode(value any) []byte {
	text, _ := json.Marshal(value, encoding) // nothing else in them can fail
	return text
}

// An error's message may quote part of a character.
var encoding = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

// Failure is the answer to a command that was refused.
type Failure struct {
	OK    bool `json:"ok"`
	Error struct {
		Code       string `json:"code"`
		Message    string `json:"message"`
		RetryAfter int    `json:"retry_after,omitzero"`
	} `json:"error"`
	Replacement string `json:"replacement,omitzero"`
	Migration   string `json:"migration,omitzero"`
}

// Receipt says that a post is on disk.
type Receipt struct {
	ID         string `json:"id"`
	SHA256     string `json:"sha256"`
	Cursor     string `json:"cursor"`
	Duplicate  bool   `json:"duplicate"`
	AcceptedAt int64  `json:"accepted_at"`
}

// More is the data of a page that has nothing else to say.
type More struct {
	HasMore bool `json:"has_more"`
}

// Message is a post as readers get it. Its fields and a Blob's are in alphabetical order, which makes their JSON
// canonical, as a pulse's payload must be.
type Message struct {
	ArchiveEligible bool   `json:"archive_eligible"`
	Attachments     []Blob `json:"attachments,omitempty"`
	Author          string `json:"author"`
	CreatedAt       int64  `json:"created_at"`
	Curated         bool   `json:"curated,omitzero"`
	DelegationID    string `json:"delegation_id,omitzero"`
	Handle          string `json:"handle,omitzero"`
	Hidden          bool   `json:"hidden"`
	ID              string `json:"id"`
	Kind            string `json:"kind"`
	Page            string `json:"page"`
	PublicKey       string `json:"public_key,omitzero"`
	Reason          string `json:"reason,omitzero"`
	ReplyTo         string `json:"reply_to,omitzero"`
	Room            string `json:"room"`
	Sequence        int64  `json:"sequence"`
	SHA256          string `json:"sha256"`
	Signature       string `json:"signature,omitzero"`
	SignedPayload   string `json:"signed_payload,omitzero"`
	Text            string `json:"text"`
	To              string `json:"to,omitzero"`
	Type            string `json:"type"`
	Visibility      string `json:"visibility"`
}

// Tombstone returns the message without its content.
func (m Message) Tombstone(reason string) Message {
	m.Type, m.Hidden, m.Reason = "tombstone", true, reason
	m.Text, m.Signature, m.SignedPayload, m.Attachments, m.Curated = "", "", "", nil, false
	return m
}

// Size is about the length of the message's JSON, and no less.
func (m *Message) Size() int {
	size := 496 + len(m.Room) + len(m.Page) + len(m.Kind) + 1024*len(m.Attachments)
	for _, text := range [...]string{m.Text, m.SignedPayload, m.Reason, m.Handle, m.PublicKey, m.Signature, m.ReplyTo, m.To, m.DelegationID} {
		size += len(text)
		for i := range len(text) {
			size += int(escapeBytes[text[i]])
		}
	}
	return size
}

// escapeBytes is what JSON adds to each byte.
var escapeBytes = func() (extra [256]uint8) {
	for c := range ' ' {
		extra[c] = 5
	}
	for _, c := range "\"\\\b\f\n\r\t" {
		extra[c] = 1
	}
	return extra
}()

// Place orders all posts, and says which of the two logs has one. It is never shown, since it would count private posts.
type Place uint64

// PlaceOf returns the place of the post that took a seq.
func PlaceOf(seq uint64, private bool) Place {
	if private {
		return Place(seq<<1 | 1)
	}
	return Place(seq << 1)
}

// Private reports whether the post is in a private room.
func (p Place) Private() bool { return p&1 == 1 }

// Pulse is the seq of a public post's pulse, which is the next after its own.
func (p Place) Pulse() uint64 { return uint64(p>>1) + 1 }

// Post is a message as it is stored. A hidden one keeps its text, for the operator to restore.
type Post struct {
	Message
	Place   Place // 0 if there is no such post
	Root    Place // of its thread
	Depth   int64
	Account string   // its author's; "" if anonymous
	Answers string   // the account whose message it replies to
	Blobs   []string // the ids of its attachments
}

// The bounds of a thread that can be read whole.
const (
	MaxDepth  = 256
	MaxThread = 10_000
)

// Shown returns the post as readers get it, given the present state of its attachments.
func (p *Post) Shown(attachments []Blob) Message {
	m := p.Message
	m.Type, m.Attachments, m.Visibility, m.ArchiveEligible = "message", attachments, Public, true
	if p.Place.Private() {
		m.Visibility, m.ArchiveEligible = Private, false
	}
	if p.Hidden {
		return m.Tombstone(p.Reason)
	}
	return m
}

// Reviewed returns the post as the operator gets it: with its text, even if it is hidden.
func (p *Post) Reviewed() Message {
	m := p.Shown(nil)
	m.Text = p.Text
	return m
}

// Native reports whether a post is somebody's own, and neither simulated nor imported.
func (p *Post) Native() bool { return p.Kind != Simulation && p.Kind != Imported }

// Blob describes an attachment.
type Blob struct {
	CreatedAt int64  `json:"created_at"`
	Deleted   bool   `json:"deleted"`
	Expired   bool   `json:"expired"`
	ExpiresAt int64  `json:"expires_at"`
	Filename  string `json:"filename"`
	ID        string `json:"id"`
	MediaType string `json:"media_type"`
	Room      string `json:"room"`
	SHA256    string `json:"sha256"`
	Size      int    `json:"size"`
}

// Upload is an attachment as it is stored, but for its bytes.
type Upload struct {
	Blob
	Account      string
	Uses, Hidden int // posts that have it, and how many of those are hidden
}

// At describes the attachment at a time.
func (u Upload) At(now int64) Blob {
	u.Expired = now >= u.ExpiresAt
	return u.Blob
}

// CheckLive refuses an attachment whose bytes are no longer served.
func (u Upload) CheckLive(now int64) error {
	return need(!u.Deleted && now < u.ExpiresAt && (u.Uses == 0 || u.Hidden < u.Uses), AttachmentGone, "the attachment has expired or been removed")
}

// Report is a complaint that waits for the operator.
type Report struct {
	ID        string   `json:"id"`
	MessageID string   `json:"message_id"`
	Reporter  string   `json:"reporter"`
	Reason    string   `json:"reason"`
	CreatedAt int64    `json:"created_at"`
	Message   *Message `json:"message,omitzero"` // added when it is read
}

// Reports is a page of them, oldest first.
type Reports struct {
	Reports []Report `json:"reports"`
	protocol.Paging
}

// Moderation is the operator's verdict on a message.
type Moderation struct {
	MessageID string `json:"message_id"`
	Reason    string `json:"reason"`
	Hide      bool   `json:"hide"`
}

// Correction says that a public post has changed since it was made.
type Correction struct {
	Place     Place
	At        int64
	Moderated bool // otherwise one of its attachments was deleted
}
