package board

import (
	"cmp"
	"errors"
	"net/http"

	"beacon/gateway/edge"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// translated are the codes of the shared parts, in the board's terms.
var translated = map[protocol.Code]protocol.Code{
	protocol.Unavailable: board.Busy, protocol.StorageFull: board.StorageUnavailable, protocol.RateLimited: board.RequestRate,
	protocol.TooLarge: board.BodyTooLarge, protocol.BadRequest: board.InvalidRequest,
}

// failure puts an error in the protocol's shape.
func failure(err error) (f board.Failure) {
	refusal := edge.Refusal(err)
	code := cmp.Or(translated[refusal.Code], refusal.Code)
	if protocol.CodeOf(err) == "" {
		code = board.StorageUnavailable
	}
	if board.Status(code) == 0 {
		code = board.Internal
	}
	f.Error.Code, f.Error.Message, f.Error.RetryAfter = string(code), refusal.Message, refusal.Detail.RetryAfter
	return f
}

// unusual is a refusal with another status than its code has elsewhere, or with more to say.
type unusual struct {
	error
	status      int
	replacement string
}

func (u unusual) Unwrap() error { return u.error }

// refuse answers with an error, and returns it as the audit log should have it.
func (c *call) refuse(err error) error {
	f := failure(err)
	code := protocol.Code(f.Error.Code)
	special, _ := errors.AsType[unusual](err)
	if f.Replacement = special.replacement; f.Replacement != "" {
		f.Migration = "/docs"
	}
	c.RetryAfter(f.Error.RetryAfter)
	if status := cmp.Or(special.status, board.Status(code)); !c.page || c.show(status, "refusal.html", http.StatusText(status), f) != nil {
		c.Send(status, edge.JSON, append(board.Encode(f), '\n'))
	}
	return &protocol.Error{Code: code}
}
