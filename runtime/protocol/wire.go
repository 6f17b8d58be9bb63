package protocol

import "github.com/go-json-experiment/json/jsontext"

// The bodies of requests and replies. A field that a signature covers stays raw, since H takes it as sent.

// Version is the product's.
const Version = "0.3.0"

// Discovery is /.well-known/beacon.json.
type Discovery struct {
	Domain    string    `json:"domain"`
	BaseURL   string    `json:"base_url"`
	WebSocket string    `json:"websocket"`
	Version   string    `json:"version"`
	ServerKey ServerKey `json:"server_key"`
	Profile   string    `json:"profile"`
	// InviteRequired says that acquiring needs the operator's invite.
	InviteRequired bool `json:"invite_required"`
}

// ServerKey is the key that signs attestations and revisions.
type ServerKey struct {
	Alg       string `json:"alg"`
	PublicKey string `json:"public_key"`
	KeyID     string `json:"key_id"`
}

// Attestation is a certificate, card or receipt: Sig signs canonical(Payload).
type Attestation struct {
	Payload jsontext.Value `json:"payload"`
	Alg     string         `json:"alg"`
	Sig     string         `json:"sig"`
}

// Challenge is the reply of GET /v1/challenge.
type Challenge struct {
	Nonce      string `json:"nonce"`
	Purpose    string `json:"purpose"`
	Difficulty int    `json:"difficulty"`
	ExpiresAt  Time   `json:"expires_at"`
}

// Answer is a challenge with its proof of work, where it needs one.
type Answer struct {
	Nonce    string `json:"nonce"`
	Solution string `json:"solution,omitempty"`
}

// AcquireRequest is the body of POST /v1/acquire.
type AcquireRequest struct {
	Pubkey        string         `json:"pubkey"`
	AcceptCharter bool           `json:"accept_charter"`
	Challenge     Answer         `json:"challenge"`
	Signature     string         `json:"signature"`
	Entity        jsontext.Value `json:"entity,omitzero"`
	Beacon        jsontext.Value `json:"beacon,omitzero"`
	Invite        string         `json:"invite,omitempty"`
}

// EntityDeclaration is AcquireRequest.Entity.
type EntityDeclaration struct {
	Handle string `json:"handle"`
	Kind   string `json:"kind,omitempty"`
	Origin string `json:"origin,omitempty"`
}

// AuthRequest is the body of POST /v1/auth.
type AuthRequest struct {
	Pubkey    string `json:"pubkey"`
	Challenge Answer `json:"challenge"`
	Signature string `json:"signature"`
}

// BeaconRequest is the body of POST /v1/beacons.
type BeaconRequest struct {
	Beacon    jsontext.Value `json:"beacon,omitzero"`
	ForkOf    *string        `json:"fork_of,omitempty"`
	Reason    *string        `json:"reason,omitempty"`
	Challenge Answer         `json:"challenge"`
	Signature string         `json:"signature"`
}

// Grant is the reply of acquire, auth and a new beacon, each with the fields that it makes.
type Grant struct {
	Entity      *Entity      `json:"entity,omitempty"`
	APIKey      string       `json:"api_key,omitempty"`
	Beacon      *Beacon      `json:"beacon,omitempty"`
	Certificate *Attestation `json:"certificate,omitempty"`
}

// ReshapeRequest is the body of PATCH /v1/beacons/<ref>.
type ReshapeRequest struct {
	Changes   jsontext.Value `json:"changes"`
	BaseRev   *int           `json:"base_rev"`
	Reason    *string        `json:"reason,omitempty"`
	Signature string         `json:"signature"`
}

// Me is the reply of GET /v1/me.
type Me struct {
	Entity  Entity   `json:"entity"`
	Beacons []Beacon `json:"beacons"`
}

// StreamToken is the reply of POST /v1/stream-token.
type StreamToken struct {
	Token     string `json:"token"`
	ExpiresAt Time   `json:"expires_at"`
}

// Spread says how far a pulse went.
type Spread struct {
	Delivered       int      `json:"delivered"`
	Relayed         int      `json:"relayed"`
	RelayDeliveries int      `json:"relay_deliveries"`
	Limits          []string `json:"limits"`
	Dropped         bool     `json:"dropped,omitzero"`
	Duplicate       bool     `json:"duplicate,omitzero"`
}

// Ack is the reply to one pulse. A dropped pulse has neither Pulse nor Receipt.
type Ack struct {
	Pulse   *Pulse       `json:"pulse,omitempty"`
	Receipt *Attestation `json:"receipt,omitempty"`
	Spread
}

// BatchAck is the reply to a batch.
type BatchAck struct {
	Results []BatchResult `json:"results"`
	Receipt *Attestation  `json:"receipt"`
}

// BatchResult is what became of one pulse in a batch.
type BatchResult struct {
	ID          string `json:"id,omitempty"`
	Seq         uint64 `json:"seq,omitzero"`
	PayloadHash string `json:"payload_hash,omitempty"`
	Spread
	Error *Error `json:"error,omitempty"`
}

// Page is any list of pulses, oldest first.
type Page struct {
	Pulses    []Pulse `json:"pulses"`
	NextSince uint64  `json:"next_since"`
	HasMore   bool    `json:"has_more"`
	Gap       *Gap    `json:"gap,omitempty"`
}

// Gap says that whatever pulses had a seq from From to To are gone, by retention or a restore.
type Gap struct {
	From uint64 `json:"from"`
	To   uint64 `json:"to"`
}

// Validity is the reply of POST /v1/verify.
type Validity struct {
	Valid  bool   `json:"valid"`
	Type   string `json:"type,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// ValidityOf reports the check of an attestation of some type.
func ValidityOf(kind string, err error) Validity {
	if err != nil {
		return Validity{Type: kind, Reason: err.Error()}
	}
	return Validity{Valid: true, Type: kind}
}
