package lineage

import (
	"net/http"
	"slices"
	"testing"

	"beacon/tests/wire"
)

func payloadSchema(schema object) object { return object{"properties": object{"payload": schema}} }

func carrying(to string, payload any) object {
	return object{"to": to, "kind": "call", "payload": payload}
}

func wantRejected(t *testing.T, reply wire.Reply, paths ...string) {
	t.Helper()
	var got []string
	for _, failure := range reply.Refused(http.StatusUnprocessableEntity, "signal_rejected").List("detail.errors") {
		if got = append(got, failure.Str("path")); failure.Str("message") == "" {
			t.Errorf("no message in %s", failure)
		}
	}
	slices.Sort(got)
	wire.Equal(t, "the paths that failed", got, paths)
}

func TestARejectionListsEachFailureWithItsPath(t *testing.T) {
	s := start(t)
	b := s.Acquire("alice", object{"signal_schema": wire.Raw(`{"$id": "urn:any", "properties": {
		"kind": {"enum": ["call"]}, "phase": {"type": "number"}, "tags": {"maxItems": 1},
		"payload": {"required": ["pattern"], "properties": {"pattern": {"$ref": "#/definitions/day"}, "a/b": {"items": {"maximum": 1}}}}},
		"definitions": {"day": {"format": "date"}}}`)})
	good, bad := carrying("*", object{"pattern": "2027-01-02"}), object{"kind": "other", "tags": []string{"a", "b"}, "payload": object{"pattern": "today", "a/b": []int{1, 2}}}
	wantRejected(t, b.Pulse(bad), "/kind", "/payload/a~1b/1", "/payload/pattern", "/tags")
	s.restart()
	wantRejected(t, b.Pulse(call("channel:room")), "/payload")
	results := b.Batch(good, bad, good).OK().List("results")
	results[1].Failed("signal_rejected")
	wire.Equal(t, "what was sent", wire.Pluck(b.Emissions(), "id"), []any{results[0].Get("id"), results[2].Get("id")})

	b.Reshape(object{"signal_schema": object{"required": []string{"phase"}}}).OK()
	wantRejected(t, b.Pulse(good), "")
	b.Reshape(object{"signal_schema": nil}).OK()
	b.Pulse(bad).OK()
}

func TestTheSendersSchemaComesBeforeItsStepsAndTheTargetsAfter(t *testing.T) {
	s := start(t)
	rename := object{"op": "rename", "from": "payload.before", "to": "payload.after"}
	sender := s.Acquire("sender", object{"signal_schema": payloadSchema(object{"required": []string{"before"}}), "processors": object{"outbound": []object{rename}}})
	target := s.Acquire("target", object{"signal_schema": payloadSchema(object{"properties": object{"after": object{"const": 1}}, "required": []string{"after"}})})
	sender.Pulse(carrying(target.To(), object{"before": 1})).OK().Want("delivered", 1)
	wantRejected(t, sender.Pulse(carrying(target.To(), object{"after": 1})), "/payload")
	wantRejected(t, sender.Pulse(carrying(target.To(), object{"before": 2})), "/payload/after")
}

func TestOnlyADirectCallFromAnotherEntityMeetsTheTargetsSchema(t *testing.T) {
	s := start(t)
	target := s.Acquire("target", object{"signal_schema": false, "channels": []string{"room"}})
	stranger := s.Acquire("stranger", nil)
	wantRejected(t, stranger.Pulse(call(target.To())), "")
	wantRejected(t, stranger.Pulse(object{"to": target.To(), "kind": "call", "private": true}), "")
	target.Another("sibling", nil).Pulse(call(target.To())).OK()
	stranger.Pulse(call("channel:room")).OK()
	stranger.Another("linker", object{"links": []object{{"to": target.Handle}}}).Pulse(call("*")).OK()
	relay := s.Acquire("relay", object{"processors": object{"inbound": []object{{"op": "forward", "to": target.To()}}}})
	stranger.Pulse(call(relay.To())).OK()
	wire.Equal(t, "pulses let in", len(target.Inbox()), 4)
}

func TestTheTargetsRefusalLeavesTheSendersStepsAsTheyWere(t *testing.T) {
	s := start(t)
	target := s.Acquire("target", object{"signal_schema": payloadSchema(object{"properties": object{"sum": object{"maximum": 10}}})})
	sink := s.Acquire("sink", nil)
	sender := s.Acquire("sender", object{"processors": object{"outbound": []object{
		{"op": "forward", "to": sink.To()},
		{"op": "throttle", "max": 6, "per_seconds": 3600},
		{"op": "window", "size": 2, "aggregate": []string{"sum"}},
	}}})
	reading := func(n int) object { return carrying(target.To(), n) }
	sender.Pulse(reading(1)).Expect(http.StatusAccepted)
	wantRejected(t, sender.Pulse(reading(100)), "/payload/sum")
	s.restart()
	sender.Pulse(reading(2)).OK()
	results := sender.Batch(reading(3), reading(100), reading(4), reading(5), reading(100), reading(0)).OK().List("results")
	results[1].Failed("signal_rejected")
	results[4].Failed("signal_rejected")
	wire.Equal(t, "sums", wire.Pluck(target.Inbox(), "payload.sum"), []int{3, 7, 5})
	wire.Equal(t, "relays", wire.Pluck(sink.Inbox(), "payload"), []int{1, 2, 3, 4, 5, 0})
}

func TestAForbiddenSchemaIsRefusedAtReshape(t *testing.T) {
	s := start(t)
	b, deep := s.Acquire("alice", nil), object{}
	for range 12 {
		deep = object{"items": deep}
	}
	b.Reshape(object{"signal_schema": deep}).OK()
	for _, schema := range []any{
		object{"items": deep}, "text", object{"type": "thing"}, payloadSchema(object{"pattern": "a+"}), object{"patternProperties": object{}},
		object{"$ref": "other.json"}, object{"$ref": "#/missing"}, object{"$ref": "#"}, payloadSchema(object{"$id": "inner"}),
	} {
		b.Reshape(object{"signal_schema": schema}).Refused(http.StatusBadRequest, "bad_schema")
		b.Post("/v1/beacons", b.BeaconBody(object{"handle": "more", "signal_schema": schema}, "")).Refused(http.StatusBadRequest, "bad_schema")
	}
	wire.Equal(t, "revisions", len(s.history(b)), 2)
}
