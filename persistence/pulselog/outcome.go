package pulselog

import (
	"crypto/sha256"
	"time"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// outcomeLife is how long an idempotency key is remembered.
const outcomeLife = 24 * time.Hour

// Cut is a set of the limits that cut a pulse's propagation short.
type Cut uint8

// The members of a Cut. The values are part of the storage format.
const (
	CutHops Cut = 1 << iota
	CutFanout
	CutBytes
	CutPayload // a step would have grown the payload too far, and dropped the signal
)

// Names lists the limits as a reply does.
func (c Cut) Names() (names []string) {
	for i, limit := range [...]protocol.Limit{protocol.HopLimit, protocol.FanoutBudget, protocol.WaveBytes, protocol.PayloadBytes} {
		if c&(1<<i) != 0 {
			names = append(names, limit.String())
		}
	}
	return names
}

// Outcome is what became of an accepted pulse. It is stored only under an idempotency key.
type Outcome struct {
	Fingerprint                         protocol.Fingerprint
	Seq                                 uint64 // 0 if the sender's own steps dropped it
	Delivered, Relayed, RelayDeliveries int
	Cut                                 Cut
	// The rest of its receipt, since retention may take the pulse before the key expires.
	TS          protocol.Time
	PayloadHash [sha256.Size]byte
}

func outcomeKey(handle, key string) store.Key {
	return append(store.NewKey(store.Outcomes, handle), key...)
}

// Save returns the write that LoadOutcome reads for outcomeLife.
func (o *Outcome) Save(handle, key string, now protocol.Time) store.Write {
	return store.Write{Key: outcomeKey(handle, key), Value: o.AppendTo(make([]byte, 0, 80)), Expires: now.Add(outcomeLife).Std()}
}

// AppendTo appends what ParseOutcome reads.
func (o *Outcome) AppendTo(value []byte) []byte {
	value = store.AppendField(store.AppendField(value, o.Fingerprint[:]), o.PayloadHash[:])
	return store.AppendNumbers(value, uint64(o.TS), o.Seq, uint64(o.Delivered), uint64(o.Relayed), uint64(o.RelayDeliveries), uint64(o.Cut))
}

// LoadOutcome returns the outcome of the pulse that a beacon sent with this key, or nil.
func LoadOutcome(view *store.View, handle, key string) (o *Outcome, err error) {
	_, err = view.Get(outcomeKey(handle, key), func(value []byte) (err error) {
		o, err = ParseOutcome(value)
		return err
	})
	return o, err
}

// ParseOutcome reads a stored outcome.
func ParseOutcome(value []byte) (*Outcome, error) {
	f, o := store.Fields{Rest: value}, new(Outcome)
	copy(o.Fingerprint[:], f.Bytes())
	copy(o.PayloadHash[:], f.Bytes())
	o.TS, o.Seq = protocol.Time(f.Number()), f.Number()
	o.Delivered, o.Relayed, o.RelayDeliveries, o.Cut = int(f.Number()), int(f.Number()), int(f.Number()), Cut(f.Number())
	return o, f.Err
}
