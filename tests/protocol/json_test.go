package protocol

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"beacon/tests/wire"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestMalformedPulsesAreRefusedNamingThePlace(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	for body, place := range map[string]string{
		`{"kind":"a","kind":"b"}`:                              "kind",
		`{"kind":"a","payload":{"spot":{"n":1,"\u006e":2}}}`:   "spot",
		`{"kind":"a","payload":{"spot":"` + "\xff" + `"}}`:     "spot",
		`{"kind":"a","payload":{"spot":"\ud800"}}`:             "spot",
		`{"kind":"a","payload":{"spot":1e999}}`:                "spot",
		`{"kind":"a","payload":{"spot":` + nested(63) + `}}`:   "spot",
		`{"kind":"a","payload":{"spot":` + nested(1e5) + `}}`:  "spot",
		`{"kind":"a","to":"` + alice.To() + `","privat":true}`: "privat",
		`{"kind":"a","Private":true}`:                          "Private",
		`{"payload":{}}`:                                       "kind",
		`{"kind":""}`:                                          "kind",
		`{"kind":7}`:                                           "kind",
		`{"kind":"a","phase":1.0001}`:                          "phase",
		`{"kind":"a","phase":-0.1}`:                            "phase",
		`{"kind":"a","phase":"0.5"}`:                           "phase",
		`{"kind":"a","tags":"x"}`:                              "tags",
		`{"kind":"a","tags":[1]}`:                              "tags",
		`{"kind":"a","private":"true"}`:                        "private",
		`{"kind":"a","to":"everyone"}`:                         "to",
		`{"kind":"a","to":"channel:"}`:                         "to",
		`{"kind":"a","to":"channel:no spaces"}`:                "to",
		`{"kind":"a","hop_limit":-1}`:                          "hop_limit",
		`{"kind":"a","fanout_budget":1.5}`:                     "fanout_budget",
		`{"kind":"a","idempotency_key":7}`:                     "idempotency_key",
		``:                                                     "",
		`[]`:                                                   "",
		`null`:                                                 "",
		`{"kind":"a"`:                                          "",
		`{"kind":"a",}`:                                        "",
		`{"kind":"a"}{"kind":"b"}`:                             "",
		`{"kind":"a","payload":NaN}`:                           "",
		`{"kind":"a","payload":01}`:                            "",
		"{\"kind\":\"a\nb\"}":                                  "",
	} {
		reply := alice.Pulse(wire.Raw(body))
		if reply.Status != 400 {
			t.Errorf("%.80q got %d", body, reply.Status)
			continue
		}
		mentions(t, reply.Failed("bad_request"), place)
	}
	wire.Equal(t, "the firehose", c.Pulses("/v1/firehose"), none)
}

func TestEveryBodyRefusesUnknownFields(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	for path, body := range map[string]object{
		"/v1/acquire":         c.AcquireBody(wire.NewKey(), named("bob"), object{}),
		"/v1/auth":            c.AuthBody(alice.Key),
		"/v1/beacons":         alice.BeaconBody(object{"handle": "second"}, ""),
		"/v1/stream-token":    {"beacon": alice.Handle},
		alice.Path("/pulses"): {"pulses": []any{object{"kind": "a"}}},
	} {
		body["stray"] = 1
		mentions(t, alice.Post(path, body).Refused(400, "bad_request"), "stray")
	}
	mentions(t, c.Post("/v1/acquire", c.AcquireBody(wire.NewKey(), object{"handle": "bob", "stray": 1}, object{})).Refused(400, "bad_request"), "stray")
}

func TestABodyIsJSONHoweverItComes(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	for _, contentType := range []string{"text/plain", "application/x-www-form-urlencoded", "application/json; charset=latin1"} {
		alice.With("Content-Type", contentType).Post(alice.Path("/pulse"), object{"kind": "é"}).OK().Want("pulse.kind", "é")
	}
	alice.Pulse(wire.Raw("\ufeff {\r\n\t\"kind\" : \"marked\" }\n")).OK().Want("pulse.kind", "marked")
	alice.Pulse(wire.Raw(`{"kind":"deep","payload":` + nested(63) + `}`)).OK()
}

func TestPayloadsArriveAndHashInCanonicalForm(t *testing.T) {
	_, c := swarm(t)
	alice := c.Acquire("alice", nil)
	for sent, canonical := range map[string]string{
		`{ "b": 1, "a": {"d": [], "c": null} }`:            `{"a":{"c":null,"d":[]},"b":1}`,
		`[1.0, 1e2, 0.10, -0.0, 1e21, 1e-7, 0.000001]`:     `[1,100,0.1,0,1e+21,1e-7,0.000001]`,
		`[1798884138123456789, -123456789012345678901234]`: `[1798884138123456789,-123456789012345678901234]`,
		`"\u00e9\/<>&\u2028\u007f\u001F\n\ud83d\ude00"`:    "\"é/<>&\u2028\x7f\\u001f\\n😀\"",
		`{"\ufb33":1,"\ud83d\ude00":2,"10":3,"9":4,"":5}`:  "{\"\":5,\"10\":3,\"9\":4,\"😀\":2,\"\ufb33\":1}",
		`null`:  `null`,
		`false`: `false`,
		`""`:    `""`,
	} {
		ack := alice.Pulse(alice.Signed(object{"kind": "form", "to": alice.To(), "payload": wire.Raw(sent)})).OK()
		ack.Want("pulse.sig_verified", true, "receipt.payload.payload_hash", fmt.Sprintf("%x", sha256.Sum256([]byte(canonical))))
		alice.Get(alice.Path("/inbox?limit=1")).OK().Want("pulses.0.payload", wire.Raw(canonical))
	}
}
