package api

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/gateway/web/openapi"
	"beacon/runtime/protocol"
)

// form is what a route takes and gives. The zero form promises only some JSON.
type form struct {
	query       string // the names of its parameters, with spaces between
	body, reply any    // values of their JSON types
	statuses    []int  // of success, if not just 200
	media       string // the type of a reply that is neither JSON nor a page
	page        bool   // it has a page; with a reply or media too, only for a request that prefers one
	// stale says that in a cluster it does not wait for the node to be fresh. It reads no data, or shows the operator a
	// node that may be cut off, or sends pulses, which the leader judges again.
	stale bool
}

const (
	plainText = "text/plain"
	events    = "text/event-stream"
	searching = "q offering kind channel"
	paged     = " limit cursor"
)

// What several routes have in common.
var (
	created      = []int{http.StatusCreated}
	pulseList    = form{query: "since limit stream", reply: protocol.Page{}, media: events}
	proposalList = form{query: "status category" + paged, reply: protocol.Proposals{}}
	ordering     = form{body: protocol.MemberRequest{}, reply: protocol.Cluster{}, stale: true}
	reasoned     = form{body: protocol.Reasoned{}, reply: protocol.Grant{}}
)

// parameters describes what the routes read from their paths and queries. Any other name is a string.
var parameters = map[string]openapi.Schema{
	"ref":        {Type: "string", Description: "A handle or an id."},
	"rev":        {Type: "integer", Description: "A revision; the genesis is 0."},
	"from":       {Type: "integer", Description: "The first revision."},
	"to":         {Type: "integer", Description: "The last revision; the head by default."},
	"full":       {Type: "boolean", Description: "Include each revision's snapshot."},
	"since":      {Type: "integer", Description: "Give the pulses after this seq. Without it, the newest."},
	"stream":     {Type: "boolean", Description: "Answer with server-sent events: ready, pulse, gap and heartbeat."},
	"limit":      {Type: "integer", Description: "The most items to give."},
	"cursor":     {Type: "string", Description: "The last page's next_cursor."},
	"after":      {Type: "string", Description: "Where the last page ended: a handle, or a position in the audit log."},
	"until":      {Type: "integer", Description: "The last position to give."},
	"q":          {Type: "string", Description: "Part of a handle, identity, purpose or offering."},
	"kind":       {Type: "string", Enum: protocol.Kinds},
	"status":     {Type: "string", Enum: protocol.ProposalStatuses},
	"category":   {Type: "string", Enum: protocol.Categories},
	"purpose":    {Type: "string", Enum: []string{forAcquire, forAuth, forBeacon}},
	"t0":         {Type: "number", Description: "The caller's clock, in Unix milliseconds."},
	"period_ms":  {Type: "integer", Description: "The length of a tick, from 250 to 60,000."},
	"window_min": {Type: "number", Description: "How many minutes back to measure; 60 by default."},
}

// The types below spell out bodies that the handlers keep raw, for signatures or for speed. A field replaces an
// embedded one of the same name.

type shapeChanges struct{ protocol.Shape }

func (shapeChanges) AllOptional()  {}
func (verifyRequest) AllOptional() {}
func (resultOrError) AllOptional() {}

type declaration struct {
	Handle string `json:"handle"`
	shapeChanges
}

type acquireRequest struct {
	protocol.AcquireRequest
	Entity protocol.EntityDeclaration `json:"entity"`
	Beacon declaration                `json:"beacon,omitzero"`
}

type beaconRequest struct {
	protocol.BeaconRequest
	Beacon declaration `json:"beacon"`
}

type reshapeRequest struct {
	protocol.ReshapeRequest
	Changes shapeChanges `json:"changes"`
	BaseRev int          `json:"base_rev"`
}

type pulseRequest struct {
	Kind           string         `json:"kind"`
	To             string         `json:"to,omitzero" about:"beacon:<handle>, channel:<name>, or * for an emission."`
	Payload        jsontext.Value `json:"payload,omitzero"`
	Phase          float64        `json:"phase,omitzero" about:"From 0 to 1."`
	Tags           []string       `json:"tags,omitzero"`
	Private        bool           `json:"private,omitzero" about:"For a direct call only."`
	Sig            string         `json:"sig,omitzero" about:"The owner's signature; see /llms.txt."`
	IdempotencyKey string         `json:"idempotency_key,omitzero" about:"For 24 hours, a repeat gets the first result."`
	HopLimit       int            `json:"hop_limit,omitzero"`
	FanoutBudget   int            `json:"fanout_budget,omitzero"`
}

type batchRequest struct {
	Pulses []pulseRequest `json:"pulses"`
}

// resultOrError has either the counts or an error.
type resultOrError struct{ protocol.BatchResult }

type batchReply struct {
	protocol.BatchAck
	Results []resultOrError `json:"results"`
}

type tokenRequest struct {
	Beacon string `json:"beacon"`
}

type limitsReply struct {
	Profile string         `json:"profile"`
	Limits  map[string]int `json:"limits"`
}

type refusalReply struct {
	Error protocol.Error `json:"error"`
}
