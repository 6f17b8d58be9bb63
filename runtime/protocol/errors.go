// Package protocol owns the Beacon protocol's vocabulary: its names, limits, errors and JSON shapes, and the rules
// that say whether a request is well formed. It does no I/O, so the node and its clients share it.
package protocol

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"
)

// Code names a kind of refusal.
type Code string

// Every code that a node sends.
const (
	BadRequest          Code = "bad_request"
	BadChallenge        Code = "bad_challenge"
	BadPow              Code = "bad_pow"
	BadSchema           Code = "bad_schema"
	BadProcessor        Code = "bad_processor"
	Unauthorized        Code = "unauthorized"
	BadSignature        Code = "bad_signature"
	Forbidden           Code = "forbidden"
	Suspended           Code = "suspended"
	NotFound            Code = "not_found"
	HandleTaken         Code = "handle_taken"
	PubkeyTaken         Code = "pubkey_taken"
	RevConflict         Code = "rev_conflict"
	BeaconLimit         Code = "beacon_limit"
	ChannelFull         Code = "channel_full"
	IdempotencyConflict Code = "idempotency_conflict"
	TooLarge            Code = "too_large"
	SignalRejected      Code = "signal_rejected"
	RateLimited         Code = "rate_limited"
	Unavailable         Code = "unavailable"
	StorageFull         Code = "storage_full"
)

// Advice that is for HTTP, which the command line puts in its own terms.
const (
	SendInvite   = `send its operator's token as "invite"`
	SendKey      = "send Authorization: Bearer bk_…"
	AcquireAgain = "POST /v1/acquire makes one"
)

// Codes lists the codes by their HTTP status.
var Codes = map[int][]Code{
	http.StatusBadRequest:            {BadRequest, BadChallenge, BadPow, BadSchema, BadProcessor},
	http.StatusUnauthorized:          {Unauthorized, BadSignature},
	http.StatusForbidden:             {Forbidden, Suspended},
	http.StatusNotFound:              {NotFound},
	http.StatusConflict:              {HandleTaken, PubkeyTaken, RevConflict, BeaconLimit, ChannelFull, IdempotencyConflict},
	http.StatusRequestEntityTooLarge: {TooLarge},
	http.StatusUnprocessableEntity:   {SignalRejected},
	http.StatusTooManyRequests:       {RateLimited},
	http.StatusServiceUnavailable:    {Unavailable},
	http.StatusInsufficientStorage:   {StorageFull},
}

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	for status, codes := range Codes {
		for _, code := range codes {
			if code == c {
				return status
			}
		}
	}
	return http.StatusInternalServerError
}

// Errorf makes a refusal. Quote a caller's text with a bound, as in %.64q.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Error is a refusal as it goes on the wire. Only Unavailable leaves the outcome unknown.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Detail  Detail `json:"detail,omitzero"`
	Hint    string `json:"hint,omitempty"`
}

// Detail is the part of a refusal that a program can act on.
type Detail struct {
	Path       string    `json:"path,omitempty"`
	Limit      string    `json:"limit,omitempty"`
	Max        int       `json:"max,omitzero"`
	RetryAfter int       `json:"retry_after,omitzero"` // seconds
	Expected   string    `json:"expected,omitempty"`   // the string to sign
	CurrentRev *int      `json:"current_rev,omitempty"`
	Until      Time      `json:"until,omitzero"`
	Errors     []Failure `json:"errors,omitempty"`
}

// Failure is one way in which a signal misses a schema.
type Failure struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Is lets errors.Is know a refusal that has come from another node.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && e.Code == other.Code && e.Message == other.Message
}

// After says how long the caller should wait before trying again.
func (e *Error) After(wait time.Duration) *Error {
	e.Detail.RetryAfter = max(1, int(math.Ceil(wait.Seconds())))
	return e
}

// Invalid refuses one field of a request.
func Invalid(path, format string, args ...any) *Error {
	e := BadRequest.Errorf("%s %s", path, fmt.Sprintf(format, args...))
	e.Detail.Path = path
	return e
}

// Retry is the refusal for a request whose outcome is unknown.
func Retry(cause string) *Error {
	e := Unavailable.Errorf("%s", cause).After(time.Second)
	e.Hint = "The request may or may not have taken effect. Retry it with the same idempotency key."
	return e
}

// CodeOf returns the code of a refusal, or "" for any other error.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}
