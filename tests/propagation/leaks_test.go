package propagation

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"beacon/tests/wire"
)

// secrecy is a random graph in which the first two beacons exchange private pulses among everyone's public ones.
type secrecy struct {
	swarm
	dice
	beacons []*wire.Beacon
	sent    []wire.Value
}

const secret = "hush-hush"

func TestRandomProcessorsLeakNothingPrivate(t *testing.T) {
	s, arrived := start(t), 0
	live := s.Stream("/v1/firehose")
	stranger := s.Acquire("stranger", nil)
	var private []wire.Value
	for seed := range uint64(30) {
		g := &secrecy{swarm: s, dice: newDice(seed)}
		g.build()
		g.send()
		private = append(private, g.sent...)
		for i, b := range g.beacons {
			for _, pulse := range b.Inbox() {
				if i < 2 && pulse.Is("private", true) {
					arrived, private = arrived+1, append(private, pulse)
				} else {
					wantNoSecret(t, "the inbox of "+b.Handle, pulse)
				}
			}
			wantNoSecret(t, "the emissions of "+b.Handle, b.Emissions(), s.Get(b.Path("/lineage?full=1")).OK(), s.Get("/b/"+b.Handle).Body)
		}
		for _, name := range g.channels {
			wantNoSecret(t, name, s.Pulses("/v1/channels/"+name))
		}
	}
	if arrived < 100 {
		t.Errorf("only %d private pulses arrived", arrived)
	}
	stranger.Pulse(call("*")).OK()
	for i, pulse := range s.Pulses("/v1/firehose") {
		wantNoSecret(t, "the firehose", pulse, live.Pulse().Want("id", pulse.Get("id")))
		if i%4 == 0 {
			wantNoSecret(t, "a public trace", s.Get(tracePath(pulse)).OK())
		}
	}
	for _, pulse := range private {
		stranger.Get(tracePath(pulse)).Refused(http.StatusNotFound, "not_found")
	}
	wantNoSecret(t, "the directory", s.Get("/v1/discover?limit=1000").OK(), s.Get("/v1/harmonics").OK(), s.Get("/v1/channels").OK())
	wantNoSecret(t, "the node's output", s.node.Output())
}

func wantNoSecret(t *testing.T, where string, things ...any) {
	t.Helper()
	if text := wire.Canonical(things); strings.Contains(text, secret) || strings.Contains(text, `"private":true`) {
		t.Fatalf("%s has something private: %.2000s", where, text)
	}
}

// build adds, to the model's steps, those that could keep or move a private pulse's content.
func (g *secrecy) build() {
	mix := func(steps []*step) []any {
		mixed := []any{}
		for _, st := range steps {
			mixed = append(mixed, st, pick(g.dice,
				object{"op": "window", "size": 1 + g.IntN(3), "field": pick(g.dice, "payload", "kind", "tags"), "aggregate": []string{"first", "last"}, "pass": g.IntN(3) > 0},
				object{"op": "rename", "from": "payload.text", "to": "payload.moved"},
				object{"op": "pick", "paths": []string{"payload.text", "payload.n"}},
				object{"op": "phase-align", "period_ms": 1000},
				object{"op": "throttle", "max": 1000, "per_seconds": 1},
			))
		}
		return mixed
	}
	for _, handle := range g.handles {
		processors := object{"inbound": mix(g.steps(1+g.IntN(4), true)), "outbound": mix(g.outbound())}
		g.beacons = append(g.beacons, g.Acquire("owner", object{"handle": handle, "channels": g.memberships(), "links": g.links(), "processors": processors}))
	}
}

func (g *secrecy) send() {
	for round := range 6 {
		from, to := g.beacons[round%2], g.beacons[1-round%2]
		var batch []object
		for i := range 3 {
			text := fmt.Sprint(secret, i)
			batch = append(batch,
				call(to.To(), "private", true, "kind", text, "tags", []string{text}, "payload", object{"text": text, "n": 9}),
				call(pick(g.dice, to.To(), "channel:"+g.channels[0]), "payload", object{"text": "public", "n": 9}))
		}
		for i, result := range from.Batch(batch...).OK().List("results") {
			if i%2 == 0 && result.Has("id") {
				g.sent = append(g.sent, result)
			}
		}
	}
}
