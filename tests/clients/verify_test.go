package clients

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"beacon/runtime/canon"
	"beacon/tests/node"
	"beacon/tests/wire"
)

// disputed is what JSON libraries disagree on.
var disputed = []string{
	`[1.0,-0.0,-0,0.1,1e21,1e20,1.5e16,1e-6,1e-7,0.00001234,5e-324,1.7976931348623157e308,1.2345678901234567e19]`,
	`[9007199254740991,9007199254740992,9007199254740993,-1700000000000000001,123456789012345678901234567890]`,
	`{"\ud83d\ude00":1,"\uff5e":2,"é":3,"":4,"a":5,"A":6}`,
	`{"10":1,"9":2,"-1":3,"1e1":4,"01":5,"__proto__":{"toJSON":6}}`,
	`["\u0000\b\t\n\f\r\u001f\u007f\u2028\"\\\/<>&",":99999999999999999999",[],{}]`,
}

func randomFloats() string {
	random := rand.New(rand.NewPCG(1, 2))
	var literals []string
	for range 500 {
		if f := math.Float64frombits(random.Uint64()); !math.IsNaN(f) && !math.IsInf(f, 0) {
			literals = append(literals, fmt.Sprintf("%.17e", f))
		}
		literals = append(literals, fmt.Sprintf("%.*e", random.IntN(18), random.Float64()*math.Pow10(random.IntN(34)-10)))
	}
	return "[" + strings.Join(literals, ",") + "]"
}

func TestCanonicalAgreesWithGo(t *testing.T) {
	each(t, languages, func(t *testing.T, f flavour) {
		s := f.acquired(t, swarm(t), named{})
		for _, text := range append(slices.Clone(disputed), randomFloats()) {
			want, err := canon.Append(nil, []byte(text))
			must(t, err)
			fmt.Fprintf(s.in, `["offline",["canonical",%s],null]`+"\n", text) // as it is spelled here
			s.hear().Want("ok", string(want))
			s.call("pulse", "fox", toFox(wire.Raw(want))).
				Want("pulse.sig_verified", true, "pulse.payload", wire.Raw(want), "receipt.payload.payload_hash", canon.Hash(want))
		}
	})
}

// altered returns a copy of a value in which the object at a path has a member changed.
func altered(v wire.Value, path, member string, to any) any {
	var tree any
	decoder := json.NewDecoder(strings.NewReader(v.String()))
	decoder.UseNumber()
	_ = decoder.Decode(&tree) // it was JSON a moment ago
	at := tree
	for step := range strings.FieldsSeq(path) {
		if list, ok := at.([]any); ok {
			at = list[step[0]-'0']
		} else {
			at = at.(object)[step]
		}
	}
	at.(object)[member] = to
	return tree
}

func TestAttestationsOffline(t *testing.T) {
	each(t, languages, func(t *testing.T, f flavour) {
		n := swarm(t)
		s := f.acquired(t, n, named{})
		key, card := s.call("server_key"), s.call("card", "fox")
		ack := s.call("pulse", "fox", toFox(wire.Raw("9007199254740993")))
		batch := s.call("pulses", "fox", []object{toFox(1), {}, toFox(2)})
		n.Kill()

		s.call("offline", "verify_attestation", card, key).Want("valid", true, "type", "beacon-card")
		s.call("offline", "verify_receipt", ack, key).Want("valid", true, "type", "pulse-receipt")
		s.call("offline", "verify_receipt", batch, key).Want("valid", true, "type", "pulse-batch-receipt")
		other := wire.NewKey()
		s.call("offline", "verify_attestation", card, other.Public()).Want("valid", false)
		for _, forged := range []any{altered(card, "payload", "handle", "wolf"), altered(card, "", "sig", "!"), altered(card, "", "alg", "none"), object{}} {
			s.call("offline", "verify_attestation", forged, key).Want("valid", false)
		}
		for _, forged := range []any{
			altered(ack, "pulse", "payload", wire.Raw("9007199254740992")), altered(ack, "", "receipt", card),
			altered(batch, "results 2", "id", "pls_other"), object{"dropped": true},
		} {
			s.call("offline", "verify_receipt", forged, key).Want("valid", false)
		}
		old := object{"type": "beacon-card", "expires_at": "2001-01-01T00:00:00.000Z"}
		s.call("offline", "verify_attestation", object{"payload": old, "alg": "Ed25519", "sig": other.Sign(wire.Canonical(old))}, other.Public()).
			Want("valid", false, "reason", "it expired at 2001-01-01T00:00:00.000Z")
	})
}

func TestLineageOffline(t *testing.T) {
	each(t, languages, func(t *testing.T, f flavour) {
		n := swarm(t)
		s := f.acquired(t, n, named{})
		for _, meta := range []string{`{"a/b~c":[1,2,3],"n":9007199254740993}`, `{"a/b~c":[3],"n":9007199254740992,"__proto__":{"x":1}}`, `{"a/b~c":[3,null,5],"":0}`} {
			s.call("reshape", "fox", object{"meta": wire.Raw(meta)}, "a reason")
		}
		s.call("acquire_beacon", object{"handle": "cub"}, named{"fork_of": "fox"})
		s.call("acquire_beacon", object{"handle": "kit"})
		node.Run(t, nil, "", "admin", "--data", n.Data, "trust", "fox", "trusted")
		key, lean, full := s.call("server_key"), s.call("lineage", "fox"), s.call("lineage", "fox", named{"full": true})
		for _, whole := range []wire.Value{lean, full, s.call("lineage", "cub"), s.call("lineage", "kit")} {
			s.call("offline", "verify_lineage", whole, key).Want("problems", []any{}, "valid", true)
		}
		s.call("offline", "verify_lineage", lean, key).Want("revisions", 5, "head_hash", s.call("card", "fox").Get("payload.head_hash"))

		caught := func(forged any, check string) {
			t.Helper()
			verdict := s.call("offline", "verify_lineage", forged, key).Want("valid", false)
			if !strings.Contains(verdict.String(), `"check":"`+check+`"`) {
				t.Errorf("%s is not among the problems in %s", check, verdict)
			}
		}
		for member, check := range map[string]string{
			"beacon_id": "beacon_id", "ts": "hash", "actor": "actor", "change_kind": "actor", "reason": "hash", "changes": "owner_sig",
			"owner_sig": "owner_sig", "prev_hash": "prev_hash", "snapshot": "diff", "diff": "diff", "hash": "hash", "server_sig": "server_sig",
		} {
			caught(altered(full, "revisions 2", member, "other"), check)
		}
		caught(altered(lean, "revisions 1", "diff", []any{}), "hash")
		caught(altered(lean, "", "domain", "elsewhere.test"), "server_sig")
		r := lean.List("revisions")
		for _, revisions := range [][]any{{}, {r[0], r[2]}, {r[0], r[2], r[1]}, {r[0], r[1], r[1]}} {
			caught(altered(lean, "", "revisions", revisions), "rev")
		}
		caught(altered(lean, "", "has_more", true), "rev")
		caught(altered(lean, "", "revisions", []any{r[0], nil}), "shape")
	})
}
