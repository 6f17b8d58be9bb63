package protocol

import "github.com/go-json-experiment/json/jsontext"

// Trace is the reply of GET /v1/pulses/<id>/trace. One cursor pages Family and Deliveries side by side.
type Trace struct {
	Pulse     Pulse          `json:"pulse"`
	Origin    TraceOrigin    `json:"origin"`
	Path      []string       `json:"path"` // handles, from the origin to this pulse's sender
	Signature OwnerSignature `json:"signature"`
	Receipt   Attestation    `json:"receipt"`

	Family      []Pulse `json:"family"` // the original, then its relays
	FamilyTotal int     `json:"family_total"`

	Deliveries []Recipient `json:"deliveries"`
	// DeliveriesTotal counts unlisted beacons too. DeliveriesHidden is how many of them this page leaves out.
	DeliveriesTotal  int `json:"deliveries_total"`
	DeliveriesHidden int `json:"deliveries_hidden"`
	Paging
}

// TraceOrigin is the sender of a family's original, as it stands now.
type TraceOrigin struct {
	Entity Entity `json:"entity"`
	Beacon Beacon `json:"beacon"`
}

// The statuses of an OwnerSignature.
const (
	SignatureVerified = "verified"
	SignatureAbsent   = "unsigned"
	SignatureRelayed  = "relayed" // the node made the pulse, so no owner signed it
)

// OwnerSignature is what is known of the sender's own signature on a pulse.
type OwnerSignature struct {
	Status   string `json:"status"`
	Verified bool   `json:"verified"`
	Pubkey   string `json:"pubkey"`
	// Sig is withheld from a transformed pulse: it would confirm guesses at what the sender's steps took out.
	Sig string `json:"sig,omitempty"`
	// Message is the string that Sig signs, and ends with H(Signed).
	Message string         `json:"message,omitempty"`
	Signed  jsontext.Value `json:"signed,omitzero"`
}

// Recipient is a beacon whose inbox got a pulse.
type Recipient struct {
	BeaconID string `json:"beacon_id"`
	Handle   string `json:"handle"`
}
