package nostr

import (
	"crypto/sha256"
	"encoding/hex"
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/btcsuite/btcd/btcec/v2"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can give another
	m.Run()
}

// scalars have runs of the bytes that make a digit carry, or vanish.
var scalars = rapid.Custom(func(t *rapid.T) (k btcec.ModNScalar) {
	k.SetByteSlice(rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{0, 0xff, 0x82, 0x08, 0x20})), 32, 32).Draw(t, "bytes"))
	if rapid.Bool().Draw(t, "negated") {
		k.Negate()
	}
	return k
})

func TestATableMultipliesAsTheLibraryDoes(t *testing.T) {
	key := Bytes(NewKey().Public)
	table := tabulate(key, keyBits)
	public, _ := btcec.ParsePubKey(append([]byte{2}, key...))
	rapid.Check(t, func(t *rapid.T) {
		k := scalars.Draw(t, "k")
		var p, got, want btcec.JacobianPoint
		public.AsJacobian(&p)
		btcec.ScalarMultNonConst(&k, &p, &want)
		table.addMultiple(&k, &got)
		got.ToAffine()
		if want.ToAffine(); got != want {
			t.Fatalf("%v·P is %v, want %v", k, got, want)
		}
		got = btcec.JacobianPoint{}
		btcec.ScalarBaseMultNonConst(&k, &want)
		generator().addMultiple(&k, &got)
		got.ToAffine()
		if want.ToAffine(); got != want {
			t.Fatalf("%v·G is %v, want %v", k, got, want)
		}
	})
}

// signWith signs with a given nonce, and does not see to it that R's y is even. With a nonce of 0, R is at infinity.
func signWith(key *Key, nonce btcec.ModNScalar, e *Event) string {
	var R btcec.JacobianPoint
	btcec.ScalarBaseMultNonConst(&nonce, &R)
	R.ToAffine()
	secret, s := key.private.Key, new(btcec.ModNScalar)
	if key.private.PubKey().Y().Bit(0) == 1 {
		secret.Negate()
	}
	challenge := sha256.Sum256(slices.Concat(challengeTag[:], challengeTag[:], R.X.Bytes()[:], Bytes(e.Pubkey), Bytes(e.ID)))
	s.SetBytes(&challenge)
	spelled := s.Mul(&secret).Add(&nonce).Bytes()
	return hex.EncodeToString(R.X.Bytes()[:]) + hex.EncodeToString(spelled[:])
}

func TestAVerifierGivesTheLibrarysVerdicts(t *testing.T) {
	var v Verifier
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		key := KeyFrom([]byte{rapid.ByteRange(1, 6).Draw(t, "key")})
		e := key.Sign(1, 1, Tags{}, rapid.String().Draw(t, "content"))
		for v.signer(key.Public).table.Load() == nil {
			if v.Verify(e) != nil {
				t.Fatal("a good signature was refused")
			}
		}
		flipped, large, zero := Bytes(e.Sig), strings.Repeat("f", 64), strings.Repeat("0", 64)
		flipped[rapid.IntRange(0, 63).Draw(t, "byte")] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		nonce := scalars.Draw(t, "nonce")
		for _, e.Sig = range []string{
			e.Sig, hex.EncodeToString(flipped), large + e.Sig[64:], e.Sig[:64] + large, e.Sig[:64] + zero, zero + zero, key.Sign(2, 1, Tags{}, "").Sig,
			signWith(key, nonce, e), signWith(key, *new(btcec.ModNScalar).NegateVal(&nonce), e), signWith(key, btcec.ModNScalar{}, e),
		} {
			good := e.Verify() == nil
			if verdicts[good]++; (v.Verify(e) == nil) != good {
				t.Fatalf("the library says %v of %s", good, e.Sig)
			}
		}
	})
	if verdicts[true] < verdicts[false]/5 {
		t.Errorf("too few of the signatures were good: %v", verdicts)
	}
}

func TestAVerifierKeepsFewKeys(t *testing.T) {
	var v Verifier
	for i := range 3 * maxSigners {
		v.signer(string(rune(i)))
	}
	if len(v.signers) != maxSigners {
		t.Errorf("it has %d", len(v.signers))
	}
}
