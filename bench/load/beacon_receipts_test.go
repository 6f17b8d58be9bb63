package load

import (
	"fmt"
	"testing"

	"beacon/runtime/canon"
	"beacon/runtime/signing"
)

func TestOnlyTheServersReceiptForWhatWasSentWillDo(t *testing.T) {
	server, sent := signing.NewKey(), Payload(0, 256)
	ack := func(key *signing.Key, payload []byte) []byte {
		canonical, _ := canon.Append(nil, payload)
		said := fmt.Sprintf(`{"beacon_id":"bcn_1","payload_hash":%q,"pulse_id":"pls_7"}`, canon.Hash(canonical))
		return fmt.Appendf(nil, `{"type":"ack","pulse":{"id":"pls_7"},"receipt":{"payload":%s,"alg":%q,"sig":%q}}`, said, signing.Alg, key.Sign(said))
	}
	for name, reply := range map[string][]byte{
		"true":            ack(server, sent),
		"another key":     ack(signing.NewKey(), sent),
		"another payload": ack(server, Payload(1, 256)),
		"none":            []byte(`{"type":"ack","delivered":0}`),
	} {
		r := receipts{lane: Lane{Payloads: [][]byte{sent}}, key: server.Public(), beaconID: "bcn_1"}
		_, refusal := r.judge(reply, 0, 1)
		verified, err := r.Audit()
		if taken := refusal == nil && err == nil; taken != (name == "true") || taken && verified != 1 {
			t.Errorf("%s: %v, %d verified, %v", name, refusal, verified, err)
		}
	}
}
