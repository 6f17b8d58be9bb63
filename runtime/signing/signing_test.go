package signing_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

func TestReceiptsAreCanonicalAndVerifyWithTheStandardLibrary(t *testing.T) {
	n := signing.NewNotary("relay.example", signing.NewKey(), "")
	public := n.Key.Public()
	for _, receipt := range [][]byte{
		n.AppendReceipt(nil, "bcn_1", 42, 1_700_000_000_007, canon.AppendHash(nil, []byte(`{"a":1}`))),
		n.AppendBatchReceipt(nil, "bcn_1", 1_700_000_000_007, []byte(`[]`)),
	} {
		var a protocol.Attestation
		if err := json.Unmarshal(receipt, &a); err != nil {
			t.Fatal(err)
		}
		canonical, _ := canon.Append(nil, a.Payload)
		signature, _ := protocol.Base64.DecodeString(a.Sig)
		if !ed25519.Verify(public[:], canonical, signature) || !bytes.Contains(canonical, []byte(`"2023-11-14T22:13:20.007Z"`)) {
			t.Errorf("%s does not verify, or has the wrong time", receipt)
		}
	}
}

func TestACardExpires(t *testing.T) {
	n := signing.NewNotary("localhost", signing.NewKey(), "")
	card, _ := n.Card(new(protocol.Beacon), 1000)
	end := protocol.Time(1000).Add(24 * time.Hour)
	if _, err := n.Key.Public().VerifyAttestation(card, end-1); err != nil {
		t.Error(err)
	}
	if _, err := n.Key.Public().VerifyAttestation(card, end); err == nil {
		t.Error("an expired card verifies")
	}
}

func TestANonceHasOnePurposeOneSpellingAndAnEnd(t *testing.T) {
	n := signing.NewNotary("localhost", signing.NewKey(), "")
	nonce := n.Nonce("auth", 5000)
	if _, err := n.CheckNonce("auth", nonce, 4999); err != nil {
		t.Fatal(err)
	}
	for name, check := range map[string]func() (protocol.Time, error){
		"expired":         func() (protocol.Time, error) { return n.CheckNonce("auth", nonce, 5000) },
		"another purpose": func() (protocol.Time, error) { return n.CheckNonce("acquire", nonce, 0) },
		"a line break":    func() (protocol.Time, error) { return n.CheckNonce("auth", nonce+"\n", 0) },
		"padded":          func() (protocol.Time, error) { return n.CheckNonce("auth", nonce+"=", 0) },
		"another node": func() (protocol.Time, error) {
			return signing.NewNotary("localhost", signing.NewKey(), "").CheckNonce("auth", nonce, 0)
		},
	} {
		if _, err := check(); protocol.CodeOf(err) != protocol.BadChallenge {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABatchGivesTheVerdictsOfSingleChecks(t *testing.T) {
	key := signing.NewKey()
	var verifier signing.Verifier
	for size := 1; size < 40; size += 6 {
		for _, bad := range []string{"", "not base64!", key.Sign("something else"), signing.NewKey().Sign("m0")} {
			claims, want := make([]signing.Signed, size), make([]bool, size)
			for i := range claims {
				claims[i] = signing.Signed{Message: fmt.Sprint("m", i), Signature: key.Sign(fmt.Sprint("m", i))}
				if i == size/2 && bad != "" {
					claims[i].Signature = bad
				}
				want[i] = key.Public().Verify(claims[i].Message, claims[i].Signature)
			}
			got, err := verifier.Verify(key.Public().String(), claims)
			if err != nil || !slices.Equal(got, want) || want[size/2] != (bad == "") {
				t.Fatalf("%d with %q: got %v, %v; want %v", size, bad, got, err, want)
			}
		}
	}
}

func TestAKeyThatAnyoneCanSignForIsRefused(t *testing.T) {
	if _, err := signing.ParsePublicKey("pubkey", signing.PublicKey{1}.String()); err == nil {
		t.Error("the identity point was taken as a key")
	}
}

func TestAKeyFileAsAnEditorSavesIt(t *testing.T) {
	key := signing.NewKey()
	saved := append([]byte("\uFEFF"), bytes.ReplaceAll(key.PEM(), []byte("\n"), []byte("\r\n"))...)
	if read, err := signing.ParseKey(saved); err != nil || read.Public() != key.Public() {
		t.Errorf("got another key, %v", err)
	}
}
