package clients

import (
	"testing"

	"beacon/tests/node"
)

// Every client starts at the leader, so each loses its node while the others have nobody to commit for them.
func TestEachClientCarriesOnWhenItsNodeIsKilled(t *testing.T) {
	t.Parallel()
	leader, others := node.Leader(t, node.StartCluster(t, 3, "--profile", "swarm")...)
	urls, dir := []string{leader.URL, others[0].URL, others[1].URL}, home(t, leader)
	senders, listeners := map[string]*script{}, map[string]*script{}
	send := func(payload int) {
		for handle, s := range senders {
			s.begin("pulse", handle, object{"to": "beacon:" + handle, "kind": "count", "payload": payload})
		}
	}
	receive := func(payload int) {
		for handle, s := range listeners {
			s.goOn()
			s.next("pulse").Want("payload", payload, "id", senders[handle].hear().Str("ok.pulse.id"))
		}
	}
	for _, f := range languages {
		senders[f.name], listeners[f.name] = f.start(t, dir, "driver"), f.start(t, dir, "driver")
		for _, s := range []*script{senders[f.name], listeners[f.name]} {
			s.call("agent", f.name+".key", object{"handle": f.name}, named{"base": urls})
		}
		listeners[f.name].begin("follow", "/v1/beacons/"+f.name+"/inbox")
		listeners[f.name].next("ready")
	}
	send(0)
	receive(0)
	goCarriesThrough(t, goFox(t, urls...), func() {
		send(1)
		leader.Kill()
	})
	receive(1)
	send(2)
	receive(2)
}
