// Package hits owns the rules of crawler-hit ingest: how a batch is read, which AI client made a hit, how far that can
// be believed, and how hits add up to a report. It does no I/O, and is handed the time and the evidence.
package hits

import (
	"time"

	"beacon/runtime/protocol"
)

// Hit is what the node keeps of one request to a site.
type Hit struct {
	At        protocol.Time `json:"occurred_at"`
	Path      string        `json:"path"`
	Format    string        `json:"format,omitempty"`
	Status    int           `json:"status,omitzero"`
	UserAgent string        `json:"user_agent,omitempty"`
	Referrer  string        `json:"referrer,omitempty"`
	Address   string        `json:"address,omitempty"` // in the form that the operator chose
	Client
	Verdict
}

// Public returns the part of a hit that may go into a pulse: nothing in it can hold the visitor's address.
func (h Hit) Public() Hit {
	h.UserAgent, h.Referrer, h.Address = "", "", ""
	return h
}

// Client is who a hit is counted for.
type Client struct {
	Provider string `json:"provider"`
	Agent    string `json:"agent"`
	Category string `json:"category"`
}

// Verdict is how far a hit's claim can be believed, and on what ground.
type Verdict struct {
	State  State  `json:"verification"`
	Method string `json:"method,omitempty"`
	Signer string `json:"signer,omitempty"` // the host of the key directory
}

// The methods of verification.
const (
	BySignature  = "web_bot_auth"
	ByRange      = "cidr"
	ByReverseDNS = "reverse_dns"
)

// State is one of the four states of verification. Its numbers are stored.
type State uint8

// The states, strongest first.
const (
	Signed State = iota
	Verified
	Unverified
	Spoofed
	States
)

var stateNames = [States]string{"signed", "verified", "unverified", "spoofed_suspected"}

func (s State) String() string { return stateNames[s] }

// MarshalText implements encoding.TextMarshaler.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *State) UnmarshalText(text []byte) error {
	for *s = range States {
		if s.String() == string(text) {
			return nil
		}
	}
	return protocol.Invalid("verification", "cannot be %.32q", text)
}

// Day counts days in UTC from 1970.
type Day int64

const dayLength = protocol.Time(24 * time.Hour / time.Millisecond)

// DayOf returns the day that an instant falls in.
func DayOf(t protocol.Time) Day { return Day(t / dayLength) }

// Start is the day's first instant.
func (d Day) Start() protocol.Time { return protocol.Time(d) * dayLength }

func (d Day) String() string { return d.Start().Std().Format(time.DateOnly) }

// ParseDay is the inverse of String.
func ParseDay(path, text string) (Day, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil || t.Unix() < 0 {
		return 0, protocol.Invalid(path, "must be a date such as 2027-01-31, not %.32q", text)
	}
	return DayOf(protocol.At(t)), nil
}

// The spellings of ISO 8601 that clients write. One without a zone is taken as UTC.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime}

// When returns the time that a site gave, unless that is unreadable or over 24 hours from now.
func When(occurredAt string, now protocol.Time) protocol.Time {
	if occurredAt == "" {
		return now
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, occurredAt); err == nil {
			if at := protocol.At(t); now-dayLength <= at && at <= now+dayLength {
				return at
			}
			break
		}
	}
	return now
}
