package protocol

// The bodies of the operator's requests and replies.

// Reasoned is the body of a request that needs nothing but may give a reason, for the lineage.
type Reasoned struct {
	Reason *string `json:"reason,omitempty"`
}

// TrustRequest is the body of POST /admin/entities/<ref>/trust.
type TrustRequest struct {
	Trust Trust `json:"trust"`
	Reasoned
}

// PruneRequest is the body of POST /admin/channels/<name>/prune.
type PruneRequest struct {
	IdleSeconds int  `json:"idle_seconds"`
	DryRun      bool `json:"dry_run"`
	Reasoned
}

// Pruned is its reply.
type Pruned struct {
	Channel string   `json:"channel"`
	Removed []string `json:"removed"`
	Members int      `json:"members"` // that are left
}

// Removed is the reply of POST /admin/pulses/<id>/remove.
type Removed struct {
	ID     string `json:"id"`
	Relays int    `json:"relays"`
}

// Entities is a page of GET /admin/entities, by handle.
type Entities struct {
	Entities []Entity `json:"entities"`
	HasMore  bool     `json:"has_more"`
}

// Beacons is a page of GET /admin/beacons, by handle.
type Beacons struct {
	Beacons []Beacon `json:"beacons"`
	HasMore bool     `json:"has_more"`
}

// Status is the reply of GET /admin/status.
type Status struct {
	Version     string `json:"version"`
	Format      int    `json:"format"`
	Domain      string `json:"domain"`
	Profile     string `json:"profile"`
	StartedAt   Time   `json:"started_at"`
	Ready       bool   `json:"ready"`
	StorageFull bool   `json:"storage_full"`
	Seq         uint64 `json:"seq"`
	Gaps        []Gap  `json:"gaps"`
	Entities    int    `json:"entities"`
	Beacons     int    `json:"beacons"`
	Gauges
}

// Gauges is how busy and how full a node is just now.
type Gauges struct {
	Actors       int   `json:"actors"`
	MailboxDepth int   `json:"mailbox_depth"`
	Pending      int   `json:"pending_requests"`
	Connections  int   `json:"connections"`
	Lagging      int   `json:"lagging_subscriptions"`
	DiskUsed     int64 `json:"disk_used_bytes"`
	DiskFree     int64 `json:"disk_free_bytes"`
	MinFree      int64 `json:"disk_min_free_bytes"`
	Leading      bool  `json:"leading"` // as a lone node always is
	CutOff       bool  `json:"cut_off"`
}
