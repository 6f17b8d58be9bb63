package protocol

import (
	"fmt"
	"sync"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestAnOverloadedNodeShedsRequestsAndSlowsSockets(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"inflight_requests=1", "inflight_bytes=1"} {
		t.Run(limit, func(t *testing.T) {
			_, c := swarm(t, limit)
			alice, bob := c.Acquire("alice", nil), c.Acquire("bob", nil)
			const callers, each = 6, 10
			var load sync.WaitGroup
			for caller := range callers {
				load.Go(func() {
					for i := range each {
						node.Eventually(t, "admission", func() bool {
							reply := alice.Pulse(object{"kind": "retried", "idempotency_key": fmt.Sprint(caller, "/", i)})
							if reply.Status != 200 {
								reply.Refused(503, "unavailable")
							}
							return reply.Status == 200
						})
					}
				})
			}
			socket, pulses := bob.Socket(), numbered("*", 50)
			for _, pulse := range pulses {
				socket.Send(object{"op": "pulse", "beacon": bob.Handle, "pulse": pulse})
			}
			for i := range pulses {
				socket.Reply().Want("type", "ack", "pulse.payload", i)
			}
			load.Wait()
			wire.Equal(t, "alice's pulses", len(alice.Emissions()), callers*each)
			wire.Equal(t, "bob's pulses", len(bob.Emissions()), len(pulses))
		})
	}
}

func TestSocketsThatDropGiveBackWhatTheyHeld(t *testing.T) {
	_, c := swarm(t, "inflight_requests=8")
	alice := c.Acquire("alice", nil)
	for range 20 {
		socket := alice.Socket()
		for _, pulse := range append(numbered("*", 10), object{"no": "kind"}, object{"kind": "lost", "to": "beacon:nobody"}) {
			socket.Send(object{"op": "pulse", "beacon": alice.Handle, "pulse": pulse})
		}
		socket.Close()
	}
	alice.Socket().Ask(object{"op": "pulses", "beacon": alice.Handle, "pulses": numbered("*", 20)}).Want("type", "ack")
}
