package signing

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"

	"beacon/runtime/protocol"
)

// A sealed token is its expiry, its content and a MAC over both and its purpose. The node remembers nothing when it
// issues one, so asking for challenges cannot grow its memory.
const (
	expiryBytes = 8
	macBytes    = 16
)

type sealer struct {
	generation string
	key        []byte
}

// Derive returns 32 secret bytes for a purpose. They are the same wherever the server key is: after a restart or a
// restore, and on every node of a cluster.
func (n *Notary) Derive(purpose string) []byte {
	mac := hmac.New(sha256.New, n.Key.private.Seed())
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Generation names the data's history: a restore starts another. A new member of a cluster learns it as it joins.
func (n *Notary) Generation() string { return n.sealer.Load().generation }

// SetGeneration voids every token that was sealed in another.
func (n *Notary) SetGeneration(generation string) {
	n.sealer.Store(&sealer{generation, n.Derive("beacon sealed tokens " + generation)})
}

func (n *Notary) mac(purpose string, body []byte) []byte {
	mac := hmac.New(sha256.New, n.sealer.Load().key)
	mac.Write(append([]byte(purpose+"\x00"), body...))
	return mac.Sum(nil)[:macBytes]
}

// Seal returns a token that only this node can have made. Its holder can read the content.
func (n *Notary) Seal(purpose, content string, expires protocol.Time) string {
	body := append(binary.BigEndian.AppendUint64(nil, uint64(expires)), content...)
	return protocol.Base64.EncodeToString(append(body, n.mac(purpose, body)...))
}

// Unseal returns what was sealed for this purpose. Each token has one spelling, so a spent one stays spent.
func (n *Notary) Unseal(purpose, token string) (content string, expires protocol.Time, ok bool) {
	raw, err := protocol.Base64.DecodeString(token)
	if err != nil || len(raw) < expiryBytes+macBytes || protocol.Base64.EncodedLen(len(raw)) != len(token) {
		return "", 0, false
	}
	body, mac := raw[:len(raw)-macBytes], raw[len(raw)-macBytes:]
	if !hmac.Equal(mac, n.mac(purpose, body)) {
		return "", 0, false
	}
	return string(body[expiryBytes:]), protocol.Time(binary.BigEndian.Uint64(body)), true
}

// Nonce returns a challenge's nonce.
func (n *Notary) Nonce(purpose string, expires protocol.Time) string {
	var random [12]byte
	rand.Read(random[:])
	return n.Seal("challenge:"+purpose, string(random[:]), expires)
}

// CheckNonce returns the expiry of a nonce that is good for this purpose. Whether it was spent is for the caller.
func (n *Notary) CheckNonce(purpose, nonce string, now protocol.Time) (protocol.Time, error) {
	_, expires, ok := n.Unseal("challenge:"+purpose, nonce)
	if !ok {
		return 0, protocol.BadChallenge.Errorf("the nonce is not one from GET /v1/challenge?purpose=%s on this node", purpose)
	}
	if now >= expires {
		return 0, protocol.BadChallenge.Errorf("the challenge expired at %s; get another", expires)
	}
	return expires, nil
}
