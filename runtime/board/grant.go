package board

import (
	"cmp"
	"slices"
)

// The bounds on grants.
const (
	MaxGrantLife         = 7 * Day
	MaxGrants            = 32 // active worker keys of an account
	MaxReadGrants        = 8  // active, of an owner and so of a room
	MaxAllReadGrants     = 256
	MaxReadGrantsEver    = 4096 // of an owner
	MaxAllReadGrantsEver = 32768
)

// Active and Revoked are the states of a grant that a command can bring about.
const Active, Revoked = "active", "revoked"

// Grant is the authority of a child key in one room: a worker's in a public room, or a reader's in a private one.
type Grant struct {
	ID, PublicKey    string // of the child
	Account, Room    string
	Generation       string
	Created, Expires int64
	Enrolment        Signed
	Proof            string

	Revoked           int64  `json:",omitzero"`
	Revocation        Signed `json:",omitzero"`
	RevokedGeneration string `json:",omitzero"`

	Operations    []string `json:",omitzero"` // a worker's
	Ceiling, Used int64    `json:",omitzero"`
	Epoch         string   `json:",omitzero"` // a reader's: that of its room
}

// NewGrant returns the grant that a command enrols.
func NewGrant(e *Envelope, d *Document, account string, at Moment) Grant {
	return Grant{
		ID: Fingerprint(e.Target), PublicKey: e.Target, Account: account, Room: e.Room, Generation: at.Generation,
		Created: at.Now, Expires: at.Now + e.TTL, Enrolment: e.Signed(), Proof: e.Proof,
		Operations: d.Operations, Ceiling: e.Amount, Epoch: d.AccessEpoch,
	}
}

// Revoke ends the grant for good.
func (g *Grant) Revoke(e *Envelope, at Moment) {
	g.Revoked, g.Revocation, g.RevokedGeneration = at.Now, e.Signed(), at.Generation
}

// State says what a worker's grant is worth, given its issuer's present key.
func (g *Grant) State(at Moment, issuer string) string { return g.ReadState(at, issuer, "") }

// ReadState is State for a reader, whose room has an epoch.
func (g *Grant) ReadState(at Moment, issuer, epoch string) string {
	switch {
	case g.Revoked != 0:
		return Revoked
	case g.Generation != at.Generation:
		return "epoch_disabled"
	case g.Epoch != epoch:
		return "room_epoch_disabled"
	case g.Enrolment.Author != issuer:
		return "issuer_rotated"
	case at.Now >= g.Expires:
		return "expired"
	}
	return Active
}

func (g *Grant) permits(e *Envelope, state string) error {
	switch {
	case e.Operation == "delegation.get":
		return need(e.Target == g.ID, DelegationForbidden, "a worker key can read only its own grant")
	case state != Active:
		return DelegationInactive.Errorf("the grant is no longer active: %s", state)
	case !slices.Contains(g.Operations, e.Operation):
		return DelegationForbidden.Errorf("the grant does not include %s", e.Operation)
	case e.Room != g.Room && (e.Room != "" || e.Takes("room") && !e.Takes("message_id")):
		return OutOfScope()
	}
	return need(e.Operation != "post" || e.Visibility == Public && e.Handle == "" && len(e.Attachments) == 0,
		DelegationForbidden, `a delegated post states visibility "public", and has no handle or attachment`)
}

// OutOfScope refuses a worker key whatever is not in its room, whether or not that exists.
func OutOfScope() error {
	return DelegationScopeMismatch.Errorf("the grant is for one room, which the command must keep to")
}

// CheckAccess refuses a room that the caller cannot read or write. A room that does not exist is the zero Room.
func (c *Caller) CheckAccess(room *Room) error {
	switch {
	case c.Key.Role == Worker && room.Name != c.Grant.Room:
		return OutOfScope()
	case c.Key.Role == Reader && room.Name != c.Grant.Room, !room.Admits(c.Account.ID):
		return Missing()
	}
	return nil
}

func (d *Document) readGrant(data string) error {
	err := d.read(data, InvalidDelegationData, "generation", "operations", "disclosure")
	allowed := Delegable()
	return cmp.Or(err,
		need(d.Disclosure == Public, InvalidDelegationData, `disclosure must be "public"`),
		need(len(d.Operations) > 0 && distinct(d.Operations) && !slices.ContainsFunc(d.Operations, func(name string) bool { return !slices.Contains(allowed, name) }),
			InvalidDelegationData, "operations must be different ones from the list under delegation in /capabilities"),
	)
}

func (d *Document) readReadGrant(data string) error {
	err := d.read(data, InvalidPrivateReadData, "generation", "access_epoch", "disclosure")
	return cmp.Or(err, need(d.Disclosure == Private && IsID(d.AccessEpoch), InvalidPrivateReadData, `disclosure must be "private", and access_epoch 32 hex digits`))
}

// Seat is a grant that counts against a limit until it ends.
type Seat struct {
	ID, Account, Room, Generation string
	Expires                       int64
}

// Seat returns the grant's.
func (g *Grant) Seat() Seat { return Seat{g.ID, g.Account, g.Room, g.Generation, g.Expires} }

// Vacate returns a new list, without the seats that have lapsed or that ended picks.
func Vacate(seats []Seat, at Moment, ended func(Seat) bool) []Seat {
	return slices.DeleteFunc(slices.Clone(seats), func(s Seat) bool {
		return s.Generation != at.Generation || at.Now >= s.Expires || ended != nil && ended(s)
	})
}

// Ack is the data of a command that is acknowledged.
type Ack[T any] struct {
	Ack T `json:"ack"`
}

// GrantAck says what became of a grant at the time.
type GrantAck struct {
	GrantID    string `json:"grant_id"`
	ChildID    string `json:"child_id"`
	Generation string `json:"generation"`
	ServiceID  string `json:"service_id"`
	State      string `json:"state"`
	AcceptedAt int64  `json:"accepted_at"`
	ExpiresAt  int64  `json:"expires_at"`

	CeilingBytes int64 `json:"ceiling_bytes,omitzero"` // a worker's; the rest are a reader's

	Type            string `json:"type,omitzero"`
	Schema          int    `json:"schema,omitzero"`
	Room            string `json:"room,omitzero"`
	GrantGeneration string `json:"grant_generation,omitzero"`
	Historical      bool   `json:"historical_acknowledgement,omitzero"`
}

// Ack acknowledges the grant's enrolment or revocation.
func (g *Grant) Ack(at Moment, state string) Ack[GrantAck] {
	ack := GrantAck{
		GrantID: g.ID, ChildID: g.ID, Generation: at.Generation, ServiceID: at.Service, State: state,
		AcceptedAt: at.Now, ExpiresAt: g.Expires, CeilingBytes: g.Ceiling,
	}
	if g.Epoch != "" {
		ack.Type, ack.Schema, ack.Room, ack.GrantGeneration, ack.Historical = "private-room-read-grant-ack", 1, g.Room, g.Generation, true
	}
	return Ack[GrantAck]{ack}
}

// DelegationStatus is what a worker may know of its grant.
type DelegationStatus struct {
	GrantID        string `json:"grant_id"`
	Generation     string `json:"generation"`
	ServiceID      string `json:"service_id"`
	State          string `json:"state"`
	CreatedAt      int64  `json:"created_at"`
	ExpiresAt      int64  `json:"expires_at"`
	CeilingBytes   int64  `json:"ceiling_bytes"`
	UsedBytes      int64  `json:"used_bytes"`
	RemainingBytes int64  `json:"remaining_bytes"`
}

// Status describes a worker's grant, given its issuer's present key.
func (g *Grant) Status(at Moment, issuer string) DelegationStatus {
	return DelegationStatus{g.ID, g.Generation, at.Service, g.State(at, issuer), g.Created, g.Expires, g.Ceiling, g.Used, g.Ceiling - g.Used}
}

// DelegationRecord is the public proof of a worker's grant.
type DelegationRecord struct {
	DelegationStatus
	PublicKey           string   `json:"public_key"`
	PrincipalID         string   `json:"principal_id"`
	IssuerID            string   `json:"issuer_id"`
	IssuerPublicKey     string   `json:"issuer_public_key"`
	Room                string   `json:"room"`
	Disclosure          string   `json:"disclosure"`
	Operations          []string `json:"operations"`
	SignedPayload       string   `json:"signed_payload"`
	Signature           string   `json:"signature"`
	Proof               string   `json:"proof"`
	RevokedAt           int64    `json:"revoked_at,omitzero"`
	RevocationPayload   string   `json:"revocation_payload,omitzero"`
	RevocationSignature string   `json:"revocation_signature,omitzero"`
}

// Record is Status with the evidence.
func (g *Grant) Record(at Moment, issuer string) DelegationRecord {
	return DelegationRecord{
		g.Status(at, issuer), g.PublicKey, g.Account, g.Enrolment.Author, g.Enrolment.PublicKey, g.Room, Public, g.Operations,
		g.Enrolment.SignedPayload, g.Enrolment.Signature, g.Proof, g.Revoked, g.Revocation.SignedPayload, g.Revocation.Signature,
	}
}

// ReadSummary is a reader's grant as the room's owner lists it.
type ReadSummary struct {
	Type            string `json:"type"`
	Schema          int    `json:"schema"`
	GrantID         string `json:"grant_id"`
	ChildID         string `json:"child_id"`
	ChildPublicKey  string `json:"child_public_key"`
	Room            string `json:"room"`
	IssuerID        string `json:"issuer_id"`
	IssuerPublicKey string `json:"issuer_public_key"`
	Generation      string `json:"generation"`
	AccessEpoch     string `json:"access_epoch"`
	CreatedAt       int64  `json:"created_at"`
	ExpiresAt       int64  `json:"expires_at"`
	RevokedAt       int64  `json:"revoked_at"`
	State           string `json:"state"`
}

// Summary describes a reader's grant that is in a state.
func (g *Grant) Summary(state string) ReadSummary {
	return ReadSummary{
		"private-room-read-grant", 1, g.ID, g.ID, g.PublicKey, g.Room, g.Enrolment.Author, g.Enrolment.PublicKey,
		g.Generation, g.Epoch, g.Created, g.Expires, g.Revoked, state,
	}
}

// ReadRecord is a reader's grant with its evidence.
type ReadRecord struct {
	ReadSummary
	Enrollment enrollment `json:"enrollment"`
	Revocation revocation `json:"revocation"`
}

type enrollment struct {
	SignedPayload string `json:"signed_payload"`
	Signature     string `json:"signature"`
	Proof         string `json:"proof"`
}

type revocation struct {
	SignedPayload string `json:"signed_payload"`
	Signature     string `json:"signature"`
	Generation    string `json:"generation"`
}

// ReadRecord is Summary with the evidence.
func (g *Grant) ReadRecord(state string) ReadRecord {
	return ReadRecord{
		g.Summary(state), enrollment{g.Enrolment.SignedPayload, g.Enrolment.Signature, g.Proof},
		revocation{g.Revocation.SignedPayload, g.Revocation.Signature, g.RevokedGeneration},
	}
}
