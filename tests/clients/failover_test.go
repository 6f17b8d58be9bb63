package clients

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"beacon/tests/wire"
)

// together is each for tests that mostly wait: all run at once, however few cores there are.
func together(t *testing.T, test func(*testing.T, flavour), inGo func(*testing.T)) {
	t.Parallel()
	var all sync.WaitGroup
	defer all.Wait()
	all.Go(func() { t.Run("go", inGo) })
	for _, f := range flavours {
		all.Go(func() { t.Run(f.name, func(t *testing.T) { test(t, f) }) })
	}
}

// The tests' patience is shorter than the silence after which a client with one address gives up, so a client that did
// not probe would fail here.
func TestAKilledAndThenAFrozenNodeAreLeft(t *testing.T) {
	together(t, func(t *testing.T, f flavour) {
		n := swarm(t)
		door, urls := doors(t, n)
		dir := home(t, n)
		sender, listener := f.start(t, dir, "driver"), f.start(t, dir, "driver")
		sender.call("agent", "fox.key", fox, named{"base": urls, "patience": 50})
		listener.call("agent", "fox.key", fox, named{"base": urls})
		listener.begin("follow", inbox)
		listener.next("ready")
		for i, fail := range []func(){door[0].kill, door[1].freeze} {
			fail()
			listener.goOn()
			sender.call("pulse", "fox", toFox(i))
			listener.next("pulse").Want("payload", i)
		}
		wire.Equal(t, "the inbox", wire.Pluck(sender.call("inbox", "fox").List("pulses"), "payload"), []int{0, 1})
		sender.call("converse", []object{{"op": "ping"}}, 2, named{"several": true}).Want("0.type", "auth", "1.type", "pong")
	}, goLeavesKilledAndFrozen)
}

// spoilBoth has the first request for a path meet a fault, through whichever address the client is at.
func spoilBoth(proxies []*proxy, path string, spoil fault) {
	var once sync.Once
	for _, p := range proxies {
		p.spoil(path, func(w http.ResponseWriter, r *http.Request, node http.Handler) {
			serve := node.ServeHTTP
			once.Do(func() { serve = func(w http.ResponseWriter, r *http.Request) { spoil(w, r, node) } })
			serve(w, r)
		})
	}
}

func TestALostReplyIsSettledThroughAnotherNode(t *testing.T) {
	together(t, func(t *testing.T, f flavour) {
		n := swarm(t)
		both := []*proxy{newProxy(t, n), newProxy(t, n)}
		base := named{"base": []string{both[0].URL, both[1].URL}}
		s := f.start(t, home(t, n), "driver")

		spoilBoth(both, "/v1/acquire", loseReply)
		s.call("acquire", fox, nil, base).Want("beacon.handle", "fox", "entity.handle", "fox")
		spoilBoth(both, "/v1/beacons", loseReply)
		s.call("acquire_beacon", object{"handle": "cub"}).Want("beacon.handle", "cub")
		for rev, fault := range []fault{loseReply, refuse(503, "unavailable", "3600")} {
			spoilBoth(both, "/v1/beacons/fox", func(w http.ResponseWriter, r *http.Request, node http.Handler) {
				spoilBoth(both, "/v1/beacons/fox", fault) // after the reading, the change
				node.ServeHTTP(w, r)
			})
			s.call("reshape", "fox", object{"purpose": fmt.Sprint(rev)}, "why").Want("revision.rev", rev+1, "beacon.rev", rev+1)
		}
		spoilBoth(both, "/v1/beacons/fox", func(w http.ResponseWriter, r *http.Request, node http.Handler) {
			spoilBoth(both, "/v1/beacons/fox", loseReply)
			node.ServeHTTP(w, r)
		})
		s.refused("rev_conflict", "reshape", "fox", object{"purpose": "late"}, "why", named{"base_rev": 0})

		spoilBoth(both, "/v1/proposals", loseReply)
		s.refused("unreachable", "propose", object{"category": "other", "title": "Once", "body": "Only once."})
		wire.Equal(t, "proposals", len(s.call("proposals").List("proposals")), 1)

		s.call("agent", "owl.key", object{"handle": "owl"}, base)
		spoilBoth(both, "/v1/auth", loseReply)
		s.call("auth", "owl.key", base)
		s.call("me").Want("entity.handle", "owl")
	}, goSettlesLostReplies)
}

func TestAnotherServerKeyGetsNoAPIKey(t *testing.T) {
	other := swarm(t)
	together(t, func(t *testing.T, f flavour) {
		n := swarm(t)
		door, urls := doors(t, n)
		door[1].target.Store(other)
		s := f.start(t, home(t, n), "driver")
		door[1].freeze() // or on a stalled machine the stranger could be the first to answer
		key := s.call("agent", "fox.key", fox, named{"base": urls})
		door[1].frozen.Store(false)

		door[0].kill()
		s.call("pulse", "fox", toFox(1))
		wire.Equal(t, "the API key after a restart", s.call("agent", "fox.key", fox, named{"base": urls[1:]}), key)
		s.refused("unreachable", "agent", "fox.key", fox, named{"base": urls[:2], "patience": 1})
		s.call("new", named{"base": urls[1:], "pin": s.call("server_key")})
		s.call("beacon", "fox")
		wire.Equal(t, "an API key reached the stranger", door[1].sawKey.Load(), false)
	}, func(t *testing.T) { commandsKeepToTheirCluster(t, other) })
}
