// Package signing owns every use of cryptography: Ed25519 keys, the strings that get signed, proof of work, the
// node's attestations, API keys, and the tokens that a node seals instead of remembering.
package signing

import (
	stded25519 "crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"

	"github.com/oasisprotocol/curve25519-voi/curve"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"beacon/runtime/protocol"
)

// Alg names the one signature algorithm.
const Alg = "Ed25519"

// Key is a private key.
type Key struct{ private ed25519.PrivateKey }

// NewKey makes a random key.
func NewKey() *Key {
	var seed [ed25519.SeedSize]byte
	rand.Read(seed[:])
	return &Key{ed25519.NewKeyFromSeed(seed[:])}
}

// ParseKey reads a key in PKCS #8 PEM, the form that OpenSSL and Python's cryptography write.
func ParseKey(text []byte) (*Key, error) {
	block, _ := pem.Decode(protocol.TrimBOM(text))
	if block == nil {
		return nil, errors.New("it holds no PEM block")
	}
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	private, ok := parsed.(stded25519.PrivateKey)
	if err != nil || !ok {
		return nil, errors.New("it is not an unencrypted Ed25519 private key in PKCS #8")
	}
	return &Key{ed25519.PrivateKey(private)}, nil
}

// PEM is the inverse of ParseKey.
func (k *Key) PEM() []byte {
	der, _ := x509.MarshalPKCS8PrivateKey(stded25519.PrivateKey(k.private)) // fails only for an unknown type
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// Public returns the public half.
func (k *Key) Public() PublicKey { return PublicKey(k.private[ed25519.SeedSize:]) }

// Sign returns a signature in base64url.
func (k *Key) Sign(message string) string { return string(k.appendSignature(nil, []byte(message))) }

func (k *Key) appendSignature(dst, message []byte) []byte {
	return protocol.Base64.AppendEncode(dst, ed25519.Sign(k.private, message))
}

// PublicKey is a raw Ed25519 public key.
type PublicKey [ed25519.PublicKeySize]byte

// ParsePublicKey reads a key in base64url. It refuses the small-order keys, for which anyone can sign.
func ParsePublicKey(path, text string) (PublicKey, error) {
	raw, err := protocol.ParseBase64(path, text, ed25519.PublicKeySize)
	if err != nil {
		return PublicKey{}, err
	}
	var point curve.EdwardsPoint
	if point.UnmarshalBinary(raw) != nil || point.IsSmallOrder() {
		return PublicKey{}, protocol.Invalid(path, "is not a usable Ed25519 public key")
	}
	return PublicKey(raw), nil
}

func (p PublicKey) String() string { return protocol.Base64.EncodeToString(p[:]) }

// ID is a short name for the key.
func (p PublicKey) ID() string {
	sum := sha256.Sum256(p[:])
	return hex.EncodeToString(sum[:8])
}

// Verify reports whether signature, in base64url, signs message.
func (p PublicKey) Verify(message, signature string) bool {
	raw, err := protocol.ParseBase64("signature", signature, ed25519.SignatureSize)
	return err == nil && ed25519.Verify(p[:], []byte(message), raw)
}

// Check is Verify with the protocol's refusal, which shows the caller what it should have signed.
func (p PublicKey) Check(message, signature string) error {
	if p.Verify(message, signature) {
		return nil
	}
	return Mismatch(message)
}

// Mismatch is the refusal for a signature that does not sign message.
func Mismatch(message string) error {
	refusal := protocol.BadSignature.Errorf("the signature does not verify; sign exactly %s", message)
	refusal.Detail.Expected = message
	return refusal
}
