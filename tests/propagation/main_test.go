// Package propagation tests, through the built binary, where a pulse goes and who can see it.
package propagation

import (
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestMain(m *testing.M) { node.Main(m) }

type object = wire.Object

// swarm is a test's own node.
type swarm struct {
	*wire.Client
	node *node.Node
}

func start(t *testing.T, args ...string) swarm {
	t.Parallel()
	n := node.Start(t, append([]string{"--profile", "swarm"}, args...)...)
	return swarm{wire.Connect(t, n.URL), n}
}

func (s swarm) setTrust(b *wire.Beacon, level string) {
	s.T.Helper()
	s.Bearer(s.node.AdminToken()).Post("/admin/entities/"+b.EntityID+"/trust", object{"trust": level}).OK()
}

func inbound(steps ...object) object  { return object{"processors": object{"inbound": steps}} }
func outbound(steps ...object) object { return object{"processors": object{"outbound": steps}} }
func forward(to string) object        { return object{"op": "forward", "to": to} }
func echo() object                    { return object{"op": "echo"} }

func dropAll() object {
	return object{"op": "filter", "where": []object{{"path": "kind", "cmp": "missing"}}}
}

func window(size int) object {
	return object{"op": "window", "size": size, "field": "payload", "aggregate": []string{"count", "sum"}}
}

// in adds channels to a declaration, which may be nil.
func in(declaration object, channels ...string) object {
	if declaration == nil {
		declaration = object{}
	}
	declaration["channels"] = channels
	return declaration
}

func linkTo(beacons ...*wire.Beacon) object {
	var links []object
	for _, b := range beacons {
		links = append(links, object{"to": b.Handle})
	}
	return object{"links": links}
}

// call is a pulse to an address, with further pairs of a key and its value.
func call(to string, pairs ...any) object {
	pulse := object{"to": to, "kind": "call"}
	for i := 0; i < len(pairs); i += 2 {
		pulse[pairs[i].(string)] = pairs[i+1]
	}
	return pulse
}

func wantSpread(t *testing.T, ack wire.Value, delivered, relayed, relayDeliveries int, limits ...string) {
	t.Helper()
	ack.Want("delivered", delivered, "relayed", relayed, "relay_deliveries", relayDeliveries, "limits", append([]string{}, limits...))
}

// only returns the one pulse in a list.
func only(t *testing.T, pulses []wire.Value) wire.Value {
	t.Helper()
	if len(pulses) != 1 {
		t.Fatalf("want one pulse, got %v", pulses)
	}
	return pulses[0]
}

func wantInboxSizes(t *testing.T, beacons []*wire.Beacon, want ...int) {
	t.Helper()
	var got []int
	for _, b := range beacons {
		got = append(got, len(b.Inbox()))
	}
	wire.Equal(t, "pulses in each inbox", got, want)
}
