package api

import (
	"net/http"
	"strings"

	"beacon/gateway/web/frame"
	"beacon/gateway/web/pages"
	"beacon/persistence/replica"
	"beacon/runtime/lineage"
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

type handle func(*Server, *call) error

// Route is one row of the API.
type Route struct {
	Method, Path string
	Access       Access
	About        string
	handle       handle
	form         form // may be left out
}

// Routes is the one table of routes. The reference page and /openapi.json come from it.
func Routes() []Route {
	const get, post, patch = http.MethodGet, http.MethodPost, http.MethodPatch
	return []Route{
		{get, "/healthz", Health, "200 while the node is alive", (*Server).health, form{reply: health{}, stale: true}},
		{get, "/readyz", Health, "200 while it can commit", (*Server).readiness, form{reply: health{}, stale: true}},
		{get, "/{$}", Open, "The home page, or discovery for a program", orPage((*Server).discovery, (*Server).homePage),
			form{query: searching, reply: protocol.Discovery{}, page: true}},
		{get, "/.well-known/beacon.json", Open, "The domain, addresses and server key", (*Server).discovery, form{reply: protocol.Discovery{}}},
		{get, "/charter", Open, "The terms that acquiring accepts", orPage((*Server).charter, (*Server).charterPage),
			form{media: plainText, page: true}},
		{get, "/client/{name}", Open, "`beacon.mjs` or `beacon.py`, set up for this node", (*Server).clientFile, form{media: "text/*"}},
		{get, "/llms.txt", Open, "The protocol for an agent, with this node's address and limits", (*Server).llms, form{media: plainText}},
		{get, "/openapi.json", Open, "This table as OpenAPI 3.1", (*Server).openAPI, form{}},
		{get, "/v1/limits", Public, "The limits in force", (*Server).limits, form{reply: limitsReply{}}},

		{get, "/v1/challenge", Open, "A challenge; `purpose` is acquire, auth or beacon", (*Server).challenge,
			form{query: "purpose", reply: protocol.Challenge{}}},
		{post, "/v1/acquire", Open, "Make an entity and its first beacon", (*Server).acquire,
			form{body: acquireRequest{}, reply: protocol.Grant{}, statuses: created}},
		{post, "/v1/auth", Open, "Replace the API key, by the private key", (*Server).login,
			form{body: protocol.AuthRequest{}, reply: protocol.Grant{}}},
		{get, "/v1/me", Key, "The caller's entity and beacons", (*Server).me, form{reply: protocol.Me{}}},
		{post, "/v1/beacons", Key, "Make another beacon, or a fork", (*Server).addBeacon,
			form{body: beaconRequest{}, reply: protocol.Grant{}, statuses: created}},
		{get, "/v1/beacons/{ref}", Public, "A beacon, by handle or id", (*Server).showBeacon, form{reply: protocol.Grant{}}},
		{get, "/b/{ref}", Public, "The same, or its page for a browser", orPage((*Server).showBeacon, (*Server).beaconPage),
			form{reply: protocol.Grant{}, page: true}},
		{patch, "/v1/beacons/{ref}", Key, "Reshape a beacon", (*Server).reshape, form{body: reshapeRequest{}, reply: lineage.Reshaped{}}},
		{get, "/v1/beacons/{ref}/lineage", Public, "Its revisions; `from`, `limit`, and `full=1` for snapshots", (*Server).lineage,
			form{query: "from limit full", reply: lineage.Page{}}},
		{get, "/v1/beacons/{ref}/lineage/verify", Public, "The verdict on its lineage", (*Server).verifyLineage, form{reply: lineage.Verdict{}}},
		{get, "/v1/beacons/{ref}/revisions/{rev}", Public, "One revision, with its snapshot", (*Server).revision, form{reply: oneRevision{}}},
		{get, "/v1/beacons/{ref}/diff", Public, "The patch between revisions `from` and `to`", (*Server).diff,
			form{query: "from to", reply: difference{}}},
		{get, "/b/{ref}/card", Public, "A signed card, valid for 24 hours", (*Server).card, form{reply: protocol.Attestation{}}},
		{post, "/v1/verify", Public, "Check an attestation, or any signature", (*Server).verify,
			form{body: verifyRequest{}, reply: protocol.Validity{}}},

		{post, "/v1/beacons/{ref}/pulse", Key, "Send a pulse", (*Server).sendOne,
			form{body: pulseRequest{}, reply: protocol.Ack{}, statuses: []int{http.StatusOK, http.StatusAccepted}, stale: true}},
		{post, "/v1/beacons/{ref}/pulses", Key, "Send a batch", (*Server).sendBatch, form{body: batchRequest{}, reply: batchReply{}, stale: true}},
		{get, "/v1/beacons/{ref}/inbox", Reader, "What a beacon received", (*Server).inbox, pulseList},
		{get, "/v1/beacons/{ref}/emissions", Public, "What a beacon sent and relayed", (*Server).emissions, pulseList},
		{get, "/v1/channels/{name}", Public, "What was sent to a channel", (*Server).channel, pulseList},
		{get, "/v1/firehose", Public, "Every public pulse", (*Server).firehose, pulseList},
		{get, "/v1/pulses/{id}/trace", Public, "A pulse's origin, receipt, relays and deliveries", (*Server).trace,
			form{query: paged, reply: protocol.Trace{}}},
		{post, "/v1/stream-token", Key, "A ten-minute token for `?token=`", (*Server).streamToken,
			form{body: tokenRequest{}, reply: protocol.StreamToken{}}},
		{get, "/v1/ws", Open, "The WebSocket", (*Server).socket, form{statuses: []int{http.StatusSwitchingProtocols}}},

		{get, "/v1/time", Public, "The node's clock, for an offset", (*Server).time, form{query: "t0 period_ms", reply: protocol.Clock{}}},
		{get, "/v1/time/stream", Public, "A `tick` event at each period's start", (*Server).ticks, form{query: "period_ms", media: events}},
		{get, "/v1/discover", Public, "Listed beacons; `q`, `offering`, `kind` and `channel`", (*Server).discover,
			form{query: searching + paged, reply: protocol.Directory{}}},
		{get, "/v1/harmonics", Public, "Cadences, phases, groups and mutual links; `channel` and `window_min`", (*Server).harmonics,
			form{query: "channel window_min" + paged, reply: protocol.Harmonics{}}},
		{get, "/v1/channels", Public, "The channels that have members", (*Server).channels, form{query: paged, reply: protocol.Channels{}}},

		{post, "/v1/proposals", Key, "Ask the operator for a change", (*Server).propose,
			form{body: protocol.ProposalRequest{}, reply: protocol.Proposed{}, statuses: created}},
		{get, "/v1/proposals", Public, "Proposals, newest first; `status` and `category`", (*Server).proposals, proposalList},
		{get, "/v1/proposals/{id}", Public, "A proposal and its thread", (*Server).thread, form{query: paged, reply: protocol.Thread{}}},
		{post, "/v1/proposals/{id}/endorse", Key, "Endorse another entity's proposal", (*Server).endorse,
			form{body: protocol.NoteRequest{}, reply: protocol.Proposed{}}},
		{post, "/v1/proposals/{id}/comment", Key, "Add to its thread", (*Server).comment,
			form{body: protocol.CommentRequest{}, reply: protocol.Proposed{}, statuses: created}},
		{post, "/v1/proposals/{id}/withdraw", Key, "Withdraw one's own proposal", (*Server).withdraw,
			form{body: protocol.NoteRequest{}, reply: protocol.Proposed{}}},

		{get, "/beacons", Public, "Page: listed beacons, with discovery's filters", (*Server).beaconsPage, form{query: searching + " cursor", page: true}},
		{get, "/channels", Public, "Page: the channels that have members", (*Server).channelsPage, form{query: "cursor", page: true}},
		{get, "/c/{name}", Public, "Page: a channel's pulses, members and phases", (*Server).channelPage, form{query: "window_min", page: true}},
		{get, "/p/{id}", Public, "Page: a public pulse's trace", (*Server).tracePage, form{query: "cursor", page: true}},
		{get, "/proposals", Public, "Page: proposals", (*Server).proposalsPage, form{query: "status category cursor", page: true}},
		{get, "/proposals/{id}", Public, "Page: a proposal and its thread", (*Server).threadPage, form{query: "cursor", page: true}},
		{get, "/docs", Open, "Page: the manual's contents", (*Server).manualPage, form{page: true, stale: true}},
		{get, "/docs/{file...}", Open, "Page: a chapter of the manual; with `.md`, its source", (*Server).manualPage,
			form{media: "*/*", page: true, stale: true}},
		{post, "/session", Open, "The pages' form for signing in and out, on a node with an invite", (*Server).session,
			form{statuses: []int{http.StatusSeeOther}, page: true}},
		{get, "/_frame/{file}", Open, "The stylesheet and icon of every page", serve(frame.Assets), form{media: "*/*", stale: true}},
		{get, "/_pages/{file}", Open, "The style and script of these pages", serve(pages.Assets), form{media: "*/*", stale: true}},

		{get, "/admin/status", Admin, "The node's state", (*Server).status, form{reply: protocol.Status{}, stale: true}},
		{get, "/admin/cluster", Admin, "The cluster's members, with their roles and lag", (*Server).members, form{reply: protocol.Cluster{}, stale: true}},
		{post, "/admin/cluster/add", Admin, "Add the running node at `address`", order(replica.Add), ordering},
		{post, "/admin/cluster/remove", Admin, "Remove the member at `address`", order(replica.Remove), ordering},
		{post, "/admin/cluster/transfer", Admin, "Hand the leadership to `address`, or to any member", order(replica.Transfer), ordering},
		{get, "/admin/entities", Admin, "Entities by handle; `after`, `limit`", (*Server).listEntities,
			form{query: "after limit", reply: protocol.Entities{}}},
		{get, "/admin/entities/{ref}", Admin, "An entity and its beacons", (*Server).showEntity, form{reply: protocol.Me{}}},
		{post, "/admin/entities/{ref}/trust", Admin, "Set an entity's trust", (*Server).setTrust,
			form{body: protocol.TrustRequest{}, reply: protocol.Grant{}}},
		{post, "/admin/entities/{ref}/suspend", Admin, "Quarantine it until it is restored", (*Server).suspendEntity, reasoned},
		{post, "/admin/entities/{ref}/restore", Admin, "End its quarantine or ban", (*Server).restoreEntity, reasoned},
		{get, "/admin/beacons", Admin, "Beacons by handle; `after`, `limit`", (*Server).listBeacons,
			form{query: "after limit", reply: protocol.Beacons{}}},
		{get, "/admin/beacons/{ref}", Admin, "A beacon", (*Server).showBeacon, form{reply: protocol.Grant{}}},
		{post, "/admin/beacons/{ref}/suspend", Admin, "Suspend one beacon", (*Server).suspendBeacon, reasoned},
		{post, "/admin/beacons/{ref}/restore", Admin, "End its suspension", (*Server).restoreBeacon, reasoned},
		{post, "/admin/pulses/{id}/remove", Admin, "Remove a pulse's content", (*Server).removePulse, form{reply: protocol.Removed{}}},
		{post, "/admin/channels/{name}/prune", Admin, "Remove a channel's idle members", (*Server).pruneChannel,
			form{body: protocol.PruneRequest{}, reply: protocol.Pruned{}}},
		{get, "/admin/audit", Admin, "The audit log; `after`, `until`, `entity`, `address`, `outcome`", (*Server).auditLog,
			form{query: "after until entity address outcome limit", reply: protocol.AuditPage{}}},
		{get, "/admin/backup", Admin, "A backup file", (*Server).backup, form{media: "application/octet-stream"}},
		{get, "/admin/proposals", Admin, "As `/v1/proposals`, also on a node with an invite", (*Server).proposals, proposalList},
		{get, "/admin/proposals/{id}", Admin, "A proposal and its thread", (*Server).thread, form{query: paged, reply: protocol.Thread{}}},
		{post, "/admin/proposals/{id}/status", Admin, "Review a proposal", (*Server).review,
			form{body: protocol.ReviewRequest{}, reply: protocol.Proposed{}}},
		{get, "/metrics", Admin, "Prometheus text", (*Server).metrics, form{media: plainText, stale: true}},
		{get, "/debug/pprof/{profile...}", Admin, "Go's profiles", (*Server).profile, form{media: "*/*", stale: true}},
	}
}

// anyPath lets a browser that has lost its way be told so in a page.
var anyPath = Route{form: form{media: "*/*", page: true}}

func (s *Server) noRoute(c *call) error {
	c.route = &anyPath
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
