package protocol

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Categories are what a proposal can be about.
var Categories = []string{"schema-limit", "processor-op", "preset", "transport", "trust", "lineage", "infra", "feature", "bug", "other"}

// The statuses of a proposal.
const (
	ProposalOpen        = "open"
	ProposalUnderReview = "under-review"
	ProposalAccepted    = "accepted"
	ProposalRejected    = "rejected"
	ProposalDeployed    = "deployed"
	ProposalWithdrawn   = "withdrawn"
)

// ProposalStatuses lists the statuses. All but the last are the operator's to set.
var ProposalStatuses = []string{ProposalOpen, ProposalUnderReview, ProposalAccepted, ProposalRejected, ProposalDeployed, ProposalWithdrawn}

// onward gives the statuses that can follow each one.
var onward = map[string][]string{
	ProposalOpen:        {ProposalUnderReview, ProposalAccepted, ProposalRejected, ProposalWithdrawn},
	ProposalUnderReview: {ProposalAccepted, ProposalRejected, ProposalWithdrawn},
	ProposalAccepted:    {ProposalDeployed},
}

// ProposalRequest is the body of POST /v1/proposals.
type ProposalRequest struct {
	Category     string         `json:"category"`
	Title        string         `json:"title"`
	Body         string         `json:"body"`
	Spec         jsontext.Value `json:"spec,omitzero"`
	RelatedLimit string         `json:"related_limit,omitempty"`
	BeaconID     string         `json:"beacon_id,omitempty"` // one of the author's own
}

// Check refuses a proposal that is incomplete or too large.
func (r *ProposalRequest) Check(limits *Limits) error {
	return cmp.Or(
		CheckChoice("category", r.Category, Categories),
		checkWords("title", r.Title, limits, NameBytes),
		checkWords("body", r.Body, limits, TextBytes),
		limits.Check(MetaBytes, "spec", len(r.Spec)),
		limits.Check(NameBytes, "related_limit", len(r.RelatedLimit)),
	)
}

func checkWords(path, text string, limits *Limits, limit Limit) error {
	if strings.TrimSpace(text) == "" {
		return Invalid(path, "is required")
	}
	return limits.Check(limit, path, len(text))
}

// Author is the entity behind a proposal or a post.
type Author struct {
	EntityID string `json:"entity_id,omitempty"`
	// Handle is the entity's. It is withheld while an unlisted beacon has the same one.
	Handle string `json:"author,omitempty"`
}

// Proposal asks the operator for a change to the node.
type Proposal struct {
	ID string `json:"id"`
	Author
	ProposalRequest
	Status       string `json:"status"`
	ReviewNote   string `json:"review_note,omitempty"` // the operator's, on this status
	Endorsements int    `json:"endorsements"`
	Comments     int    `json:"comments"`
	CreatedAt    Time   `json:"created_at"`
	UpdatedAt    Time   `json:"updated_at"`
}

// Closed reports whether the status can no longer change.
func (p *Proposal) Closed() bool { return onward[p.Status] == nil }

// CheckMove refuses a status that cannot follow the proposal's own.
func (p *Proposal) CheckMove(status string) error {
	if !slices.Contains(onward[p.Status], status) {
		return BadRequest.Errorf("proposal %s is %s, and cannot become %s", p.ID, p.Status, status)
	}
	return nil
}

// The types of post.
const (
	PostComment     = "comment"
	PostEndorsement = "endorsement"
	PostReview      = "review"
	PostWithdrawal  = "withdrawal"
)

// Post is one entry in a proposal's thread. The operator's have no Author.
type Post struct {
	Type string `json:"type"`
	Author
	Body   string `json:"body,omitempty"`   // the comment, or the note
	Status string `json:"status,omitempty"` // what a review or a withdrawal left
	TS     Time   `json:"ts"`
}

// NoteRequest is the body of an endorsement or a withdrawal, which may also have none.
type NoteRequest struct {
	Note string `json:"note,omitempty"`
}

// CommentRequest is the body of POST /v1/proposals/<id>/comment. The protocol does not name its one field.
type CommentRequest struct {
	Body    *string `json:"body,omitzero"`
	Text    *string `json:"text,omitzero"`
	Comment *string `json:"comment,omitzero"`
}

// Words returns the comment, under whichever name it came.
func (r *CommentRequest) Words(limits *Limits) (string, error) {
	given, path, words := 0, "body", ""
	for name, field := range map[string]*string{"body": r.Body, "text": r.Text, "comment": r.Comment} {
		if field != nil {
			given, path, words = given+1, name, *field
		}
	}
	if given > 1 {
		return "", BadRequest.Errorf("send exactly one of body, text and comment")
	}
	return words, checkWords(path, words, limits, TextBytes)
}

// ReviewRequest is the body of POST /admin/proposals/<id>/status.
type ReviewRequest struct {
	Status string `json:"status"`
	Note   string `json:"note,omitempty"`
}

// Check refuses a status that is not the operator's to set, or a note that is too long.
func (r *ReviewRequest) Check(limits *Limits) error {
	return cmp.Or(CheckChoice("status", r.Status, ProposalStatuses[:len(ProposalStatuses)-1]), limits.Check(TextBytes, "note", len(r.Note)))
}

// Proposed is the reply to every change of a proposal.
type Proposed struct {
	Proposal Proposal `json:"proposal"`
	// Duplicate says that this had been done already, and nothing changed.
	Duplicate bool `json:"duplicate,omitzero"`
}

// Proposals is the reply of GET /v1/proposals, newest first.
type Proposals struct {
	Proposals []Proposal `json:"proposals"`
	Paging
}

// Thread is the reply of GET /v1/proposals/<id>, oldest first.
type Thread struct {
	Proposal Proposal `json:"proposal"`
	Posts    []Post   `json:"thread"`
	Paging
}
