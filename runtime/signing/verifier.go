package signing

import (
	"sync"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"beacon/runtime/protocol"
)

// Signed is a message with what claims to be its signature, in base64url.
type Signed struct{ Message, Signature string }

// maxExpanded bounds a Verifier at about 7 MiB. A full one starts again.
const maxExpanded = 4096

// Verifier checks many signatures by the same keys, with the verdicts of PublicKey.Verify. It keeps each key's
// precomputed table, and checks a batch with one equation. The zero value is ready, and goroutines may share it.
type Verifier struct {
	mu   sync.RWMutex
	keys map[string]*ed25519.ExpandedPublicKey
}

// Verify says which of the claims a public key, in base64url, has signed.
func (v *Verifier) Verify(pubkey string, claims []Signed) ([]bool, error) {
	key, err := v.expand(pubkey)
	if err != nil {
		return nil, err
	}
	// A signature that does not decode becomes nil, which the library finds invalid.
	decode := func(c Signed) []byte {
		raw, _ := protocol.ParseBase64("sig", c.Signature, ed25519.SignatureSize)
		return raw
	}
	if len(claims) == 1 {
		return []bool{ed25519.VerifyExpanded(key, []byte(claims[0].Message), decode(claims[0]))}, nil
	}
	batch := ed25519.NewBatchVerifierWithCapacity(len(claims))
	for _, c := range claims {
		batch.AddExpanded(key, []byte(c.Message), decode(c))
	}
	_, valid := batch.Verify(nil)
	return valid, nil
}

func (v *Verifier) expand(pubkey string) (*ed25519.ExpandedPublicKey, error) {
	v.mu.RLock()
	key := v.keys[pubkey]
	v.mu.RUnlock()
	if key != nil {
		return key, nil
	}
	raw, err := ParsePublicKey("pubkey", pubkey)
	if err != nil {
		return nil, err
	}
	if key, err = ed25519.NewExpandedPublicKey(raw[:]); err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.keys == nil || len(v.keys) >= maxExpanded {
		v.keys = map[string]*ed25519.ExpandedPublicKey{}
	}
	v.keys[pubkey] = key
	return key, nil
}
