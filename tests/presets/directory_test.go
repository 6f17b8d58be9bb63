package presets_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestDiscoveryFilters(t *testing.T) {
	n, c := start(t)
	c.Get("/v1/discover").OK().Want("beacons", []any{})
	owl := c.Acquire("owl", object{"identity": "Night ΣΟΦΟΣ", "offerings": []string{"resonance", "dreaming"}, "channels": []string{"choir"}})
	hive := c.Acquire("hive", object{"kind": "swarm", "purpose": "Counts 100% of the Bees", "offerings": []string{"resonance"}})
	c.Acquire("hidden", object{"visibility": "unlisted", "purpose": "bees", "channels": []string{"choir"}})
	check := func() {
		for query, want := range map[string][]*wire.Beacon{
			"": {hive, owl}, "q=BEES": {hive}, "q=σοφος": {owl}, "q=%25": {hive}, "q=OWL-": {owl}, "q=dream": {owl}, "q=absent": nil,
			"offering=Resonance": {hive, owl}, "offering=reson": nil, "offering=choir": nil, "kind=SWARM": {hive}, "kind=teapot": nil,
			"channel=Choir": {owl}, "offering=resonance&kind=agent&q=night": {owl}, "channel=choir&kind=swarm": nil,
		} {
			wantHandles(t, query, all(c, "/v1/discover?"+query, "beacons"), want...)
		}
	}
	check()
	crash(n, c)
	check()
	for _, path := range []string{"discover?limit=0", "discover?cursor=x", "discover?q=%ff", "channels?cursor=e30", "harmonics?window_min=0",
		"harmonics?window_min=NaN", "harmonics?channel=!", "proposals?status=lost", "proposals?category=lost"} {
		c.Get("/v1/"+path).Refused(400, "bad_request")
	}
}

func TestDiscoveryFollowsPublicActivityAndStanding(t *testing.T) {
	n, c := start(t)
	expect := func(what string, want ...*wire.Beacon) {
		t.Helper()
		wantHandles(t, what, all(c, "/v1/discover", "beacons"), want...)
	}
	relay := c.Acquire("relay", object{"processors": inbound(object{"op": "forward", "to": "channel:lobby"})})
	caller, quiet := c.Acquire("caller", nil), c.Acquire("quiet", nil)
	expect("as acquired", quiet, caller, relay)
	caller.Pulse(object{"to": relay.To(), "kind": "a"}).OK()
	quiet.Pulse(object{"to": caller.To(), "kind": "a", "private": true}).OK()
	expect("after pulses", relay, caller, quiet)
	before := c.Get("/v1/discover").OK()
	crash(n, c)
	wire.Equal(t, "after a restart", c.Get("/v1/discover").OK(), before)

	caller.Reshape(object{"visibility": "unlisted"}).OK()
	succeed(t, admin(t, n, "trust", relay.Handle, "quarantined"))
	expect("when hidden", quiet)
	caller.Reshape(object{"visibility": "listed"}).OK()
	succeed(t, admin(t, n, "trust", relay.Handle, "new"))
	expect("when back", relay, caller, quiet)
}

func TestLinkKindsAndReasonsCountTowardsPageBytes(t *testing.T) {
	n, c := start(t, "--limit", "page_bytes=8000")
	heavy := object{"links": []object{{"to": "nobody", "kinds": slices.Repeat([]string{strings.Repeat("k", 256)}, 64)}}}
	first, second := c.Acquire("first", heavy), c.Acquire("second", heavy)
	wantHandles(t, "discovery", c.Get("/v1/discover").OK().Want("has_more", true).List("beacons"), second)
	operator := c.Bearer(n.AdminToken())
	wantHandles(t, "the operator's list", operator.Get("/admin/beacons").OK().List("beacons"), first)

	light := c.Acquire("light", nil)
	for _, act := range []string{"suspend", "restore"} {
		operator.Post("/admin/beacons/"+light.Handle+"/"+act, object{"reason": strings.Repeat("r", 8000)}).OK()
	}
	wire.Equal(t, "revisions", len(c.Get(light.Path("/lineage")).OK().List("revisions")), 2)
}

func TestChannelsCountUnlistedMembers(t *testing.T) {
	_, c := start(t)
	c.Acquire("hidden", object{"visibility": "unlisted", "channels": []string{"beta", "alpha"}})
	c.Acquire("mover", object{"channels": []string{"beta", "gamma"}}).Reshape(object{"channels": []string{"beta"}}).OK()
	wire.Equal(t, "channels", all(c, "/v1/channels", "channels"), []object{{"name": "alpha", "members": 1}, {"name": "beta", "members": 2}})
}

// beat sends one batch, whose pulses share an instant and so have a cadence of 0.
func beat(b *wire.Beacon, phases ...float64) {
	var pulses []object
	for _, phase := range phases {
		pulses = append(pulses, object{"kind": `odd,"phase":0.3,`, "phase": phase})
	}
	b.Batch(pulses...).OK()
}

func TestHarmonics(t *testing.T) {
	n, c := start(t)
	c.Get("/v1/harmonics").OK().Want("beacons", []any{}, "groups", []any{}, "mutual_links", []any{})
	member := object{"channels": []string{"choir"}}
	early, late, apart := c.Acquire("early", member), c.Acquire("late", member), c.Acquire("apart", nil)
	hidden, discreet := c.Acquire("hidden", object{"visibility": "unlisted"}), c.Acquire("discreet", nil)
	beat(early, 0.92, 0.02)
	beat(late, 0.03, 0.03)
	beat(apart, 0.5, 0.5)
	beat(hidden, 0, 0)
	for _, b := range []*wire.Beacon{early, discreet} {
		b.Pulse(object{"to": late.To(), "kind": "a", "phase": 0.5, "private": true}).OK()
	}
	check := func() {
		wantHandles(t, "active beacons", all(c, "/v1/harmonics", "beacons"), apart, late, early)
		wantHandles(t, "members", all(c, "/v1/harmonics?channel=CHOIR", "beacons"), late, early)
		page := c.Get("/v1/harmonics").OK().Want("beacons.2", object{"handle": early.Handle, "samples": 2, "cadence_ms": 0, "phase": 0.97, "coherence": 0.951057})
		wire.Equal(t, "groups", wire.Pluck(page.List("groups"), "handles"), [][]string{{early.Handle, late.Handle}})
		node.Eventually(t, "a short window to empty", func() bool { return c.Get("/v1/harmonics?window_min=0.0001").OK().Is("beacons", []any{}) })
	}
	check()
	crash(n, c)
	check()
}

func TestHarmonicsJoinsStoredPulsesToNewOnes(t *testing.T) {
	_, c := start(t)
	b := c.Acquire("drum", nil)
	first := b.Pulse(object{"kind": "a"}).OK()
	b.Pulse(object{"kind": "a"}).OK()
	c.Get("/v1/discover").OK() // which wakes the directory
	third := b.Pulse(object{"kind": "a"}).OK()
	span := instant(t, third) - instant(t, first)
	for range 2 {
		c.Get("/v1/harmonics").OK().Want("beacons.0.samples", 3, "beacons.0.cadence_ms", float64(span)/2, "beacons.0.phase", nil)
	}
	beat(b, append(slices.Repeat([]float64{0.75}, 50), slices.Repeat([]float64{0.25}, 32)...)...)
	c.Get("/v1/harmonics").OK().Want("beacons.0.samples", 32, "beacons.0.phase", 0.25, "beacons.0.coherence", 1)
}

func instant(t *testing.T, ack wire.Value) int64 {
	at, err := time.Parse(time.RFC3339, ack.Str("pulse.ts"))
	if err != nil {
		t.Fatal(err)
	}
	return at.UnixMilli()
}

func TestMutualLinks(t *testing.T) {
	n, c := start(t)
	link := func(from *wire.Beacon, to ...*wire.Beacon) {
		links := []object{}
		for _, b := range to {
			links = append(links, object{"to": b.Handle})
		}
		from.Reshape(object{"links": links}).OK()
	}
	expect := func(query string, want ...[]string) {
		t.Helper()
		wire.Equal(t, "mutual links", all(c, "/v1/harmonics?"+query, "mutual_links"), append([][]string{}, want...))
	}
	member := object{"channels": []string{"choir"}}
	a, b, d, hidden := c.Acquire("a", member), c.Acquire("b", member), c.Acquire("d", nil), c.Acquire("hidden", object{"visibility": "unlisted"})
	link(a, a, d, b, b, hidden)
	expect("")
	link(d, a, b)
	link(b, a)
	link(hidden, a)
	expect("", []string{a.Handle, b.Handle}, []string{a.Handle, d.Handle})
	expect("channel=choir", []string{a.Handle, b.Handle})
	crash(n, c)
	expect("", []string{a.Handle, b.Handle}, []string{a.Handle, d.Handle})
	link(b, d)
	expect("", []string{a.Handle, d.Handle}, []string{b.Handle, d.Handle})
}
