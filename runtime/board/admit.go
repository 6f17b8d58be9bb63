package board

import (
	"cmp"
	"crypto/sha256"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// The protocol's fixed bounds.
const (
	MaxTarget      = 8 << 10 // bytes in a URL's path and query
	MaxBlob        = 1 << 20
	MaxBlobLife    = 30 * Day
	MaxAttachments = 8
	MaxMembers     = 100 // beside the owner
	MaxQuery       = 256
	MaxReason      = 2048
	maxDocument    = 8 << 10 // bytes of JSON in data
	freshness      = 300     // seconds
	Day            = 86400
)

// Envelope is a command whose signatures have been checked.
type Envelope struct {
	Command
	Signer    string            `json:"signer,omitzero"`    // a fingerprint; "" if nobody signed
	Canonical string            `json:"canonical,omitzero"` // what was signed, or would have been
	Digest    [sha256.Size]byte `json:"digest"`             // of that
}

// Open fills in an envelope that has only its command, and makes the checks that need no stored state, in the
// protocol's order.
func (e *Envelope) Open(service string, crowd *signing.Crowd, limits *protocol.Limits) error {
	c := &e.Command
	if err := c.checkSizes(); err != nil {
		return err
	}
	canonical := c.CanonicalBytes(service)
	e.Canonical, e.Digest = string(canonical), sha256.Sum256(canonical)
	if err := e.verify(crowd, canonical); err != nil {
		return err
	}
	if err := c.checkFields(); err != nil {
		return err
	}
	most := 2*int64(limits.Max(protocol.BoardTextBytes)) + maxDocument
	if c.Operation == "blob.put" {
		most = int64(protocol.Base64.EncodedLen(MaxBlob)) + maxDocument
	}
	switch {
	case int64(len(e.Canonical)) > most:
		return EnvelopeTooLarge.Errorf("the canonical command has %d bytes, and may have %d", len(e.Canonical), most)
	case e.Signer == "" && c.is(signed):
		return SignatureRequired.Errorf("%s must be signed", c.Operation)
	}
	return e.verifyProof()
}

func (c *Command) checkSizes() error {
	data := len(c.Data)
	if c.Operation == "blob.put" {
		data = 0
	}
	for _, field := range [...]struct {
		name       string
		size, most int
	}{
		{"request_id", len(c.RequestID), 128}, {"query", len(c.Query), MaxQuery}, {"reason", len(c.Reason), MaxReason},
		{"target", len(c.Target), 256}, {"filename", len(c.Filename), 128}, {"media_type", len(c.MediaType), 256},
		{"data", data, 64 << 10}, {"members", len(c.Members), MaxMembers}, {"attachments", len(c.Attachments), MaxAttachments},
	} {
		if field.size > field.most {
			return FieldLimit.Errorf("%s has a length of %d, and the limit is %d", field.name, field.size, field.most)
		}
	}
	return nil
}

const signatureLength = 86

func (e *Envelope) verify(crowd *signing.Crowd, canonical []byte) error {
	switch {
	case e.PrivateRead.Given() && e.Delegation.Given():
		return InvalidPrivateReadContext.Errorf("a command cannot have both delegation and private_read")
	case e.PublicKey == "" && e.Delegation.Given():
		return InvalidDelegationContext.Errorf("a delegated command must be signed by its worker key")
	case e.PublicKey == "" && (e.Signature+e.Nonce+e.Proof != "" || e.Timestamp != 0):
		return SignatureRequired.Errorf("signature, proof, timestamp and nonce need public_key")
	case e.PublicKey == "":
		return nil
	}
	e.Signer = Fingerprint(e.PublicKey)
	valid, err := crowd.Verify(e.PublicKey, canonical, e.Signature)
	switch {
	case e.Signer == "" || err != nil:
		return InvalidKey.Errorf("public_key must be an Ed25519 key in unpadded base64url")
	case !valid || len(e.Signature) != signatureLength:
		return InvalidSignature.Errorf("the signature does not sign the canonical command for the service_id in /capabilities")
	case e.Nonce == "" || len(e.Nonce) > 128:
		return NonceRequired.Errorf("a signed command needs a nonce of 1 to 128 bytes")
	}
	return nil
}

var proofRefusals = map[string]protocol.Code{
	"agent.rotate": InvalidRotationProof, "delegation.create": InvalidDelegationProof, "private_read.create": InvalidPrivateReadProof,
}

// verifyProof comes before any stored retry, since a proof is no part of what makes two commands the same.
func (e *Envelope) verifyProof() error {
	refusal, needed := proofRefusals[e.Operation]
	if !needed {
		return nil
	}
	key, err := signing.ParsePublicKey("target", e.Target)
	if err != nil || Fingerprint(e.Target) == "" {
		return InvalidTargetKey.Errorf("target must be an Ed25519 key in unpadded base64url")
	}
	if len(e.Proof) != signatureLength || !key.Verify(e.Canonical, e.Proof) {
		return refusal.Errorf("proof must be the target key's signature of the same canonical command")
	}
	return nil
}

// Caller is who a command is from, as far as the stored records say.
type Caller struct {
	Key     Key     // zero if nobody signed
	Account Account // whose allowance and memberships apply
	Grant   Grant   // zero unless a worker key signed
}

// AccountID names the account that a key acts for. A key that has never been seen is its own.
func (e *Envelope) AccountID(key Key) string { return cmp.Or(key.Account, e.Signer) }

// CheckContext refuses a key that signs as what it is not.
func (e *Envelope) CheckContext(caller *Caller) error {
	switch role := caller.Key.Role; {
	case role == Reader != e.PrivateRead.Given():
		return Missing()
	case !e.Delegation.Given() && role == Worker:
		return DelegationRequired.Errorf("a worker key must sign with its delegation context")
	case !e.Delegation.Given():
		return nil
	case e.Delegation.GrantID != e.Signer || role == Worker && e.Delegation.Generation != caller.Grant.Generation:
		return DelegationContextMismatch.Errorf("the delegation context is not that of the key that signed")
	case role != Worker:
		return DelegationNotFound.Errorf("this key has no grant")
	}
	return nil
}

// CheckAuthority refuses a new command that is stale, from a key that was replaced, or outside its grant.
func (e *Envelope) CheckAuthority(caller *Caller, at Moment) error {
	switch {
	case e.Signer == "":
		return nil
	case e.Timestamp < at.Now-freshness || e.Timestamp > at.Now+freshness:
		return StaleSignature.Errorf("timestamp must be within %d seconds of the board's clock, which says %d", freshness, at.Now)
	case caller.Key.Successor != "":
		return KeyRotated.Errorf("this key has been replaced; sign with its successor")
	case caller.Key.Role == Worker:
		return caller.Grant.permits(e, caller.Grant.State(at, caller.Account.Current))
	}
	return nil
}

// Moment is when and where a command is decided.
type Moment struct {
	Now                 int64 // Unix seconds
	Service, Generation string
}

// Midnight is when the day's allowance ends.
func (m Moment) Midnight() int64 { return (m.Now/Day + 1) * Day }
