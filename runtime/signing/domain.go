package signing

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// Domain begins every signed string, so that a signature made for one node is worth nothing at another.
type Domain string

// Acquire is what a new entity signs. An absent beacon is nil.
func (d Domain) Acquire(answer protocol.Answer, entity, beacon jsontext.Value) (string, error) {
	hash, err := canon.HashOf(struct {
		Entity jsontext.Value `json:"entity,omitzero"`
		Beacon jsontext.Value `json:"beacon,omitzero"`
	}{entity, beacon})
	return string(d) + "|acquire|" + answer.Nonce + "|" + answer.Solution + "|" + hash, err
}

// Beacon lists what an entity may sign for another beacon: an absent fork_of can be left out or null.
func (d Domain) Beacon(answer protocol.Answer, beacon jsontext.Value, forkOf *string) ([]string, error) {
	spellings := []map[string]any{{"beacon": beacon, "fork_of": forkOf}}
	if forkOf == nil {
		spellings = append([]map[string]any{{"beacon": beacon}}, spellings...)
	}
	var messages []string
	for _, signed := range spellings {
		hash, err := canon.HashOf(signed)
		if err != nil {
			return nil, err
		}
		messages = append(messages, string(d)+"|beacon|"+answer.Nonce+"|"+answer.Solution+"|"+hash)
	}
	return messages, nil
}

// Auth is what an entity signs for a new API key.
func (d Domain) Auth(nonce string) string { return string(d) + "|auth|" + nonce }

// Pulse is what an owner signs for a pulse.
func (d Domain) Pulse(beaconID string, draft *protocol.Draft) string {
	return string(d) + "|pulse|" + beaconID + "|" + canon.Hash(draft.Signed())
}

// Reshape is what an owner signs for changes.
func (d Domain) Reshape(beaconID string, baseRev int, changes jsontext.Value) (string, error) {
	hash, err := canon.HashOf(changes)
	return string(d) + "|reshape|" + beaconID + "|" + strconv.Itoa(baseRev) + "|" + hash, err
}

// Revision is what the node countersigns.
func (d Domain) Revision(beaconID string, rev int, hash string) string {
	return string(d) + "|revision|" + beaconID + "|" + strconv.Itoa(rev) + "|" + hash
}
