// Package limits tries the limits that no other suite does at their edge, and sees that none is left out.
package limits

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

func TestMain(m *testing.M) { node.Main(m) }

func serve(t *testing.T, limit string) *wire.Client {
	return wire.Connect(t, node.Start(t, "--limit", "pow_bits=4", "--limit", limit).URL)
}

func inbound(steps ...object) object { return object{"processors": object{"inbound": steps}} }

// sized returns the value of a shape that is so many bytes in canonical form.
func sized(bytes int, shape func(padding string) any) any {
	return shape(strings.Repeat("x", bytes-len(wire.Canonical(shape("")))))
}

func nested(depth int) object {
	if depth == 0 {
		return object{}
	}
	return object{"items": nested(depth - 1)}
}

func TestAShapeAtEachLimitPassesAndOneOverIsRefused(t *testing.T) {
	c := serve(t, "links_per_beacon=3")
	alice, limits := c.Acquire("alice", nil), c.Get("/v1/limits").OK().Get("limits")
	var links []object
	for range 4 {
		links = append(links, object{"to": c.Acquire("bob", nil).Handle})
	}
	search := object{"path": "payload.a", "cmp": "contains", "value": "x"}
	for limit, changes := range map[string]func(n int) object{
		"links_per_beacon": func(n int) object { return object{"links": links[:n]} },
		"schema_depth":     func(n int) object { return object{"signal_schema": nested(n)} },
		"schema_bytes": func(n int) object {
			return object{"signal_schema": sized(n, func(padding string) any { return object{"title": padding} })}
		},
		"processor_bytes": func(n int) object {
			return object{"processors": sized(n, func(padding string) any {
				return object{"inbound": []object{{"op": "filter", "where": []object{{"path": "kind", "cmp": "eq", "value": padding}}}}}
			})}
		},
		"processor_steps": func(n int) object { return inbound(slices.Repeat([]object{{"op": "echo"}}, n)...) },
		"processor_searches": func(n int) object {
			return inbound(object{"op": "filter", "where": slices.Repeat([]object{search}, n)})
		},
		"window_size":  func(n int) object { return inbound(object{"op": "window", "size": n, "aggregate": []string{"count"}}) },
		"throttle_max": func(n int) object { return inbound(object{"op": "throttle", "max": n, "per_seconds": 1}) },
	} {
		most := int(limits.Int(limit))
		alice.Reshape(changes(most)).OK()
		over := alice.Reshape(changes(most + 1))
		if over.Status/100 != 4 {
			t.Fatalf("one over %s got %d", limit, over.Status)
		}
		over.Want("error.detail.limit", limit, "error.detail.max", most)
	}
}

func TestReshapesBeaconsAndLoginsShareOneRate(t *testing.T) {
	alice := serve(t, "changes_per_min=4").Acquire("alice", nil).Login()
	alice.Another("second", nil)
	for i := range 2 {
		alice.Reshape(object{"purpose": fmt.Sprint(i)}).OK()
	}
	alice.Reshape(object{"purpose": "over"}).Refused(429, "rate_limited").Want("detail.limit", "changes_per_min")
}

func TestALargeReshapeCountsAsSeveral(t *testing.T) {
	alice := serve(t, "changes_per_min=4").Acquire("alice", nil)
	alice.Reshape(object{"purpose": strings.Repeat("p", 16_000)}).OK() // three
	alice.Reshape(object{"identity": "small"}).OK()                    // two, since its revision has the purpose too
	alice.Reshape(object{"identity": "over"}).Refused(429, "rate_limited").Want("detail.limit", "changes_per_min")
}
