package signing

import (
	"runtime"
	"sync"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"beacon/runtime/protocol"
)

// Crowd checks single signatures for many goroutines, with the verdicts of PublicKey.Verify. Those that arrive while
// others are being checked share one equation, which about halves their cost. Like the journal it has no timer, so a
// lone signature is checked at once.
type Crowd struct {
	keys  Verifier
	turns chan struct{} // one for each batch in progress

	mu      sync.Mutex
	waiting []*claim
}

type claim struct {
	key                *ed25519.ExpandedPublicKey
	message, signature []byte
	verdict            chan bool
}

// alone is the size from which hashing a message would hold the others up.
const alone = 16 << 10

// NewCrowd returns one that leaves half the cores to bring it signatures.
func NewCrowd() *Crowd { return &Crowd{turns: make(chan struct{}, max(1, runtime.NumCPU()/2))} }

// Verify reports whether a public key has signed a message. Key and signature are in base64url.
func (c *Crowd) Verify(pubkey string, message []byte, signature string) (bool, error) {
	key, err := c.keys.expand(pubkey)
	if err != nil {
		return false, err
	}
	raw, err := protocol.ParseBase64("signature", signature, ed25519.SignatureSize)
	if err != nil || len(message) >= alone {
		return err == nil && ed25519.VerifyExpanded(key, message, raw), nil
	}
	own := &claim{key, message, raw, make(chan bool, 1)}
	c.mu.Lock()
	c.waiting = append(c.waiting, own)
	first := len(c.waiting) == 1
	c.mu.Unlock()
	if first {
		c.check()
	}
	return <-own.verdict, nil
}

// check waits for a turn, and takes all that have come by then.
func (c *Crowd) check() {
	runtime.Gosched() // requests that are ready to run get to join
	c.turns <- struct{}{}
	defer func() { <-c.turns }()
	c.mu.Lock()
	claims := c.waiting
	c.waiting = nil
	c.mu.Unlock()
	if only := claims[0]; len(claims) == 1 {
		only.verdict <- ed25519.VerifyExpanded(only.key, only.message, only.signature)
		return
	}
	batch := ed25519.NewBatchVerifierWithCapacity(len(claims))
	for _, claim := range claims {
		batch.AddExpanded(claim.key, claim.message, claim.signature)
	}
	_, valid := batch.Verify(nil)
	for i, claim := range claims {
		claim.verdict <- valid[i]
	}
}
