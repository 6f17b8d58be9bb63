package lineage

import (
	"net/http"
	"testing"
	"time"

	"beacon/tests/wire"
)

func timeAt(t *testing.T, v wire.Value, path string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02T15:04:05.000Z", v.Str(path))
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestACardStatesTheCurrentIdentityForADay(t *testing.T) {
	s := start(t)
	b := s.Acquire("alice", nil)
	head := b.Reshape(object{"identity": "Alice", "purpose": "To listen", "offerings": []string{"resonance"}}).OK().Get("beacon")
	card := s.Get("/b/" + b.Handle + "/card").OK()
	wire.Equal(t, "the card's keys", card, object{"payload": card.Get("payload"), "alg": "Ed25519", "sig": card.Get("sig")})
	said := s.Attested(card, "beacon-card").Want("beacon_id", b.ID, "identity", "Alice", "purpose", "To listen",
		"offerings", []string{"resonance"}, "owner_pubkey", b.Key.Public(), "rev", 1, "head_hash", head.Get("head_hash"))
	if life := timeAt(t, said, "expires_at").Sub(timeAt(t, said, "issued_at")); life != 24*time.Hour {
		t.Errorf("it is valid for %s", life)
	}
	s.Get("/b/nobody/card").Refused(http.StatusNotFound, "not_found")
}

func TestTheNodeVerifiesItsOwnAttestationsOnly(t *testing.T) {
	s := start(t)
	b := s.Acquire("alice", nil)
	for kind, genuine := range map[string]wire.Value{
		"beacon-card":         s.Get("/b/" + b.Handle + "/card").OK(),
		"beacon-certificate":  b.Grant.Get("certificate"),
		"pulse-receipt":       b.Pulse(call("*")).OK().Get("receipt"),
		"pulse-batch-receipt": b.Batch(call("*")).OK().Get("receipt"),
	} {
		s.Post("/v1/verify", genuine).OK().Want("valid", true, "type", kind)
		for _, forged := range []wire.Raw{
			altered(t, genuine, b.ID, "bcn_other"),
			altered(t, genuine, `"payload":{`, `"payload":{"admin":true,`),
			altered(t, genuine, "Ed25519", "none"),
			altered(t, genuine, genuine.Str("sig"), b.Key.Sign(genuine.Get("payload").String())),
		} {
			if s.Post("/v1/verify", forged).OK().Want("valid", false).Str("reason") == "" {
				t.Errorf("no reason for refusing %s", forged)
			}
		}
	}
}

func TestTheNodeVerifiesAnyonesSignature(t *testing.T) {
	s, key := start(t), wire.NewKey()
	for message, valid := range map[string]bool{"héllo": true, "hello": false, "": false} {
		s.Post("/v1/verify", object{"pubkey": key.Public(), "message": message, "signature": key.Sign("héllo")}).OK().Want("valid", valid)
	}
	s.Post("/v1/verify", object{}).Refused(http.StatusBadRequest, "bad_request")
}
