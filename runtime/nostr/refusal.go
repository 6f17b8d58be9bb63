package nostr

import (
	"fmt"
	"net/http"

	"beacon/runtime/protocol"
)

// The refusals, by their Nostr names. Most are the node's own codes, so one audit log serves both.
const (
	Invalid                    = protocol.BadRequest
	Restricted                 = protocol.Forbidden
	AuthRequired               = protocol.Unauthorized
	Blocked      protocol.Code = "blocked"
	Duplicate    protocol.Code = "duplicate"
)

// Explain returns a refusal as Nostr spells it, "prefix: explanation", and its status over HTTP.
func Explain(refusal *protocol.Error) (reason string, status int) {
	prefix, status := "error", refusal.Code.Status()
	switch refusal.Code {
	case Invalid, protocol.TooLarge, protocol.NotFound:
		prefix = "invalid"
	case Restricted:
		prefix = "restricted"
	case AuthRequired:
		prefix = "auth-required"
	case Blocked:
		prefix, status = "blocked", http.StatusForbidden
	case Duplicate:
		prefix, status = "duplicate", http.StatusBadRequest
	case protocol.RateLimited:
		prefix = "rate-limited"
	}
	reason = prefix + ": " + refusal.Message
	if refusal.Detail.Limit != "" {
		reason += " (" + refusal.Detail.Limit + ")"
	}
	if refusal.Detail.RetryAfter > 0 {
		reason += fmt.Sprintf("; retry in %ds", refusal.Detail.RetryAfter)
	}
	return reason, status
}
