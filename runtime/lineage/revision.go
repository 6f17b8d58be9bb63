// Package lineage owns a beacon's history: how a revision is made, and how a chain of them is checked with nothing
// but the server's public key.
package lineage

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// The kinds of change.
const (
	Genesis      = "genesis"
	Fork         = "fork"
	Reshape      = "reshape"
	TrustChange  = "trust"
	StatusChange = "status"
	Eviction     = "eviction"
)

// The actors that are not entities.
const (
	Operator = "operator"
	System   = "system"
)

// NoHash is the prev_hash of a genesis.
var NoHash = strings.Repeat("0", 64)

// Cause is who changed a beacon, and why.
type Cause struct {
	Actor      string         `json:"actor"`
	ChangeKind string         `json:"change_kind"`
	Reason     *string        `json:"reason"`
	Changes    jsontext.Value `json:"changes"`
	OwnerSig   *string        `json:"owner_sig"`
}

// Hashed is the part of a revision that its hash covers.
type Hashed struct {
	BeaconID string `json:"beacon_id"`
	Rev      int    `json:"rev"`
	TS       Stamp  `json:"ts"`
	Cause
	PrevHash string         `json:"prev_hash"`
	Snapshot jsontext.Value `json:"snapshot,omitzero"`
}

// Stamp is a time as it was spelled, since another spelling has another hash.
type Stamp string

// Revision is one immutable step of a lineage.
type Revision struct {
	Hashed
	Diff      jsontext.Value `json:"diff"`
	Hash      string         `json:"hash"`
	ServerSig string         `json:"server_sig"`
}

// Origin is the Changes of a genesis or fork: what the owner signed, so that the signature can be checked offline.
type Origin struct {
	Entity    jsontext.Value  `json:"entity,omitzero"` // only for an entity's first beacon
	Beacon    jsontext.Value  `json:"beacon,omitzero"`
	ForkOf    *string         `json:"fork_of,omitempty"`
	Parent    *protocol.Fork  `json:"parent,omitempty"`
	Challenge protocol.Answer `json:"challenge"`
}

// Page is the reply of GET /v1/beacons/<ref>/lineage.
type Page struct {
	BeaconID  string         `json:"beacon_id"`
	Domain    signing.Domain `json:"domain"`
	Revisions []Revision     `json:"revisions"`
	HasMore   bool           `json:"has_more"`
}

// Reshaped is the reply of PATCH /v1/beacons/<ref>.
type Reshaped struct {
	Beacon   *protocol.Beacon `json:"beacon"`
	Revision *Revision        `json:"revision"`
}

// Extend returns the beacon and the signed revision that follow head, which is nil for a genesis.
func Extend(notary *signing.Notary, head *protocol.Beacon, next protocol.Snapshot, cause Cause, now protocol.Time) (Reshaped, error) {
	r := &Revision{Hashed: Hashed{BeaconID: next.ID, TS: Stamp(now.String()), Cause: cause, PrevHash: NoHash}}
	before := []byte(nothing)
	var err error
	if head != nil {
		r.Rev, r.PrevHash = head.Rev+1, head.HeadHash
		if before, err = canon.Of(head.Snapshot); err != nil {
			return Reshaped{}, err
		}
	}
	if r.Snapshot, err = canon.Of(next); err != nil {
		return Reshaped{}, err
	}
	if r.Diff, err = Diff(before, r.Snapshot); err != nil {
		return Reshaped{}, err
	}
	if r.Hash, err = canon.HashOf(r.Hashed); err != nil {
		return Reshaped{}, err
	}
	r.ServerSig = notary.Key.Sign(notary.Domain.Revision(r.BeaconID, r.Rev, r.Hash))
	return Reshaped{&protocol.Beacon{Snapshot: next, Rev: r.Rev, HeadHash: r.Hash}, r}, nil
}
