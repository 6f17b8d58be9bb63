package signing

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"beacon/runtime/protocol"
)

const apiKeyPrefix = "bk_"

// Credential is an API key as the node handles and stores it: the entity that it names, and its hash.
type Credential struct {
	EntityID string
	KeyHash  string
}

// NewAPIKey makes a key. It spells its entity's id, so checking it needs no index.
func NewAPIKey(entityID string) (key string, credential Credential) {
	key = apiKeyPrefix + strings.TrimPrefix(entityID, protocol.EntityPrefix) + "_" + rand.Text()
	credential, _ = ParseAPIKey(key)
	return key, credential
}

// ParseAPIKey returns what a key claims. It is good only if the entity holds the same hash.
func ParseAPIKey(key string) (Credential, bool) {
	rest, prefixed := strings.CutPrefix(key, apiKeyPrefix)
	id, _, _ := strings.Cut(rest, "_")
	sum := sha256.Sum256([]byte(key))
	return Credential{EntityID: protocol.EntityPrefix + id, KeyHash: hex.EncodeToString(sum[:])}, prefixed && len(key) < 128
}
