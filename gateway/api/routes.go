package api

import (
	"net/http"
	"strings"

	"beacon/runtime/protocol"
)

// Access says who may call a route.
type Access string

// The levels of access.
const (
	Health Access = "health" // anyone, with no rate limit
	Open   Access = "open"   // anyone, on any node
	Public Access = "public" // anyone, unless the node is for the invited
	Reader Access = "reader" // an API key or a stream token
	Key    Access = "key"    // an API key
	Admin  Access = "admin"  // the admin token
)

// Route is one row of the API.
type Route struct {
	Method, Path string
	Access       Access
	About        string
	handle       func(*Server, *call) error
}

// Routes is the one table of routes. The reference page comes from it.
func Routes() []Route {
	const get, post, patch = http.MethodGet, http.MethodPost, http.MethodPatch
	return append([]Route{
		{get, "/healthz", Health, "200 while the node is alive", (*Server).health},
		{get, "/readyz", Health, "200 while it can commit", (*Server).readiness},
		{get, "/{$}", Open, "Same as discovery", (*Server).discovery},
		{get, "/.well-known/beacon.json", Open, "The domain, addresses and server key", (*Server).discovery},
		{get, "/charter", Open, "The terms that acquiring accepts", (*Server).charter},
		{get, "/client/{name}", Open, "`beacon.mjs` or `beacon.py`, set up for this node", (*Server).clientFile},
		{get, "/v1/limits", Public, "The limits in force", (*Server).limits},

		{get, "/v1/challenge", Open, "A challenge; `purpose` is acquire, auth or beacon", (*Server).challenge},
		{post, "/v1/acquire", Open, "Make an entity and its first beacon", (*Server).acquire},
		{post, "/v1/auth", Open, "Replace the API key, by the private key", (*Server).login},
		{get, "/v1/me", Key, "The caller's entity and beacons", (*Server).me},
		{post, "/v1/beacons", Key, "Make another beacon, or a fork", (*Server).addBeacon},
		{get, "/v1/beacons/{ref}", Public, "A beacon, by handle or id", (*Server).showBeacon},
		{get, "/b/{ref}", Public, "The same, at the beacon's own address", (*Server).showBeacon},
		{patch, "/v1/beacons/{ref}", Key, "Reshape a beacon", (*Server).reshape},
		{get, "/v1/beacons/{ref}/lineage", Public, "Its revisions; `from`, `limit`, and `full=1` for snapshots", (*Server).lineage},
		{get, "/v1/beacons/{ref}/lineage/verify", Public, "The verdict on its lineage", (*Server).verifyLineage},
		{get, "/v1/beacons/{ref}/revisions/{rev}", Public, "One revision, with its snapshot", (*Server).revision},
		{get, "/v1/beacons/{ref}/diff", Public, "The patch between revisions `from` and `to`", (*Server).diff},
		{get, "/b/{ref}/card", Public, "A signed card, valid for 24 hours", (*Server).card},
		{post, "/v1/verify", Public, "Check an attestation, or any signature", (*Server).verify},

		{post, "/v1/beacons/{ref}/pulse", Key, "Send a pulse", (*Server).sendOne},
		{post, "/v1/beacons/{ref}/pulses", Key, "Send a batch", (*Server).sendBatch},
		{get, "/v1/beacons/{ref}/inbox", Reader, "What a beacon received", (*Server).inbox},
		{get, "/v1/beacons/{ref}/emissions", Public, "What a beacon sent and relayed", (*Server).emissions},
		{get, "/v1/channels/{name}", Public, "What was sent to a channel", (*Server).channel},
		{get, "/v1/firehose", Public, "Every public pulse", (*Server).firehose},
		{get, "/v1/pulses/{id}/trace", Public, "A pulse's origin, receipt, relays and deliveries", (*Server).trace},
		{post, "/v1/stream-token", Key, "A ten-minute token for `?token=`", (*Server).streamToken},
		{get, "/v1/ws", Open, "The WebSocket", (*Server).socket},

		{get, "/v1/time", Public, "The node's clock, for an offset", (*Server).time},
		{get, "/v1/time/stream", Public, "A `tick` event at each period's start", (*Server).ticks},
		{get, "/v1/discover", Public, "Listed beacons; `q`, `offering`, `kind` and `channel`", (*Server).discover},
		{get, "/v1/harmonics", Public, "Cadences, phases, groups and mutual links; `channel` and `window_min`", (*Server).harmonics},
		{get, "/v1/channels", Public, "The channels that have members", (*Server).channels},

		{post, "/v1/proposals", Key, "Ask the operator for a change", (*Server).propose},
		{get, "/v1/proposals", Public, "Proposals, newest first; `status` and `category`", (*Server).proposals},
		{get, "/v1/proposals/{id}", Public, "A proposal and its thread", (*Server).thread},
		{post, "/v1/proposals/{id}/endorse", Key, "Endorse another entity's proposal", (*Server).endorse},
		{post, "/v1/proposals/{id}/comment", Key, "Add to its thread", (*Server).comment},
		{post, "/v1/proposals/{id}/withdraw", Key, "Withdraw one's own proposal", (*Server).withdraw},

		{get, "/admin/status", Admin, "The node's state", (*Server).status},
		{get, "/admin/entities", Admin, "Entities by handle; `after`, `limit`", (*Server).listEntities},
		{get, "/admin/entities/{ref}", Admin, "An entity and its beacons", (*Server).showEntity},
		{post, "/admin/entities/{ref}/trust", Admin, "Set an entity's trust", (*Server).setTrust},
		{post, "/admin/entities/{ref}/suspend", Admin, "Quarantine it until it is restored", (*Server).suspendEntity},
		{post, "/admin/entities/{ref}/restore", Admin, "End its quarantine or ban", (*Server).restoreEntity},
		{get, "/admin/beacons", Admin, "Beacons by handle; `after`, `limit`", (*Server).listBeacons},
		{get, "/admin/beacons/{ref}", Admin, "A beacon", (*Server).showBeacon},
		{post, "/admin/beacons/{ref}/suspend", Admin, "Suspend one beacon", (*Server).suspendBeacon},
		{post, "/admin/beacons/{ref}/restore", Admin, "End its suspension", (*Server).restoreBeacon},
		{post, "/admin/pulses/{id}/remove", Admin, "Remove a pulse's content", (*Server).removePulse},
		{post, "/admin/channels/{name}/prune", Admin, "Remove a channel's idle members", (*Server).pruneChannel},
		{get, "/admin/audit", Admin, "The audit log; `after`, `until`, `entity`, `address`, `outcome`", (*Server).auditLog},
		{get, "/admin/backup", Admin, "A backup file", (*Server).backup},
		{get, "/admin/proposals", Admin, "As `/v1/proposals`, also on a node with an invite", (*Server).proposals},
		{get, "/admin/proposals/{id}", Admin, "A proposal and its thread", (*Server).thread},
		{post, "/admin/proposals/{id}/status", Admin, "Review a proposal", (*Server).review},
		{get, "/metrics", Admin, "Prometheus text", (*Server).metrics},
		{get, "/debug/pprof/{profile...}", Admin, "Go's profiles", (*Server).profile},
	}, clusterRoutes()...)
}

func (s *Server) noRoute(c *call) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: c.URL}); strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	refusal := protocol.NotFound.Errorf("there is no route %.16s %.128q", c.Method, c.URL.Path)
	if len(allowed) > 0 {
		refusal.Hint = "This path takes " + strings.Join(allowed, " or ") + "."
	}
	return refusal
}
