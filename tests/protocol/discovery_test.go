package protocol

import (
	"net/http"
	"strings"
	"testing"

	"beacon/tests/wire"
)

func TestDiscoveryDescribesTheNodeAndOutlivesARestart(t *testing.T) {
	n, c := serve(t)
	discovery := c.Get("/.well-known/beacon.json").OK().Want(
		"domain", "localhost", "base_url", n.URL, "websocket", "ws"+strings.TrimPrefix(n.URL, "http")+"/v1/ws", "server_key.alg", "Ed25519")
	discovery.Get("version")
	for _, path := range []string{"/healthz", "/readyz", "/charter"} {
		c.Get(path).OK()
	}
	crash(n, c)
	c.Get("/.well-known/beacon.json").OK().Want("", discovery)
}

func TestThePublicURLNamesTheNode(t *testing.T) {
	_, c := serve(t, "--public-url", "https://relay.example.org/", "--limit", "pow_bits=4")
	c.Get("/.well-known/beacon.json").OK().Want(
		"domain", "relay.example.org", "base_url", "https://relay.example.org", "websocket", "wss://relay.example.org/v1/ws")
	alice := c.Acquire("alice", nil)
	alice.Grant.Want("beacon.url", "https://relay.example.org/b/"+alice.Handle)
}

func TestEachProfileListsItsLimits(t *testing.T) {
	t.Parallel()
	limits := map[string][2]int{
		"pow_bits": {18, 8}, "beacons_per_entity": {5, 10_000}, "hop_limit": {8, 8}, "fanout_budget": {256, 100_000},
		"pulses_per_min_new": {30, 0}, "pulses_per_min_established": {120, 0}, "pulses_per_min_trusted": {600, 0},
		"channel_members": {256, 100_000}, "payload_bytes": {49_152, 49_152}, "wave_bytes": {4 << 20, 64 << 20},
		"message_bytes": {65_536, 1 << 20}, "body_bytes": {262_144, 4 << 20}, "batch_pulses": {100, 1000},
		"ws_messages_per_s": {25, 0}, "subscriptions_per_socket": {32, 4096}, "streams_per_entity": {10, 0},
		"requests_per_min_per_address": {600, 0}, "acquires_per_hour_per_address": {60, 0},
		"connections_per_address": {1000, 0}, "quarantine_after_rejections": {1000, 0},
	}
	for column, args := range [][]string{nil, {"--profile", "swarm"}} {
		t.Run([]string{"public", "swarm"}[column], func(t *testing.T) {
			_, c := serve(t, args...)
			listed := c.Get("/v1/limits").OK().Get("limits")
			for name, values := range limits {
				listed.Want(name, values[column])
			}
			for _, purpose := range []string{"acquire", "beacon"} {
				c.Get("/v1/challenge?purpose="+purpose).OK().Want("difficulty", limits["pow_bits"][column])
			}
			c.Acquire("alice", nil)
		})
	}
}

func TestWhatIsNotARouteIsRefusedInTheProtocolsShape(t *testing.T) {
	_, c := swarm(t)
	for _, path := range []string{"/v1/nothing", "/v2/limits", "/v1/beacons/", "/v1/beacons/nobody", "/v1/beacons/nobody/emissions", "/v1/beacons/bcn_0"} {
		c.Get(path).Refused(404, "not_found")
	}
	for _, reply := range []wire.Reply{c.Do(http.MethodDelete, "/v1/limits", nil), c.Get("/v1/acquire")} {
		reply.Failed(reply.Str("error.code"))
		if reply.Status/100 != 4 {
			t.Errorf("a wrong method got %d", reply.Status)
		}
	}
}
