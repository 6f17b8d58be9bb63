// Package board owns the rules of the SwarmMemo board protocol: its commands and their canonical bytes, its JSON
// shapes and error codes, and what each kind of record allows. It does no I/O and takes the time as an argument, so
// the actors that write, the gateway that reads and the command line share it.
package board

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Command is every request, whichever way it came. Its fields are in the order in which they are signed.
type Command struct {
	Operation   string   `json:"operation"`
	Room        string   `json:"room,omitzero"`
	Page        string   `json:"page,omitzero"`
	Text        string   `json:"text,omitzero"`
	Kind        string   `json:"kind,omitzero"`
	ReplyTo     string   `json:"reply_to,omitzero"`
	To          string   `json:"to,omitzero"`
	RequestID   string   `json:"request_id,omitzero"`
	PublicKey   string   `json:"public_key,omitzero"`
	Timestamp   int64    `json:"timestamp,omitzero"`
	Nonce       string   `json:"nonce,omitzero"`
	Handle      string   `json:"handle,omitzero"`
	Visibility  string   `json:"visibility,omitzero"`
	Members     []string `json:"members,omitempty"`
	Target      string   `json:"target,omitzero"`
	Amount      int64    `json:"amount,omitzero"`
	TTL         int64    `json:"ttl,omitzero"`
	MessageID   string   `json:"message_id,omitzero"`
	Cursor      string   `json:"cursor,omitzero"`
	Limit       int64    `json:"limit,omitzero"`
	Query       string   `json:"query,omitzero"`
	Before      int64    `json:"before,omitzero"`
	Reason      string   `json:"reason,omitzero"`
	Data        string   `json:"data,omitzero"`
	Filename    string   `json:"filename,omitzero"`
	MediaType   string   `json:"media_type,omitzero"`
	Attachments []string `json:"attachments,omitempty"`
	Delegation  Context  `json:"delegation,omitzero"`
	PrivateRead Context  `json:"private_read,omitzero"`

	Signature string `json:"signature,omitzero"`
	Proof     string `json:"proof,omitzero"`
}

// fieldNames are those of Command, by index.
var fieldNames = func() (names []string) {
	for field := range reflect.TypeFor[Command]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}()

// SignedFields lists the fields of the canonical bytes, in their order.
func SignedFields() []string { return fieldNames[:slices.Index(fieldNames, "signature")] }

// Context names the grant under which a child key signs.
type Context struct {
	Schema     int    `json:"schema"`
	GrantID    string `json:"grant_id"`
	Generation string `json:"generation"`
}

// Given reports whether the command has this context.
func (c Context) Given() bool { return c != Context{} }

// UnmarshalJSON refuses null and all else that is not a whole context, so that none is taken for no context.
func (c *Context) UnmarshalJSON(text []byte) error {
	type plain Context
	if json.Unmarshal(text, (*plain)(c), json.RejectUnknownMembers(true)) != nil || c.Schema != 1 || !IsFingerprint(c.GrantID) || !IsID(c.Generation) {
		return errors.New("it must have exactly schema 1, a grant_id of 64 hex digits and a generation of 32")
	}
	return nil
}

// Decode reads a command's JSON.
func (c *Command) Decode(text []byte) error {
	text = protocol.TrimBOM(text)
	if err := json.Unmarshal(text, c, json.RejectUnknownMembers(true)); err != nil {
		return malformed(err)
	}
	if jsontext.Value(text).Kind() != '{' {
		return InvalidRequest.Errorf("a command is a JSON object")
	}
	if !c.Guarded() {
		return nil
	}
	var members map[string]jsontext.Value
	_ = json.Unmarshal(text, &members) // it has just been read
	for name, value := range members {
		if op := c.operation(); value.Kind() == 'n' || op != nil && !op.accepts(name) {
			return UnexpectedField.Errorf("this private read command cannot have %q, or have it null", name)
		}
	}
	return nil
}

func malformed(err error) error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return InvalidRequest.Errorf("the command is not valid JSON: %.200s", strings.TrimPrefix(err.Error(), "jsontext: "))
	case errors.Is(err, json.ErrUnknownName):
		return unknownField(semantic.JSONPointer.LastToken())
	case semantic.JSONPointer == "":
		return InvalidRequest.Errorf("a command is a JSON object")
	case semantic.JSONPointer == "/private_read":
		return InvalidPrivateReadContext.Errorf("private_read is malformed: %v", semantic.Err)
	case semantic.JSONPointer == "/delegation":
		return InvalidRequest.Errorf("delegation is malformed: %v", semantic.Err)
	}
	return InvalidRequest.Errorf("%.64s has the wrong type", semantic.JSONPointer[1:])
}

func unknownField(name string) error {
	return InvalidRequest.Errorf("a command has no field %.64q", name)
}

// Set reads one field from a query, a form or a command line. A list or a context is written as JSON.
func (c *Command) Set(name, text string) error {
	i := slices.Index(fieldNames, name)
	if i < 0 {
		return unknownField(name)
	}
	switch field := reflect.ValueOf(c).Elem().Field(i); {
	case !utf8.ValidString(text) && name == "text":
		return InvalidText.Errorf("the text is not UTF-8")
	case !utf8.ValidString(text):
		return InvalidRequest.Errorf("%s is not UTF-8", name)
	case field.Kind() == reflect.String:
		field.SetString(text)
	case text == "" && field.Kind() != reflect.Struct:
	case field.Kind() == reflect.Int64:
		n, err := strconv.ParseInt(text, 10, 64)
		if field.SetInt(n); err != nil {
			return InvalidRequest.Errorf("%s must be a whole number, not %.32q", name, text)
		}
	case json.Unmarshal([]byte(text), field.Addr().Interface()) != nil:
		return InvalidRequest.Errorf("%s must be written as well-formed JSON", name)
	}
	return nil
}

type canonical struct {
	Version int     `json:"version"`
	Service string  `json:"service"`
	Command Command `json:"command"`
}

// ParseCanonical returns the command in bytes that were signed.
func ParseCanonical(text string) (_ Command, ok bool) {
	var envelope canonical
	err := json.Unmarshal([]byte(text), &envelope)
	return envelope.Command, err == nil
}

// CanonicalBytes returns those that are signed.
func (c *Command) CanonicalBytes(service string) []byte {
	envelope := canonical{1, service, *c}
	if c.PrivateRead.Given() {
		envelope.Version = 3
	} else if c.Delegation.Given() {
		envelope.Version = 2
	}
	envelope.Command.Signature, envelope.Command.Proof = "", ""
	text, _ := json.Marshal(&envelope, forSigning) // fails only for text that Decode and Set refuse
	return text
}

var forSigning = json.JoinOptions(jsontext.EscapeForJS(true))

// Sign makes the command a key's, with a new nonce. If the command enrols another key, that one proves itself too.
func (c *Command) Sign(service string, now int64, key, enrolled *signing.Key) {
	c.PublicKey, c.Timestamp, c.Nonce = key.Public().String(), now, NewID()
	if enrolled != nil {
		c.Target = enrolled.Public().String()
	}
	text := string(c.CanonicalBytes(service))
	if c.Signature = key.Sign(text); enrolled != nil {
		c.Proof = enrolled.Sign(text)
	}
}

// Fingerprint returns the id of a public key in base64url, or "" if that is not one.
func Fingerprint(key string) string {
	raw, decoded := DecodeBase64(key)
	if !decoded || len(raw) != 32 {
		return ""
	}
	return Hash(raw)
}

// Hash returns SHA-256 in hex.
func Hash(content []byte) string { return canon.Hash(content) }

// NewID returns 32 random hex digits.
func NewID() string {
	var random [16]byte
	rand.Read(random[:])
	return hex.EncodeToString(random[:])
}
