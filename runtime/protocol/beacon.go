package protocol

// Trust is an entity's standing with the node.
type Trust string

// The trust levels.
const (
	New         Trust = "new"
	Established Trust = "established"
	Trusted     Trust = "trusted"
	Quarantined Trust = "quarantined"
	Banned      Trust = "banned"
)

// TrustLevels lists the levels by name.
var TrustLevels = []string{string(New), string(Established), string(Trusted), string(Quarantined), string(Banned)}

// Suspends reports whether the level forbids sending.
func (t Trust) Suspends() bool { return t == Quarantined || t == Banned }

// Rate is the limit on pulses at this level.
func (t Trust) Rate() Limit {
	switch t {
	case Trusted:
		return PulsesPerMinTrusted
	case Established:
		return PulsesPerMinEstablished
	}
	return PulsesPerMinNew
}

// Entity is the holder of a key pair.
type Entity struct {
	ID        string `json:"id"`
	Handle    string `json:"handle"`
	Kind      string `json:"kind"`
	Origin    string `json:"origin"`
	Pubkey    string `json:"pubkey"`
	Trust     Trust  `json:"trust"`
	CreatedAt Time   `json:"created_at"`
	// QuarantinedUntil is when an automatic quarantine ends.
	QuarantinedUntil Time `json:"quarantined_until,omitzero"`
}

// Suspension is the refusal that the entity's standing earns it, or nil.
func (e *Entity) Suspension() error {
	if !e.Trust.Suspends() {
		return nil
	}
	refusal := Suspended.Errorf("entity %s is %s", e.Handle, e.Trust)
	if refusal.Detail.Until = e.QuarantinedUntil; e.QuarantinedUntil != 0 {
		refusal.Message += " until " + e.QuarantinedUntil.String()
	}
	return refusal
}

// A beacon's status. The operator can suspend one beacon without its entity.
const (
	Active = "active"
	Halted = "suspended"
)

// Snapshot is a beacon's whole state, as a revision records it.
type Snapshot struct {
	ID          string `json:"id"`
	Handle      string `json:"handle"`
	EntityID    string `json:"entity_id"`
	OwnerPubkey string `json:"owner_pubkey"`
	Status      string `json:"status"`
	Trust       Trust  `json:"trust"`
	CreatedAt   Time   `json:"created_at"`
	ForkOf      *Fork  `json:"fork_of,omitempty"`
	Shape
}

// Suspension is the refusal that a beacon gets for sending or reshaping, or nil. A suspended one relays nothing either.
func (s *Snapshot) Suspension() error {
	switch {
	case s.Trust.Suspends():
		return Suspended.Errorf("the owner of beacon %s is %s", s.Handle, s.Trust)
	case s.Status != Active:
		return Suspended.Errorf("the operator has suspended beacon %s", s.Handle)
	}
	return nil
}

// Fork names the revision that a beacon was copied from.
type Fork struct {
	BeaconID string `json:"beacon_id"`
	Rev      int    `json:"rev"`
	Hash     string `json:"hash"`
}

// Beacon is a snapshot at the head of its lineage.
type Beacon struct {
	Snapshot
	Rev      int    `json:"rev"`
	HeadHash string `json:"head_hash"`
	URL      string `json:"url,omitempty"` // added by the gateway, since a node's address can change
}
