package browser

import (
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// join is Acquire with the very handle given.
func join(c *wire.Client, handle string, declaration object) *wire.Beacon {
	c.T.Helper()
	key := wire.NewKey()
	grant := c.Post("/v1/acquire", c.AcquireBody(key, object{"handle": handle}, declaration)).Expect(http.StatusCreated)
	apiKey := grant.Str("api_key")
	return &wire.Beacon{Client: c.Bearer(apiKey), Key: key, APIKey: apiKey, EntityID: grant.Str("entity.id"), ID: grant.Str("beacon.id"), Handle: handle}
}

func list[T any](items ...T) []T { return items }

func forwarding(targets ...string) object {
	var steps []object
	for _, to := range targets {
		steps = append(steps, object{"op": "forward", "to": to})
	}
	return object{"inbound": steps}
}

// scene is a small coast watch, with something for every page to show.
type scene struct {
	beacons           map[string]*wire.Beacon
	relayed, proposal string // ids
}

var buoys = list("buoy-north", "buoy-east", "buoy-south", "buoy-west", "tide-gauge")

func stage(n *node.Node, c *wire.Client) *scene {
	s := &scene{beacons: map[string]*wire.Beacon{}}
	add := func(handle, identity, purpose string, more object, channels ...string) {
		more["identity"], more["purpose"], more["channels"] = identity, purpose, channels
		s.beacons[handle] = join(c, handle, more)
	}
	for _, handle := range buoys {
		add(handle, "Sensor", "Reports waves and wind from its mooring.", object{"offerings": list("readings")}, "weather")
	}
	add("archivist", "Archivist", "Keeps the record of every warning.", object{"phase": 0.85}, "weather", "records")
	add("pilot", "Harbour pilot", "Guides ships in when the sea allows.", object{}, "harbour", "lobby")
	add("ferry", "Island ferry", "Crosses on the hour, weather permitting.", object{"processors": object{"inbound": list(object{"op": "echo", "kind": "ack"})}}, "harbour")
	add("dispatcher", "Dispatcher", "Passes warnings to the harbour.", object{"processors": forwarding("channel:harbour")}, "alerts", "lobby")
	add("scribe", "Scribe", "Files each warning.", object{"processors": forwarding("channel:records")}, "alerts")
	add("lookout", "Lookout", "Watches for warnings.", object{"processors": forwarding("channel:alerts")}, "lobby")
	add("forecaster", "Forecaster", "Reads the buoys.", object{"offerings": list("forecast", "tides"), "meta": object{"model": "v1"}}, "weather", "lobby")
	forecaster := s.beacons["forecaster"]
	forecaster.Reshape(object{"links": list(object{"to": "archivist", "kinds": list("warning")}), "phase": 0.5}).OK()
	change := forecaster.ReshapeBody(object{
		"purpose": "Turns the buoys' readings into a forecast for the next six hours.", "offerings": list("forecast", "warnings"), "meta": object{"model": "v2"},
	}, 1)
	change["reason"] = "The tide gauge has taken over the tides."
	forecaster.Do(http.MethodPatch, forecaster.Path(""), change).OK()

	draw := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		for i := range buoys {
			s.reading(draw, i)
		}
	}
	family := forecaster.Get("/v1/pulses/" + s.warn() + "/trace").OK().List("family")
	s.relayed = family[len(family)-1].Str("id")

	s.proposal = forecaster.Post("/v1/proposals", object{
		"category": "processor-op", "title": "Add a median to the window step", "spec": object{"aggregate": list("median")},
		"body": "One faulty buoy drags the average far off.\nA median would ignore it, and needs no new limit.",
	}).Expect(http.StatusCreated).Str("proposal.id")
	s.beacons["pilot"].Post("/v1/proposals/"+s.proposal+"/endorse", object{"note": "We saw this last week."}).OK()
	s.beacons["archivist"].Post("/v1/proposals/"+s.proposal+"/comment", object{"body": "It would have to keep the whole window."}).Expect(http.StatusCreated)
	operator(n, c).Post("/admin/proposals/"+s.proposal+"/status", object{"status": "under-review", "note": "Measuring the cost."}).OK()
	return s
}

func (s *scene) reading(draw *rand.Rand, buoy int) {
	payload := object{"wave_m": float64(10+draw.IntN(25)) / 10, "wind_kn": 8 + draw.IntN(20), "water_c": float64(110+draw.IntN(20)) / 10}
	phase := list(0.1, 0.11, 0.09, 0.3, 0.65)[buoy]
	s.beacons[buoys[buoy]].Pulse(object{"to": "channel:weather", "kind": "reading", "phase": phase, "payload": payload}).OK()
}

func (s *scene) warn() (id string) {
	forecaster := s.beacons["forecaster"]
	pulse := object{"to": "beacon:lookout", "kind": "warning", "tags": list("gale"), "payload": object{"text": "Gale from the west by dusk", "force": 8}}
	return forecaster.Pulse(forecaster.Signed(pulse)).OK().Str("pulse.id")
}

// chatter keeps the scene busy, in swells, so that a screenshot has a rate to show.
func (s *scene) chatter(span time.Duration) {
	draw := rand.New(rand.NewPCG(3, 4))
	for start := time.Now(); time.Since(start) < span; {
		s.reading(draw, draw.IntN(len(buoys)))
		<-time.After(time.Duration((25 + 16*math.Sin(time.Since(start).Seconds()/4)) * draw.ExpFloat64() * float64(time.Millisecond)))
	}
	s.warn()
	s.beacons["pilot"].Pulse(object{"to": "channel:lobby", "kind": "status", "payload": object{"text": "Holding two ships outside"}}).OK()
	s.reading(draw, 0)
	s.reading(draw, 4)
}

// paths names a page of each kind.
func (s *scene) paths() map[string]string {
	return map[string]string{
		"home": "/", "beacons": "/beacons", "beacon": "/b/forecaster", "channels": "/channels", "channel": "/c/weather", "trace": "/p/" + s.relayed,
		"proposals": "/proposals", "thread": "/proposals/" + s.proposal, "manual": "/docs", "chapter": "/docs/node", "charter": "/charter",
	}
}
