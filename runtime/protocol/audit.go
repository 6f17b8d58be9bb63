package protocol

// The outcomes in the audit log that are not error codes.
const (
	Accepted = "ok"
	Rejected = "rejected" // in a query: any code
)

// AuditEntry is one request, or Count alike ones within a second or so.
type AuditEntry struct {
	Position uint64 `json:"position"`
	TS       Time   `json:"ts"`
	Entity   string `json:"entity,omitempty"`
	Address  string `json:"address,omitempty"`
	Action   string `json:"action"` // a route, "ws" and an op, or "pulse"
	Target   string `json:"target,omitempty"`
	Pulse    string `json:"pulse,omitempty"`
	Outcome  string `json:"outcome"`
	Count    int    `json:"count"`
}

// AuditPage is the reply of GET /admin/audit. Next is the following page's `after`.
type AuditPage struct {
	Entries []AuditEntry `json:"entries"`
	Next    uint64       `json:"next"`
	HasMore bool         `json:"has_more"`
}
