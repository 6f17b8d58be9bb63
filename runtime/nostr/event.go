// Package nostr owns the part of Nostr that a relay and its clients share: events, their ids and signatures, filters,
// and the proofs of NIP-42 and NIP-98. It does no I/O.
package nostr

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"

	"github.com/btcsuite/btcd/btcec/v2/schnorr"
	"github.com/go-json-experiment/json"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// Tags are an event's. Each has a name, and then its values.
type Tags [][]string

// Value returns the first value of the first tag with a name, or "".
func (tags Tags) Value(name string) string {
	for _, tag := range tags {
		if len(tag) > 1 && tag[0] == name {
			return tag[1]
		}
	}
	return ""
}

// Event is a signed statement.
type Event struct {
	ID        string `json:"id"`
	Pubkey    string `json:"pubkey"`
	CreatedAt int64  `json:"created_at"`
	Kind      int    `json:"kind"`
	Tags      Tags   `json:"tags"`
	Content   string `json:"content"`
	Sig       string `json:"sig"`
}

// IsKey reports whether text is spelled as a public key or an id is.
func IsKey(text string) bool { return protocol.IsHex(text, 64) }

// ParseEvent checks an event's form and its id, but not its signature. With a refusal it returns what it could read.
func ParseEvent(text []byte) (*Event, error) {
	e := new(Event)
	if err := json.Unmarshal(text, e); err != nil {
		return e, malformed("the event", err)
	}
	switch {
	case !IsKey(e.ID) || !IsKey(e.Pubkey):
		return e, Invalid.Errorf("id and pubkey must each be 64 lower-case hex digits")
	case !protocol.IsHex(e.Sig, 128):
		return e, Invalid.Errorf("sig must be 128 lower-case hex digits")
	case e.Kind < 0 || e.Kind > 65535:
		return e, Invalid.Errorf("kind must be from 0 to 65535")
	case e.Tags == nil:
		return e, Invalid.Errorf("tags must be an array")
	}
	for _, tag := range e.Tags {
		if len(tag) == 0 {
			return e, Invalid.Errorf("a tag must have at least one string")
		}
	}
	if hash := e.hash(); hex.EncodeToString(hash[:]) != e.ID {
		return e, Invalid.Errorf("id is not the hash of the event")
	}
	return e, nil
}

func malformed(what string, err error) error {
	if bad, ok := errors.AsType[*json.SemanticError](err); ok {
		return Invalid.Errorf("%s has the wrong type of value at %.64q", what, "/"+strings.TrimPrefix(string(bad.JSONPointer), "/"))
	}
	return Invalid.Errorf("%s is not JSON: %.200v", what, err)
}

// hash spells strings as JSON.stringify does, which is what clients sign.
func (e *Event) hash() [32]byte {
	text := append(append(make([]byte, 0, 1024), `[0,"`...), e.Pubkey...)
	text = strconv.AppendInt(append(text, `",`...), e.CreatedAt, 10)
	text = strconv.AppendInt(append(text, ','), int64(e.Kind), 10)
	text = e.Tags.appendJSON(append(text, ','))
	return sha256.Sum256(append(canon.AppendString(append(text, ','), e.Content), ']'))
}

func (tags Tags) appendJSON(dst []byte) []byte {
	dst = append(dst, '[')
	for i, tag := range tags {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = canon.AppendStrings(dst, tag)
	}
	return append(dst, ']')
}

// AppendJSON appends an event that was parsed or signed.
func (e *Event) AppendJSON(dst []byte) []byte {
	dst = append(append(dst, `{"id":"`...), e.ID...)
	dst = append(append(dst, `","pubkey":"`...), e.Pubkey...)
	dst = strconv.AppendInt(append(dst, `","created_at":`...), e.CreatedAt, 10)
	dst = strconv.AppendInt(append(dst, `,"kind":`...), int64(e.Kind), 10)
	dst = e.Tags.appendJSON(append(dst, `,"tags":`...))
	dst = canon.AppendString(append(dst, `,"content":`...), e.Content)
	return append(append(append(dst, `,"sig":"`...), e.Sig...), `"}`...)
}

var errSignature = Invalid.Errorf("the signature is wrong")

// Verify checks the signature of an event that was parsed.
func (e *Event) Verify() error {
	key, badKey := schnorr.ParsePubKey(Bytes(e.Pubkey))
	sig, badSig := schnorr.ParseSignature(Bytes(e.Sig))
	if badKey != nil || badSig != nil || !sig.Verify(Bytes(e.ID), key) {
		return errSignature
	}
	return nil
}

// ParseSigned is ParseEvent and Verify.
func ParseSigned(text []byte) (*Event, error) {
	e, err := ParseEvent(text)
	if err == nil {
		err = e.Verify()
	}
	return e, err
}

// Bytes decodes an id, key or signature that has been checked.
func Bytes(digits string) []byte {
	raw, _ := hex.DecodeString(digits)
	return raw
}

// Ephemeral reports whether a kind is relayed without being stored.
func Ephemeral(kind int) bool { return kind >= 20000 && kind < 30000 }

// Address names the place that only the newest of several events holds. It is "" for a kind that is not replaced.
func (e *Event) Address() string {
	switch k := e.Kind; {
	case k == 0 || k == 3 || k >= 10000 && k < 20000:
		return strconv.Itoa(k) + ":" + e.Pubkey + ":"
	case k >= 30000 && k < 40000:
		return strconv.Itoa(k) + ":" + e.Pubkey + ":" + e.Tags.Value("d")
	}
	return ""
}

// Replaces reports whether an event takes the place of another: it is newer, or as new with a lower id.
func (e *Event) Replaces(old *Event) bool {
	return e.CreatedAt > old.CreatedAt || e.CreatedAt == old.CreatedAt && e.ID < old.ID
}
