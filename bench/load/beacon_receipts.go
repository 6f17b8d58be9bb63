package load

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// receipts checks that each of one sender's acknowledgements has a receipt, and keeps some to verify.
type receipts struct {
	lane     Lane
	key      signing.PublicKey
	beaconID string
	signed   bool

	replies int
	samples []sample
}

type sample struct {
	reply []byte
	first int
}

var (
	receiptSignature = []byte(`"alg":"` + signing.Alg + `","sig":"`)
	resultHash       = []byte(`"payload_hash"`)
	refusalStart     = []byte(`"error":`)
)

// judge returns how many pulses a reply accepts.
func (r *receipts) judge(reply []byte, first, n int) (int, error) {
	const tail = 320 // a receipt's signature is followed only by a few counts
	accepted := 1
	if !bytes.Contains(reply[max(0, len(reply)-tail):], receiptSignature) {
		accepted = 0
	} else if r.lane.Batched {
		accepted = bytes.Count(reply, resultHash)
	}
	if accepted != n {
		if at := bytes.Index(reply, refusalStart); at >= 0 {
			return accepted, Refusal(reply[at+len(refusalStart):])
		}
		return accepted, Refusal("no receipt covers all of " + string(reply))
	}
	// The 1st, 2nd, 4th and so on: a sample that spans a run of any length, in little memory.
	if r.replies++; r.replies&(r.replies-1) == 0 {
		r.samples = append(r.samples, sample{bytes.Clone(reply), first})
	}
	return n, nil
}

// Audit implements Auditor.
func (r *receipts) Audit() (int, error) {
	for i, s := range r.samples {
		if err := r.verify(s); err != nil {
			return i, fmt.Errorf("a receipt does not hold: %w", err)
		}
	}
	return len(r.samples), nil
}

// verify checks that the server key signed for the very payloads that were sent.
func (r *receipts) verify(s sample) error {
	var ack struct {
		Pulse   protocol.Pulse         `json:"pulse"`
		Results []protocol.BatchResult `json:"results"`
		Receipt protocol.Attestation   `json:"receipt"`
	}
	if err := json.Unmarshal(s.reply, &ack); err != nil {
		return err
	}
	if _, err := r.key.VerifyAttestation(&ack.Receipt, protocol.At(time.Now())); err != nil {
		return err
	}
	want := map[string]string{"beacon_id": r.beaconID}
	switch {
	case r.lane.Batched:
		pairs := make([][2]string, len(ack.Results))
		for i, result := range ack.Results {
			pairs[i] = [2]string{result.ID, r.hash(s.first + i)}
		}
		want["pulses_hash"], _ = canon.HashOf(pairs)
	case ack.Pulse.SigVerified != r.signed:
		return errors.New("sig_verified is wrong")
	case ack.Pulse.Transformed: // by the sender's steps
		want["pulse_id"], want["payload_hash"] = ack.Pulse.ID, canon.Hash(ack.Pulse.Payload)
	default:
		want["pulse_id"], want["payload_hash"] = ack.Pulse.ID, r.hash(s.first)
	}
	for name, value := range want {
		if said, _ := canon.Text(canon.Member(ack.Receipt.Payload, name)); said != value {
			return fmt.Errorf("its %s is %q, not %q", name, said, value)
		}
	}
	return nil
}

func (r *receipts) hash(position int) string {
	canonical, _ := canon.Append(nil, r.lane.Payloads[position%len(r.lane.Payloads)]) // Payload makes valid JSON
	return canon.Hash(canonical)
}
