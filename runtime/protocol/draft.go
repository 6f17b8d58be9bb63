package protocol

import (
	"crypto/sha256"
	"strconv"

	"beacon/runtime/canon"
)

// Draft is a pulse as submitted and found well formed.
type Draft struct {
	Signal
	To             Address
	Private        bool
	Sig            string
	IdempotencyKey string
	// The budgets in force: the node's, or the pulse's own where those are lower.
	HopLimit, FanoutBudget int

	SentTo     []byte // "to" as the client spelled it, which is what it signed
	sentBudget [2][]byte
}

var emptyObject = []byte("{}")

// Parse fills d from a canonical pulse, and keeps slices of it. Every pulse comes this way, so it reads the fields
// by hand.
func (d *Draft) Parse(pulse []byte, limits *Limits) error {
	if !canon.IsObject(pulse) {
		return Invalid("pulse", "must be an object")
	}
	*d = Draft{HopLimit: limits.Max(HopLimit), FanoutBudget: limits.Max(FanoutBudget)}
	d.Payload = emptyObject
	for name, value := range canon.Members(pulse) {
		if err := d.set(name, value, limits); err != nil {
			return err
		}
	}
	if d.Kind == "" {
		return Invalid("kind", "is required")
	}
	if d.Private && d.To.Beacon == "" {
		return Invalid("private", `is for direct calls only: "to" must be "beacon:<handle>"`)
	}
	return limits.Check(PayloadBytes, "payload", len(d.Payload))
}

func (d *Draft) set(name, value []byte, limits *Limits) (err error) {
	switch string(name) {
	case "payload":
		d.Payload = value
	case "kind":
		d.Kind, err = parseText("kind", value, limits, NameBytes)
	case "phase":
		d.Phase, err = parsePhase("phase", value)
	case "tags":
		d.Tags, err = parseNames("tags", value, limits, Tags)
	case "to":
		err = d.setTo(value, limits)
	case "private":
		if d.Private = string(value) == "true"; !d.Private && string(value) != "false" && !canon.IsNull(value) {
			err = Invalid("private", "must be true or false")
		}
	case "sig":
		if d.Sig, err = parseText("sig", value, limits, TextBytes); string(value) == `""` {
			err = BadSignature.Errorf("sig is empty: sign the pulse, or leave sig out")
		}
	case "idempotency_key":
		if d.IdempotencyKey, err = parseText("idempotency_key", value, limits, NameBytes); string(value) == `""` {
			err = Invalid("idempotency_key", "must not be empty")
		}
	case "hop_limit":
		d.sentBudget[0], err = lower("hop_limit", value, &d.HopLimit)
	case "fanout_budget":
		d.sentBudget[1], err = lower("fanout_budget", value, &d.FanoutBudget)
	default:
		err = UnknownField(string(name))
	}
	return err
}

func (d *Draft) setTo(value []byte, limits *Limits) error {
	to, err := parseText("to", value, limits, TextBytes)
	if err != nil || canon.IsNull(value) {
		return err
	}
	d.SentTo = value
	d.To, err = ParseAddress("to", to)
	return err
}

// lower reduces a budget to value, and returns the value as sent.
func lower(path string, value []byte, budget *int) ([]byte, error) {
	if canon.IsNull(value) {
		return nil, nil
	}
	n, err := strconv.Atoi(string(value))
	if err != nil || n < 0 {
		return nil, Invalid(path, "must be a whole number, 0 or more")
	}
	*budget = min(*budget, n)
	return value, nil
}

// Respelled returns "to" as JSON, the way the sender wrote it, if that is not how To is written.
func (d *Draft) Respelled() string {
	var room [96]byte
	if d.SentTo == nil || string(d.SentTo[1:len(d.SentTo)-1]) == string(d.To.AppendTo(room[:0])) {
		return ""
	}
	return string(d.SentTo)
}

// Signed is the canonical {to, kind, phase, payload} whose hash the owner's signature covers.
func (d *Draft) Signed() []byte {
	signed := canon.AppendString(append(make([]byte, 0, len(d.Payload)+128), `{"kind":`...), d.Kind)
	signed = append(append(signed, `,"payload":`...), d.Payload...)
	signed = append(appendOrNull(append(signed, `,"phase":`...), d.Phase), `,"to":`...)
	if d.SentTo == nil {
		return append(d.To.AppendTo(append(signed, '"')), `"}`...)
	}
	return append(append(signed, d.SentTo...), '}')
}

// Fingerprint tells a retry from another pulse with the same idempotency key.
type Fingerprint [16]byte

// Fingerprint covers all that the sender asked for, however it was spelled.
func (d *Draft) Fingerprint() Fingerprint {
	var room [1024]byte
	all := strconv.AppendBool(append(d.To.AppendTo(d.AppendEnvelope(room[:0])), ' '), d.Private)
	for _, budget := range d.sentBudget {
		all = append(append(all, ' '), budget...)
	}
	sum := sha256.Sum256(all)
	return Fingerprint(sum[:])
}
