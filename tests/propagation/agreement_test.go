package propagation

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"beacon/tests/wire"
)

const (
	nodeHopLimit = 4
	nodeBudget   = 20
)

// graph is one random network, held both by a node and by the model.
type graph struct {
	swarm
	dice
	*model
	t      *testing.T
	owners []*wire.Beacon // each entity's first beacon, which is outside the graph
	real   map[string]*wire.Beacon
}

func TestRandomGraphsAgreeWithTheModel(t *testing.T) {
	s := start(t, "--limit", fmt.Sprint("hop_limit=", nodeHopLimit), "--limit", fmt.Sprint("fanout_budget=", nodeBudget))
	const graphs = 60
	seen, ran := map[string]int{}, 0
	for seed := range uint64(graphs) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			ran++
			g := &graph{swarm: swarm{wire.Connect(t, s.URL), s.node}, dice: newDice(seed), t: t, real: map[string]*wire.Beacon{},
				model: &model{beacons: map[string]*beacon{}, members: map[string][]*beacon{}, seen: seen}}
			g.build()
			sockets := g.listen()
			for range 24 {
				if g.IntN(4) == 0 {
					g.change()
				}
				g.sendSome()
			}
			g.compare(sockets)
		})
	}
	t.Log(seen)
	for _, rule := range []string{
		"hop_limit", "fanout_budget", "missing target", "target already reached", "suspended relayer", "aggregate",
		"echo not passed on", "relay of a dropped original", fmt.Sprint("hop ", nodeHopLimit),
	} {
		if ran == graphs && !t.Failed() && seen[rule] < 10 {
			t.Errorf("the graphs meet %q only %d times", rule, seen[rule])
		}
	}
}

func (b *beacon) processors() object { return object{"inbound": b.inbound, "outbound": b.outbound} }

func (g *graph) build() {
	g.owners = []*wire.Beacon{g.Acquire("steady", nil), g.Acquire("suspect", nil)}
	for _, handle := range g.handles {
		b := &beacon{handle: handle, links: g.links(), inbound: g.inbound(), outbound: g.outbound(), inbox: []pulse{}}
		g.join(b, g.memberships())
		declaration := object{"handle": handle, "channels": b.channels, "links": b.links, "processors": b.processors()}
		g.beacons[handle], g.real[handle] = b, g.owners[pick(g.dice, 0, 0, 0, 1)].Another("", declaration)
		g.t.Log(wire.Canonical(declaration))
	}
}

// listen subscribes to every inbox, on one socket for each entity.
func (g *graph) listen() map[string]*wire.Socket {
	sockets := map[string]*wire.Socket{}
	for _, owner := range g.owners {
		sockets[owner.EntityID] = owner.Socket()
	}
	for handle, b := range g.real {
		sockets[b.EntityID].Ask(object{"op": "subscribe", "beacon": handle, "inbox": true}).Want("type", "subscribed")
	}
	return sockets
}

// change reshapes a beacon, or suspends or restores the second entity.
func (g *graph) change() {
	b := g.beacons[pick(g.dice, g.handles...)]
	var changes object
	switch choice := g.IntN(4); {
	case b.suspended || choice == 0:
		g.suspend(!b.suspended)
		return
	case choice == 1:
		inbound, outbound := g.inbound(), g.outbound()
		if wire.Canonical([]any{inbound, outbound}) == wire.Canonical([]any{b.inbound, b.outbound}) {
			return
		}
		b.inbound, b.outbound = inbound, outbound
		changes = object{"processors": b.processors()}
	default:
		g.join(b, g.memberships())
		b.links = g.links()
		changes = object{"channels": b.channels, "links": b.links}
	}
	g.t.Log(b.handle, "changes", wire.Canonical(changes))
	g.real[b.handle].Reshape(changes).OK()
}

func (g *graph) suspend(suspended bool) {
	g.setTrust(g.owners[1], map[bool]string{true: "quarantined", false: "new"}[suspended])
	for handle, b := range g.beacons {
		if b.suspended = suspended && g.real[handle].EntityID == g.owners[1].EntityID; b.suspended {
			g.t.Log(handle, "is suspended")
		}
	}
}

// sendSome sends one pulse or a batch, and checks what each reply says.
func (g *graph) sendSome() {
	b := g.beacons[pick(g.dice, g.handles...)]
	if b.suspended {
		g.real[b.handle].Pulse(call("*")).Refused(http.StatusForbidden, "suspended")
		return
	}
	var requests []object
	var expected []*spread // nil for a call to nobody
	for range pick(g.dice, 1, 1, 2, 6) {
		p, hops, budget := g.pulse(), pick(g.dice, 0, 1, 2, 99, 99, 99), pick(g.dice, 0, g.IntN(5), g.IntN(10), 99, 99, 99)
		requests = append(requests, call(p.To, "kind", p.Kind, "payload", p.Payload, "tags", p.Tags, "hop_limit", hops, "fanout_budget", budget))
		if p.To == "beacon:"+g.missing {
			expected = append(expected, nil)
		} else {
			expected = append(expected, new(g.send(b, p, min(hops, nodeHopLimit), min(budget, nodeBudget))))
		}
	}
	g.t.Log(b.handle, "sends", wire.Canonical(requests), "up to", len(g.log))
	var results []wire.Value
	if len(requests) == 1 {
		results = []wire.Value{g.real[b.handle].Pulse(requests[0]).Value}
	} else {
		results = g.real[b.handle].Batch(requests...).OK().List("results")
	}
	for i, want := range expected {
		if want == nil {
			results[i].Failed("not_found")
		} else if got := spreadOf(results[i]); wire.Canonical(got) != wire.Canonical(want) {
			g.t.Fatalf("pulse %d of that request: got %+v, want %+v", i, got, *want)
		}
	}
}

func spreadOf(result wire.Value) spread {
	s := spread{int(result.Int("delivered")), int(result.Int("relayed")), int(result.Int("relay_deliveries")), []string{}, result.Is("dropped", true)}
	for _, name := range result.List("limits") {
		s.Limits = append(s.Limits, name.Str(""))
	}
	slices.Sort(s.Limits)
	return s
}

// compare holds every pulse that was stored, and every inbox both polled and live, equal to the model's.
func (g *graph) compare(sockets map[string]*wire.Socket) {
	var log []wire.Value
	for _, b := range g.real {
		log = append(log, b.Emissions()...)
	}
	slices.SortFunc(log, func(a, b wire.Value) int { return cmp.Compare(a.Int("seq"), b.Int("seq")) })
	ids := map[string]string{}
	for i, p := range log {
		ids[p.Str("id")] = fmt.Sprintf("#%d", i)
	}
	g.wantPulses("the log", ids, log, g.log)
	for handle, b := range g.real {
		g.wantPulses("the inbox of "+handle, ids, b.Inbox(), g.beacons[handle].inbox)
	}
	for handle, pulses := range g.drain(sockets) {
		g.wantPulses("the live inbox of "+handle, ids, pulses, g.beacons[handle].inbox)
	}
}

// drain sends each beacon a last pulse, and returns all that the sockets delivered before it.
func (g *graph) drain(sockets map[string]*wire.Socket) map[string][]wire.Value {
	g.suspend(false)
	var lasts []object
	live, open := map[string][]wire.Value{}, map[string]int{}
	for handle, b := range g.real {
		if len(g.beacons[handle].inbound) > 0 {
			b.Reshape(object{"processors": nil}).OK()
		}
		lasts, live[handle] = append(lasts, call(b.To(), "kind", "last")), nil
		open[b.EntityID]++
	}
	g.owners[0].Batch(lasts...).OK()
	for entity, socket := range sockets {
		for open[entity] > 0 {
			delivery := socket.Delivery()
			if handle := delivery.Str("topic")[len("inbox:"):]; delivery.Is("pulse.kind", "last") {
				open[entity]--
			} else {
				live[handle] = append(live[handle], delivery.Get("pulse"))
			}
		}
	}
	return live
}

var pulseID = regexp.MustCompile(`pls_[^"]+`)

func (g *graph) wantPulses(what string, ids map[string]string, got []wire.Value, want []pulse) {
	g.t.Helper()
	for i := range min(len(got), len(want)) {
		fields := object{"root_id": "", "parent_id": ""}
		for _, key := range []string{"id", "root_id", "parent_id", "from_handle", "to", "hops", "kind", "payload", "tags"} {
			if got[i].Has(key) {
				fields[key] = got[i].Get(key)
			}
		}
		text := pulseID.ReplaceAllStringFunc(wire.Canonical(fields), func(id string) string { return ids[id] })
		if text != wire.Canonical(want[i]) {
			g.t.Fatalf("pulse %d of %s:\n got %s\nwant %s", i, what, text, wire.Canonical(want[i]))
		}
	}
	if len(got) != len(want) {
		g.t.Fatalf("%s has %d pulses, want %d", what, len(got), len(want))
	}
}
