package hive

import (
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/protocol"
)

// Page is the reply of each route that lists rows.
type Page[T any] struct {
	Items []T `json:"items"`
	protocol.Paging
}

// Bus is the reply of GET /hive/bus: the events of hive-logs, in the order in which the relay took them.
type Bus struct {
	Events  []Arrival `json:"events"`
	Next    uint64    `json:"next"` // the following page's after
	HasMore bool      `json:"has_more"`
	Gap     bool      `json:"gap"` // retention has deleted events that came after the given position
}

// Arrival is an event with its position, which is close to the time of its arrival in Unix microseconds.
type Arrival struct {
	Seq   uint64         `json:"seq"`
	Event jsontext.Value `json:"event"`
}

// Receipt is the reply of POST /events.
type Receipt struct {
	EventID  string `json:"event_id"`
	Accepted bool   `json:"accepted"`
	Message  string `json:"message"`
}

// Failure is the body of an HTTP refusal.
type Failure struct {
	Error string `json:"error"`
}

// Information describes a relay (NIP-11).
type Information struct {
	Name          string     `json:"name"`
	Description   string     `json:"description"`
	Self          string     `json:"self"`
	Pubkey        string     `json:"pubkey"`
	SupportedNIPs []int      `json:"supported_nips"`
	Software      string     `json:"software"`
	Version       string     `json:"version"`
	Limitation    Limitation `json:"limitation"`
}

// Limitation leaves out the limits that are lifted.
type Limitation struct {
	MaxMessageLength int  `json:"max_message_length,omitzero"`
	MaxSubscriptions int  `json:"max_subscriptions,omitzero"`
	MaxFilters       int  `json:"max_filters,omitzero"`
	MaxLimit         int  `json:"max_limit,omitzero"`
	DefaultLimit     int  `json:"default_limit,omitzero"`
	MaxSubIDLength   int  `json:"max_subid_length"`
	MaxEventTags     int  `json:"max_event_tags,omitzero"`
	AuthRequired     bool `json:"auth_required"`
	RestrictedWrites bool `json:"restricted_writes"`
	CreatedAtLower   int  `json:"created_at_lower_limit"`
	CreatedAtUpper   int  `json:"created_at_upper_limit"`
}

// Membership is the reply of GET /admin/hive/members.
type Membership struct {
	Open    bool        `json:"open"` // to any key, whoever has been added
	Members []Admission `json:"members"`
}

// Done is the reply of the operator's routes that act on a key.
type Done struct {
	Pubkey string `json:"pubkey"`
	Open   bool   `json:"open"`
}
