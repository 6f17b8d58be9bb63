package lineage

import (
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"beacon/tests/wire"
)

func twelveKeys() object {
	return object{
		"identity": "Alice <&>", "purpose": "To listen", "kind": "swarm", "offerings": []string{"resonance", "dreaming"},
		"frequency": 0.5, "phase": 0.25, "visibility": "unlisted", "signal_schema": object{"required": []string{"phase"}},
		"processors": object{"inbound": []object{{"op": "echo"}}}, "channels": []string{"lobby", "choir"},
		"links": []object{{"to": "bob", "kinds": []string{"presence"}}}, "meta": object{"at": wire.Raw("1800000000123456789"), "none": nil},
	}
}

func wantKeys(v wire.Value, keys object) {
	for key, value := range keys {
		v.Want(key, value)
	}
}

func TestEachKeyCanBeSetAndClearedAlone(t *testing.T) {
	s := start(t)
	b, set := s.Acquire("alice", nil), twelveKeys()
	cleared := object{
		"identity": "", "purpose": "", "kind": "agent", "offerings": []any{}, "frequency": nil, "phase": nil,
		"visibility": "listed", "signal_schema": nil, "processors": nil, "channels": []any{}, "links": []any{}, "meta": nil,
	}
	wantKeys(b.Grant.Get("beacon"), cleared)
	want := maps.Clone(set)
	reply := b.Reshape(set).OK().Want("revision.rev", 1, "revision.changes", set, "revision.reason", nil)
	wantKeys(reply.Get("beacon"), want)
	for key := range set {
		want[key] = cleared[key]
		reply = b.Reshape(object{key: nil}).OK()
		wantKeys(reply.Get("revision.snapshot"), want)
		wantKeys(s.Get(b.Path("")).OK().Want("beacon", reply.Get("beacon")).Get("beacon"), want)
	}
	s.restart()
	wire.Equal(t, "the last revision", s.history(b)[13], reply.Get("revision"))
}

func TestARefusedReshapeChangesNothing(t *testing.T) {
	s := start(t)
	b, stranger := s.Acquire("alice", nil), s.Acquire("mallory", nil)
	patch := func(by *wire.Client, body object) wire.Reply { return by.Do(http.MethodPatch, b.Path(""), body) }
	changes := object{"purpose": "changed"}
	good := b.ReshapeBody(changes, 0)
	with := func(key string, value any) object {
		body := maps.Clone(good)
		body[key] = value
		return body
	}
	patch(s.Client, good).Refused(http.StatusUnauthorized, "unauthorized")
	patch(stranger.Client, good).Refused(http.StatusForbidden, "forbidden")
	patch(b.Client, with("changes", object{"purpose": "other"})).Refused(http.StatusUnauthorized, "bad_signature")
	expected := strings.Join([]string{s.Domain, "reshape", b.ID, "0", wire.Hash(changes)}, "|")
	patch(b.Client, with("signature", stranger.Key.Sign(expected))).Refused(http.StatusUnauthorized, "bad_signature").Want("detail.expected", expected)
	patch(b.Client, with("base_rev", nil)).Refused(http.StatusBadRequest, "bad_request")
	patch(b.Client, b.ReshapeBody(changes, 1)).Refused(http.StatusConflict, "rev_conflict")
	for key, value := range (object{"handle": "other", "trust": "trusted", "phase": 1.5, "kind": "robot", "visibility": "secret", "channels": []string{"a b"}}) {
		b.Reshape(object{"purpose": "changed", key: value}).Refused(http.StatusBadRequest, "bad_request")
	}
	b.Reshape(object{"meta": strings.Repeat("x", 8192)}).Refused(http.StatusRequestEntityTooLarge, "too_large")
	b.Reshape(object{"processors": object{"inbound": []object{{"op": "echo"}, {"op": "window", "size": 0, "aggregate": []string{"count"}}}}}).
		Refused(http.StatusBadRequest, "bad_processor").Want("detail.path", "processors.inbound[1].size")
	s.Get(b.Path("")).OK().Want("beacon", b.Grant.Get("beacon"))

	b.Do(http.MethodPatch, "/v1/beacons/"+b.ID, with("reason", "why")).OK().Want("revision.rev", 1, "revision.reason", "why")
	patch(b.Client, good).Refused(http.StatusConflict, "rev_conflict")
	s.history(b)
}

func TestOfManyReshapesFromOneRevisionExactlyOneWins(t *testing.T) {
	s := start(t)
	b, sender := s.Acquire("alice", nil), s.Acquire("sender", nil)
	for base := range int64(5) {
		rooms, replies := make([]string, 16), make([]wire.Reply, 16)
		var racers sync.WaitGroup
		for i := range rooms {
			rooms[i] = wire.Name("room")
			racers.Go(func() { replies[i] = b.Do(http.MethodPatch, b.Path(""), b.ReshapeBody(channels(rooms[i]), base)) })
		}
		racers.Wait()
		winners := 0
		for i, reply := range replies {
			delivered := 0
			if reply.Status == http.StatusOK {
				winners, delivered = winners+1, 1
			} else {
				reply.Refused(http.StatusConflict, "rev_conflict")
			}
			sender.Pulse(call("channel:"+rooms[i])).OK().Want("delivered", delivered)
		}
		wire.Equal(t, "winners", winners, 1)
	}
	wire.Equal(t, "revisions", len(s.history(b)), 6)
}
