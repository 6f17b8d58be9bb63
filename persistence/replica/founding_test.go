package replica

import (
	"errors"
	"strings"
	"testing"
)

func TestWhoFoundsACluster(t *testing.T) {
	fresh, silent := answer{}, answer{err: errors.New("no route")}
	member, withData := answer{greeting: greeting{Cluster: "g"}}, answer{greeting: greeting{HasData: true}}
	newer := answer{err: differs(greeting{Format: 1}, greeting{Format: 2})}
	for _, c := range []struct {
		self  string
		peers []answer
		want  string
	}{
		{"a", []answer{fresh, fresh, fresh}, "founds"},
		{"b", []answer{fresh, fresh, fresh}, "another node"},
		{"a", []answer{fresh, fresh, withData}, "another node"},
		{"c", []answer{fresh, fresh, withData}, "founds"},
		{"a", []answer{withData, fresh, withData}, "only one node may bring data"},
		{"a", []answer{fresh, fresh, silent}, "no answer from c"},
		{"a", []answer{fresh, silent, member}, "waits to be called"},
		{"a", []answer{fresh, fresh, {greeting: greeting{Peers: []string{"z"}}}}, "different --peers"},
		{"a", []answer{fresh, fresh, newer}, "waits: c refuses this node: one node has data format 1 and the other 2"},
		{"a", []answer{fresh, newer, newer}, "stops: c refuses"},
		{"a", []answer{fresh, fresh, {greeting: member.greeting, err: newer.err}}, "stops: c refuses"},
	} {
		for i := range c.peers {
			c.peers[i].address = string(rune('a' + i))
		}
		founders, waiting, err := decide(c.self, c.peers)
		got := "waits: " + waiting
		if err != nil {
			got = "stops: " + err.Error()
		} else if len(founders) == len(c.peers) {
			got = "founds"
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s among %+v %s, want %q", c.self, c.peers, got, c.want)
		}
	}
}
