package nostr

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/btcec/v2/schnorr"
)

// Key signs events.
type Key struct {
	Public  string
	private *btcec.PrivateKey
}

// NewKey returns a random key.
func NewKey() *Key {
	var secret [32]byte
	rand.Read(secret[:])
	return KeyFrom(secret[:])
}

// KeyFrom returns the key for 32 secret bytes.
func KeyFrom(secret []byte) *Key {
	private, public := btcec.PrivKeyFromBytes(secret)
	return &Key{hex.EncodeToString(schnorr.SerializePubKey(public)), private}
}

// ParseKey reads what Secret gives. Its error does not quote the text.
func ParseKey(text string) (*Key, error) {
	if IsKey(strings.ToLower(text)) {
		if key := KeyFrom(Bytes(text)); !key.private.Key.IsZero() {
			return key, nil
		}
	}
	return nil, errors.New("a secret key is 64 hex digits, not all zero")
}

// Secret spells the private key.
func (k *Key) Secret() string { return hex.EncodeToString(k.private.Serialize()) }

// Sign makes an event.
func (k *Key) Sign(createdAt int64, kind int, tags Tags, content string) *Event {
	e := &Event{Pubkey: k.Public, CreatedAt: createdAt, Kind: kind, Tags: tags, Content: content}
	hash := e.hash()
	sig, err := schnorr.Sign(k.private, hash[:], schnorr.FastSign()) // which does not verify what it has just signed
	if err != nil {
		panic(err) // only for a key of zero
	}
	e.ID, e.Sig = hex.EncodeToString(hash[:]), hex.EncodeToString(sig.Serialize())
	return e
}

// ParsePubkey reads a public key as a person gives it.
func ParsePubkey(text string) (string, error) {
	if key := strings.ToLower(strings.TrimSpace(text)); IsKey(key) {
		return key, nil
	}
	// It is not quoted, since it may be a secret key in another spelling.
	return "", Invalid.Errorf("a public key is 64 hex digits; convert an npub first")
}
