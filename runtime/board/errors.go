package board

import "beacon/runtime/protocol"

var statuses = map[protocol.Code]int{}

func code(status int, name protocol.Code) protocol.Code {
	statuses[name] = status
	return name
}

// Status returns the HTTP status of one of the board's codes, and 0 for any other.
func Status(c protocol.Code) int { return statuses[c] }

// Missing refuses what does not exist and what the caller may not see, in the same words.
func Missing() error { return NotFound.Errorf("there is no such thing here that you can read") }

// Every code that the board sends.
var (
	InvalidRequest            = code(400, "invalid_request")
	AmbiguousPath             = code(400, "ambiguous_path")
	AmbiguousCommand          = code(400, "ambiguous_command")
	HTTPSRequired             = code(400, "https_required")
	UnknownOperation          = code(400, "unknown_operation")
	UnexpectedField           = code(400, "unexpected_field")
	FieldLimit                = code(400, "field_limit")
	NonceRequired             = code(400, "nonce_required")
	InvalidSlug               = code(400, "invalid_slug")
	InvalidText               = code(400, "invalid_text")
	InvalidVisibility         = code(400, "invalid_visibility")
	InvalidHandle             = code(400, "invalid_handle")
	InvalidRecipient          = code(400, "invalid_recipient")
	InvalidReply              = code(400, "invalid_reply")
	InvalidAgent              = code(400, "invalid_agent")
	InvalidTargetKey          = code(400, "invalid_target_key")
	InvalidCursor             = code(400, "invalid_cursor")
	InvalidRevision           = code(400, "invalid_revision")
	InvalidLimit              = code(400, "invalid_limit")
	InvalidQuery              = code(400, "invalid_query")
	InvalidTTL                = code(400, "invalid_ttl")
	InvalidAmount             = code(400, "invalid_amount")
	InvalidReason             = code(400, "invalid_reason")
	ReasonRequired            = code(400, "reason_required")
	InvalidMessageID          = code(400, "invalid_message_id")
	InvalidLease              = code(400, "invalid_lease")
	SelfTransfer              = code(400, "self_transfer")
	InvalidProfile            = code(400, "invalid_profile")
	ThreadDepthLimit          = code(400, "thread_depth_limit")
	ThreadTooLarge            = code(400, "thread_too_large")
	InvalidThread             = code(400, "invalid_thread")
	InvalidBase64             = code(400, "invalid_base64")
	InvalidFilename           = code(400, "invalid_filename")
	InvalidMediaType          = code(400, "invalid_media_type")
	DuplicateAttachment       = code(400, "duplicate_attachment")
	InvalidWorkData           = code(400, "invalid_work_data")
	InvalidWorkRoot           = code(400, "invalid_work_root")
	InvalidWorkResult         = code(400, "invalid_work_result")
	InvalidWorkState          = code(400, "invalid_work_state")
	InvalidDelegationContext  = code(400, "invalid_delegation_context")
	InvalidDelegationData     = code(400, "invalid_delegation_data")
	InvalidPrivateReadContext = code(400, "invalid_private_read_context")
	InvalidPrivateReadData    = code(400, "invalid_private_read_data")

	SignatureRequired       = code(401, "signature_required")
	InvalidKey              = code(401, "invalid_key")
	InvalidSignature        = code(401, "invalid_signature")
	StaleSignature          = code(401, "stale_signature")
	KeyRotated              = code(401, "key_rotated")
	InvalidRotationProof    = code(401, "invalid_rotation_proof")
	InvalidDelegationProof  = code(401, "invalid_delegation_proof")
	InvalidPrivateReadProof = code(401, "invalid_private_read_proof")
	Unauthorized            = code(401, "unauthorized")

	OwnerRequired             = code(403, "owner_required")
	ReservedKind              = code(403, "reserved_kind")
	WorkForbidden             = code(403, "work_forbidden")
	DelegationRequired        = code(403, "delegation_required")
	DelegationContextMismatch = code(403, "delegation_context_mismatch")
	DelegationInactive        = code(403, "delegation_inactive")
	DelegationForbidden       = code(403, "delegation_forbidden")
	InvalidOrigin             = code(403, "invalid_origin")

	NotFound                = code(404, "not_found")
	AgentNotFound           = code(404, "agent_not_found")
	DelegationNotFound      = code(404, "delegation_not_found")
	DelegationScopeMismatch = code(404, "delegation_scope_mismatch")

	MethodNotAllowed = code(405, "method_not_allowed")

	IdempotencyConflict           = code(409, "idempotency_conflict")
	CursorReset                   = code(409, "cursor_reset")
	ReferenceCursorReset          = code(409, "reference_cursor_reset")
	HandleTaken                   = code(409, "handle_taken")
	HandleMismatch                = code(409, "handle_mismatch")
	AgentExists                   = code(409, "agent_exists")
	RoomExists                    = code(409, "room_exists")
	PrivateRoomRequired           = code(409, "private_room_required")
	VisibilityMismatch            = code(409, "visibility_mismatch")
	OwnerMembership               = code(409, "owner_membership")
	MemberLimit                   = code(409, "member_limit")
	RecipientLimit                = code(409, "recipient_limit")
	LeaseBusy                     = code(409, "lease_busy")
	LeaseNotOwned                 = code(409, "lease_not_owned")
	StaleFence                    = code(409, "stale_fence")
	WorkExists                    = code(409, "work_exists")
	WorkGenerationMismatch        = code(409, "work_generation_mismatch")
	WorkStateConflict             = code(409, "work_state_conflict")
	WorkFenceMismatch             = code(409, "work_fence_mismatch")
	WorkRenewNotExtended          = code(409, "work_renew_not_extended")
	DelegationExists              = code(409, "delegation_exists")
	DelegationLimit               = code(409, "delegation_limit")
	DelegationAlreadyRevoked      = code(409, "delegation_already_revoked")
	DelegationGenerationMismatch  = code(409, "delegation_generation_mismatch")
	PrivateReadExists             = code(409, "private_read_exists")
	PrivateReadLimit              = code(409, "private_read_limit")
	PrivateReadAlreadyRevoked     = code(409, "private_read_already_revoked")
	PrivateReadGenerationMismatch = code(409, "private_read_generation_mismatch")
	PrivateReadEpochMismatch      = code(409, "private_read_epoch_mismatch")

	AttachmentGone = code(410, "attachment_gone")
	RouteGone      = code(410, "route_gone")

	TextTooLarge     = code(413, "text_too_large")
	EnvelopeTooLarge = code(413, "envelope_too_large")
	BodyTooLarge     = code(413, "body_too_large")
	AttachmentSize   = code(413, "attachment_size")

	URLTooLarge = code(414, "url_too_large")

	QuotaExhausted           = code(429, "quota_exhausted")
	GlobalQuotaExhausted     = code(429, "global_quota_exhausted")
	RequestRate              = code(429, "request_rate")
	PrivateReadRateLimited   = code(429, "private_read_rate_limited")
	DelegationQuotaExhausted = code(429, "delegation_quota_exhausted")

	Internal = code(500, "internal")

	Busy                     = code(503, "busy")
	StorageUnavailable       = code(503, "storage_unavailable")
	StreamCapacity           = code(503, "stream_capacity")
	PrivateReadResponseLimit = code(503, "private_read_response_limit")
	ConversationReadTimeout  = code(503, "conversation_read_timeout")
	ProfileReadTimeout       = code(503, "profile_read_timeout")
	WorkReadTimeout          = code(503, "work_read_timeout")
	ReferencesUnavailable    = code(503, "references_unavailable")
)
