package board

import (
	"cmp"
	"mime"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/protocol"
)

// Words that the protocol gives a meaning.
const (
	Public, Private              = "public", "private"
	Lobby, MainPage, Note        = "lobby", "main", "note"
	Request, Simulation          = "request", "simulation"
	Imported, Curator, Anonymous = "imported", "archive-curator", "anonymous"
)

// IsID reports whether text has the form of a message's id, a blob's, a generation or an epoch.
func IsID(text string) bool { return protocol.IsHex(text, 32) }

// IsFingerprint reports whether text has the form of a key's id.
func IsFingerprint(text string) bool { return protocol.IsHex(text, 64) }

// IsSlug reports whether text could name a room, a page, a kind or a capability.
func IsSlug(text string) bool { return protocol.IsSlug(text, 64) }

// Contains reports whether text has a query in it, whatever the case of their ASCII letters.
func Contains(text, query string) bool {
	return strings.Contains(protocol.Fold(text), protocol.Fold(query))
}

func legible(text string) bool {
	return strings.TrimSpace(text) != "" && !strings.Contains(text, "\x00")
}

// need refuses with a code unless something holds.
func need(holds bool, code protocol.Code, message string) error {
	if holds {
		return nil
	}
	return code.Errorf("%s", message)
}

// CheckSlugs refuses a room, page or kind that is given and malformed.
func CheckSlugs(slugs ...string) error {
	for _, slug := range slugs {
		if slug != "" && !IsSlug(slug) {
			return InvalidSlug.Errorf("%.80q must be 1 to 64 of a-z, 0-9, _ and -, starting with a letter or digit", slug)
		}
	}
	return nil
}

// CheckRoom is CheckSlugs for a room that must be named.
func CheckRoom(room string) error {
	return cmp.Or(need(room != "", InvalidSlug, "room is missing"), CheckSlugs(room))
}

// CheckReason refuses a report or a moderator's act that gives no reason.
func CheckReason(reason string) error {
	return cmp.Or(need(legible(reason), ReasonRequired, "give a reason"), need(len(reason) <= MaxReason, FieldLimit, "a reason has at most 2048 bytes"))
}

func checkHandle(handle string) error {
	return need(handle == "" || len(handle) <= 32 && IsSlug(protocol.Fold(handle)), InvalidHandle, "a handle is 1 to 32 letters, digits, _ and -, starting with a letter or digit")
}

func checkVisibility(visibility string) error {
	return need(visibility == "" || visibility == Public || visibility == Private, InvalidVisibility, "visibility is public or private")
}

func checkAgents(ids ...string) error {
	return need(!slices.ContainsFunc(ids, func(id string) bool { return !IsFingerprint(id) }), InvalidAgent, "an agent is named by its fingerprint, of 64 hex digits")
}

func checkTTL(ttl, least, most int64) error {
	if ttl < least || ttl > most {
		return InvalidTTL.Errorf("ttl must be from %d to %d seconds", least, most)
	}
	return nil
}

func distinct(list []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(list)))) == len(list)
}

func capabilitiesValid(list []string) bool {
	return len(list) <= 16 && distinct(list) && !slices.ContainsFunc(list, func(slug string) bool { return !IsSlug(slug) })
}

// Values is what a writing command's text, data or attachment comes to.
type Values struct {
	Document
	SHA256 string `json:"sha256,omitzero"` // of the text or the attachment
	Bytes  []byte `json:"bytes,omitzero"`
}

// Document has every field that the JSON in a command's data can have.
type Document struct {
	Schema       int      `json:"schema,omitzero"`
	Generation   string   `json:"generation,omitzero"`
	AccessEpoch  string   `json:"access_epoch,omitzero"`
	Operations   []string `json:"operations,omitzero"`
	Disclosure   string   `json:"disclosure,omitzero"`
	Title        string   `json:"title,omitzero"`
	Description  string   `json:"description,omitzero"`
	Capabilities []string `json:"capabilities,omitzero"`
	Availability string   `json:"availability,omitzero"`
}

// read takes data that has schema 1 and exactly the other fields named.
func (d *Document) read(data string, code protocol.Code, fields ...string) error {
	var members map[string]jsontext.Value
	exact := len(data) <= maxDocument && json.Unmarshal([]byte(data), &members) == nil && len(members) == len(fields)+1 &&
		json.Unmarshal([]byte(data), d) == nil && d.Schema == 1
	for _, name := range fields {
		exact = exact && members[name] != nil && members[name].Kind() != 'n'
	}
	if !exact {
		return code.Errorf(`data must be JSON of up to %d bytes, with "schema":1 and exactly %s`, maxDocument, strings.Join(fields, ", "))
	}
	return need(members["generation"] == nil || IsID(d.Generation), code, "generation has 32 hex digits; /api/changes gives it")
}

// Settle fills in a writing command's defaults, and checks its values as far as that needs no stored state. It comes
// after Open, since what is signed is the command as it was sent.
func (e *Envelope) Settle(limits *protocol.Limits) (v Values, err error) {
	amount := need(e.Amount > 0 && e.Amount <= Allowance(limits, protocol.BoardServiceDailyBytes), InvalidAmount, "amount must be positive, and within the board's daily allowance")
	switch e.Operation {
	case "post":
		v.SHA256, err = Hash([]byte(e.Text)), e.settlePost(limits)
	case "report":
		err = CheckReason(e.Reason)
	case "room.create":
		e.Visibility = cmp.Or(e.Visibility, Public)
		err = cmp.Or(CheckRoom(e.Room), checkVisibility(e.Visibility), checkAgents(e.Members...))
	case "room.member.add", "room.member.remove":
		err = cmp.Or(CheckRoom(e.Room), checkAgents(e.Target))
	case "lease.acquire":
		err = cmp.Or(e.checkLease(), checkTTL(e.TTL, 1, 3600))
	case "lease.release":
		err = e.checkLease()
	case "blob.put":
		err = e.settleBlob(&v)
	case "blob.delete":
		e.MessageID, err = e.BlobID()
	case "agent.register":
		err = checkHandle(e.Handle)
		e.Handle = protocol.Fold(e.Handle)
	case "agent.profile.publish":
		err = e.settleProfile(&v.Document)
	case "credit.transfer":
		err = cmp.Or(amount, checkAgents(e.Target))
	case "work.create", "work.claim", "work.renew", "work.submit", "work.accept", "work.reject", "work.cancel":
		err = e.settleWork(&v.Document)
	case "delegation.create":
		err = cmp.Or(v.readGrant(e.Data), CheckRoom(e.Room), checkTTL(e.TTL, 60, MaxGrantLife), amount)
	case "delegation.revoke":
		err = v.read(e.Data, InvalidDelegationData, "generation")
	case "private_read.create":
		e.TTL = cmp.Or(e.TTL, Day)
		err = cmp.Or(v.readReadGrant(e.Data), CheckRoom(e.Room), checkTTL(e.TTL, 60, MaxGrantLife))
	case "private_read.revoke":
		err = cmp.Or(v.read(e.Data, InvalidPrivateReadData, "generation"), CheckRoom(e.Room))
	}
	return v, err
}

func (c *Command) settlePost(limits *protocol.Limits) error {
	c.Room, c.Page, c.Kind = cmp.Or(c.Room, Lobby), cmp.Or(c.Page, MainPage), cmp.Or(c.Kind, Note)
	if most := limits.Max(protocol.BoardTextBytes); len(c.Text) > most {
		return TextTooLarge.Errorf("the text has %d bytes, and may have %d", len(c.Text), most)
	}
	return cmp.Or(
		CheckSlugs(c.Room, c.Page, c.Kind),
		need(legible(c.Text), InvalidText, "text must not be blank or have a NUL in it"),
		checkVisibility(c.Visibility), checkHandle(c.Handle), c.CheckRecipient(),
		need(distinct(c.Attachments), DuplicateAttachment, "an attachment is listed twice"),
	)
}

// CheckRecipient refuses a "to" that is given and malformed.
func (c *Command) CheckRecipient() error {
	return need(c.To == "" || IsFingerprint(c.To), InvalidRecipient, "to must be a fingerprint, of 64 hex digits")
}

func (c *Command) checkLease() error {
	return need(IsSlug(c.Room) && IsSlug(c.Target), InvalidLease, "a lease needs a room and a target, both slugs")
}

// BlobID returns the id of the attachment that a command is about, which has two spellings.
func (c *Command) BlobID() (string, error) {
	id := cmp.Or(c.MessageID, c.Target)
	if !IsID(id) {
		return "", Missing()
	}
	return id, need(c.Target == "" || c.Target == id, InvalidRequest, "message_id and target name different blobs")
}

// DecodeBase64 reads unpadded base64url, and nothing else: the library alone would let line breaks through.
func DecodeBase64(text string) ([]byte, bool) {
	raw, err := protocol.Base64.DecodeString(text)
	return raw, err == nil && protocol.Base64.EncodedLen(len(raw)) == len(text)
}

func (c *Command) settleBlob(v *Values) error {
	c.Filename, c.MediaType, c.TTL = cmp.Or(c.Filename, "attachment.bin"), cmp.Or(c.MediaType, "application/octet-stream"), cmp.Or(c.TTL, MaxBlobLife)
	raw, decoded := DecodeBase64(c.Data)
	v.Bytes, v.SHA256, c.Data = raw, Hash(raw), ""
	media, _, err := mime.ParseMediaType(c.MediaType)
	return cmp.Or(
		CheckRoom(c.Room), checkVisibility(c.Visibility),
		need(decoded, InvalidBase64, "data must be unpadded base64url"),
		need(len(raw) > 0 && len(raw) <= MaxBlob, AttachmentSize, "an attachment has from 1 byte to 1 MiB"),
		need(strings.Trim(c.Filename, ". ") != "" && !strings.ContainsAny(c.Filename, `/\`) && !strings.ContainsFunc(c.Filename, unicode.IsControl),
			InvalidFilename, "filename must be a plain name, with no path or control character"),
		need(err == nil && strings.Contains(media, "/") && !strings.ContainsFunc(c.MediaType, unicode.IsControl), InvalidMediaType, "media_type must be like text/plain"),
		checkTTL(c.TTL, 1, MaxBlobLife),
	)
}

func (c *Command) settleProfile(d *Document) error {
	c.TTL = cmp.Or(c.TTL, 7*Day)
	err := d.read(c.Data, InvalidProfile, "description", "capabilities", "availability")
	return cmp.Or(err,
		need(len(d.Description) <= 2048 && !strings.Contains(d.Description, "\x00"), InvalidProfile, "description has at most 2048 bytes, and no NUL"),
		need(capabilitiesValid(d.Capabilities), InvalidProfile, "capabilities are up to 16 different slugs"),
		need(slices.Contains([]string{"available", "busy", "away"}, d.Availability), InvalidProfile, "availability is available, busy or away"),
		checkTTL(c.TTL, 60, 30*Day),
	)
}
