package signing

import (
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// The types of attestation.
const (
	TypeReceipt      = "pulse-receipt"
	TypeBatchReceipt = "pulse-batch-receipt"
	TypeCertificate  = "beacon-certificate"
	TypeCard         = "beacon-card"
)

// cardLife is how long a card is valid.
const cardLife = 24 * time.Hour

// Notary signs for the node. It signs whatever it is given: the caller answers for that being on disk.
type Notary struct {
	Domain Domain
	Key    *Key
	keyID  string
	issuer []byte // the domain and key_id members of a payload
	sealer atomic.Pointer[sealer]
}

// NewNotary returns the notary of the node with this domain and server key. Tokens sealed in another generation are void.
func NewNotary(domain Domain, key *Key, generation string) *Notary {
	n := &Notary{Domain: domain, Key: key, keyID: key.Public().ID()}
	n.SetGeneration(generation)
	n.issuer = append(canon.AppendString([]byte(`"domain":`), string(domain)), `,"key_id":"`+n.keyID+`"`...)
	return n
}

// ServerKey describes the key for discovery.
func (n *Notary) ServerKey() protocol.ServerKey {
	return protocol.ServerKey{Alg: Alg, PublicKey: n.Key.Public().String(), KeyID: n.keyID}
}

// AppendReceipt appends the attestation for one pulse. It is written by hand, keys in order, since every pulse
// needs one.
func (n *Notary) AppendReceipt(dst []byte, beaconID string, seq uint64, ts protocol.Time, payloadHash []byte) []byte {
	dst, start := n.open(dst, beaconID)
	dst = append(append(dst, `,"payload_hash":"`...), payloadHash...)
	dst = protocol.AppendPulseID(append(dst, `","pulse_id":"`...), seq)
	dst = strconv.AppendUint(append(dst, `","seq":`...), seq, 10)
	return n.close(dst, start, ts, TypeReceipt)
}

// AppendBatchReceipt appends the attestation for a batch, given its canonical list of [id, payload_hash] pairs.
func (n *Notary) AppendBatchReceipt(dst []byte, beaconID string, ts protocol.Time, pairs []byte) []byte {
	dst, start := n.open(dst, beaconID)
	dst = append(canon.AppendHash(append(dst, `,"pulses_hash":"`...), pairs), '"')
	return n.close(dst, start, ts, TypeBatchReceipt)
}

func (n *Notary) open(dst []byte, beaconID string) (_ []byte, payloadStart int) {
	dst = append(dst, `{"payload":`...)
	payloadStart = len(dst)
	dst = append(append(append(dst, `{"beacon_id":"`...), beaconID...), `",`...)
	return append(dst, n.issuer...), payloadStart
}

func (n *Notary) close(dst []byte, payloadStart int, ts protocol.Time, kind string) []byte {
	dst = ts.AppendTo(append(dst, `,"ts":"`...))
	dst = append(append(append(dst, `","type":"`...), kind...), `"}`...)
	payload := dst[payloadStart:]
	return append(n.Key.appendSignature(append(dst, `,"alg":"`+Alg+`","sig":"`...), payload), `"}`...)
}

// Statement is what a certificate or card says of a beacon. Every attestation has its first three fields.
type Statement struct {
	Type        string         `json:"type"`
	Domain      Domain         `json:"domain"`
	KeyID       string         `json:"key_id"`
	BeaconID    string         `json:"beacon_id"`
	Handle      string         `json:"handle"`
	EntityID    string         `json:"entity_id"`
	OwnerPubkey string         `json:"owner_pubkey"`
	Identity    string         `json:"identity"`
	Purpose     string         `json:"purpose"`
	Offerings   []string       `json:"offerings"`
	Status      string         `json:"status"`
	Trust       protocol.Trust `json:"trust"`
	Rev         int            `json:"rev"`
	HeadHash    string         `json:"head_hash"`
	IssuedAt    protocol.Time  `json:"issued_at"`
	ExpiresAt   protocol.Time  `json:"expires_at,omitzero"`
}

// Certificate attests that a beacon was issued. It takes the beacon at its genesis.
func (n *Notary) Certificate(b *protocol.Beacon) (*protocol.Attestation, error) {
	return n.attest(TypeCertificate, b, b.CreatedAt, 0)
}

// Card attests to a beacon's current identity for cardLife.
func (n *Notary) Card(b *protocol.Beacon, now protocol.Time) (*protocol.Attestation, error) {
	return n.attest(TypeCard, b, now, now.Add(cardLife))
}

func (n *Notary) attest(kind string, b *protocol.Beacon, issued, expires protocol.Time) (*protocol.Attestation, error) {
	payload, err := canon.Of(Statement{
		Type: kind, Domain: n.Domain, KeyID: n.keyID,
		BeaconID: b.ID, Handle: b.Handle, EntityID: b.EntityID, OwnerPubkey: b.OwnerPubkey,
		Identity: b.Identity, Purpose: b.Purpose, Offerings: b.Offerings, Status: b.Status, Trust: b.Trust,
		Rev: b.Rev, HeadHash: b.HeadHash, IssuedAt: issued, ExpiresAt: expires,
	})
	if err != nil {
		return nil, err
	}
	return &protocol.Attestation{Payload: payload, Alg: Alg, Sig: n.Key.Sign(string(payload))}, nil
}

// VerifyAttestation returns the type of an attestation that this key signed and that has not expired.
func (p PublicKey) VerifyAttestation(a *protocol.Attestation, now protocol.Time) (string, error) {
	if a.Alg != Alg {
		return "", fmt.Errorf("alg is %.32q, not %s", a.Alg, Alg)
	}
	payload, err := canon.Of(a.Payload)
	if err != nil || !p.Verify(string(payload), a.Sig) {
		return "", errors.New("the server key did not sign this payload")
	}
	var said Statement
	if err := json.Unmarshal(payload, &said); err != nil {
		return "", errors.New("the payload is not an attestation")
	}
	if said.ExpiresAt != 0 && now >= said.ExpiresAt {
		return said.Type, fmt.Errorf("it expired at %s", said.ExpiresAt)
	}
	return said.Type, nil
}
