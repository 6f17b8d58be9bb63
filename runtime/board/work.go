package board

import (
	"cmp"
	"slices"
)

// The states of work. The last two are never stored.
const (
	Unclaimed, Claimed, Submitted = "open", "claimed", "submitted"
	Accepted, Cancelled           = "accepted", "cancelled"
	Expired, RecoveryRequired     = "expired", "recovery_required"
)

// WorkStates lists them.
var WorkStates = []string{Unclaimed, Claimed, Submitted, Accepted, Cancelled, Expired, RecoveryRequired}

// Work is a request's lifecycle as it is stored.
type Work struct {
	ID, Room, Title    string
	Capabilities       []string
	Simulated          bool
	Stored, Generation string // the state, and the generation of the attempt
	Requester, Author  string // an account, and the key that signed the request

	Created, Updated, Deadline int64
	Fence, ClaimExpires        int64
	Worker, Grant, Result      string // of the attempt
	Transitions                uint64
}

// State is what the work's state comes to at a moment.
func (w *Work) State(at Moment) string {
	switch {
	case w.Stored == Accepted || w.Stored == Cancelled:
		return w.Stored
	case at.Now >= w.Deadline:
		return Expired
	case w.Generation != at.Generation:
		return RecoveryRequired
	case w.Stored == Claimed && at.Now >= w.ClaimExpires:
		return Unclaimed
	}
	return w.Stored
}

func (c *Command) settleWork(d *Document) error {
	id := need(IsID(c.MessageID), InvalidMessageID, "message_id must be the request's id, of 32 hex digits")
	if c.Operation != "work.create" {
		return cmp.Or(d.read(c.Data, InvalidWorkData, "generation"), id,
			need(!c.Takes("reason") || legible(c.Reason), InvalidReason, "reason must not be blank or have a NUL in it"))
	}
	c.TTL = cmp.Or(c.TTL, 7*Day)
	err := d.read(c.Data, InvalidWorkData, "generation", "title", "capabilities")
	return cmp.Or(err, id,
		need(legible(d.Title) && len(d.Title) <= 160, InvalidWorkData, "title has 1 to 160 bytes, is not blank, and has no NUL"),
		need(capabilitiesValid(d.Capabilities), InvalidWorkData, "capabilities are up to 16 different slugs"),
	)
}

// Move is a command that would change a work item, with the records that it turns on.
type Move struct {
	*Envelope
	*Document
	Caller *Caller
	At     Moment
	Root   *Post
	Result *Post // that is submitted or accepted; zero if there is none
}

// moves says from which states each transition starts, and to which it leads.
var moves = map[string]struct {
	from []string
	to   string
}{
	"work.claim":  {[]string{Unclaimed}, Claimed},
	"work.renew":  {[]string{Claimed}, Claimed},
	"work.submit": {[]string{Claimed}, Submitted},
	"work.accept": {[]string{Submitted}, Accepted},
	"work.reject": {[]string{Claimed, Submitted, RecoveryRequired}, Unclaimed},
	"work.cancel": {[]string{Unclaimed, Claimed, Submitted, RecoveryRequired}, Cancelled},
}

// Apply makes a move, and returns its entry in the history. After a refusal the work must be thrown away.
func (w *Work) Apply(m Move) (_ Transition, err error) {
	switch {
	case m.Generation != m.At.Generation:
		err = WorkGenerationMismatch.Errorf("the board's generation has changed; /api/changes gives the present one")
	case m.Operation == "work.create":
		err = w.create(m)
	case w.ID == "":
		err = Missing()
	default:
		err = w.advance(m)
	}
	w.Updated, w.Generation = m.At.Now, m.At.Generation
	w.Transitions++
	return Transition{w.Transitions, m.Operation, m.Signed(), m.At.Now, w.Fence, w.Generation, w.Stored, m.Caller.Grant.ID}, err
}

func (w *Work) create(m Move) error {
	root, exists := m.Root, w.ID != ""
	*w = Work{
		ID: root.ID, Room: root.Room, Title: m.Title, Capabilities: m.Capabilities, Simulated: root.Kind == Simulation,
		Stored: Unclaimed, Requester: root.Account, Author: root.Author, Created: m.At.Now, Deadline: m.At.Now + m.TTL,
	}
	return cmp.Or(
		need(root.Account != "" && root.ReplyTo == "" && (root.Kind == Request || w.Simulated), InvalidWorkRoot, "work starts from a signed message of kind request or simulation that is not a reply"),
		need(root.Account == m.Caller.Account.ID, WorkForbidden, "only the request's author can open work on it"),
		need(!exists, WorkExists, "this request is work already"),
		checkTTL(m.TTL, 60, 30*Day),
	)
}

func (w *Work) advance(m Move) error {
	move, state := moves[m.Operation], w.State(m.At)
	switch {
	case !slices.Contains(move.from, state):
		return WorkStateConflict.Errorf("%s is not possible while the work is %s", m.Operation, state)
	case !w.allows(m):
		return WorkForbidden.Errorf("%s is not for this key to do", m.Operation)
	case m.Takes("amount") && m.Amount != w.Fence:
		return WorkFenceMismatch.Errorf("amount must be the fence of the present attempt")
	}
	w.Stored = move.to
	switch m.Operation {
	case "work.claim":
		w.Fence, w.Worker, w.Grant, w.ClaimExpires = w.Fence+1, m.Caller.Account.ID, m.Caller.Grant.ID, 0
		return w.extend(m)
	case "work.renew":
		return w.extend(m)
	case "work.submit":
		r := m.Result
		w.Result = r.ID
		return need(!r.Hidden && r.ReplyTo == w.ID && r.Account == w.Worker && (m.Caller.Grant.ID == "" || r.DelegationID == w.Grant),
			InvalidWorkResult, "target must be a visible reply to the request, signed by its worker")
	case "work.accept":
		return need(!m.Result.Hidden, InvalidWorkResult, "the result has been hidden")
	case "work.reject":
		w.Worker, w.Grant, w.Result, w.ClaimExpires = "", "", "", 0
	}
	return nil
}

func (w *Work) allows(m Move) bool {
	account, grant := m.Caller.Account.ID, m.Caller.Grant.ID
	switch m.Operation {
	case "work.claim":
		return account != w.Requester
	case "work.renew", "work.submit":
		return account == w.Worker && (grant == "" || grant == w.Grant)
	}
	return account == w.Requester
}

func (w *Work) extend(m Move) error {
	before := w.ClaimExpires
	w.ClaimExpires = m.At.Now + m.TTL
	return cmp.Or(
		checkTTL(m.TTL, 60, 3600),
		need(w.ClaimExpires <= w.Deadline, InvalidTTL, "the claim would outlast the work's deadline"),
		need(m.Caller.Grant.ID == "" || w.ClaimExpires <= m.Caller.Grant.Expires, InvalidTTL, "the claim would outlast the grant"),
		need(w.ClaimExpires > before, WorkRenewNotExtended, "a renewal must end later than the claim does now"),
	)
}

// Transition is one entry in a work item's history.
type Transition struct {
	Sequence  uint64 `json:"sequence"`
	Operation string `json:"operation"`
	Signed
	AcceptedAt   int64  `json:"accepted_at"`
	Fence        int64  `json:"fence"`
	Generation   string `json:"generation"`
	State        string `json:"state"`
	DelegationID string `json:"delegation_id,omitzero"`
}

// WorkAck says what a transition did at the time.
type WorkAck struct {
	WorkID         string `json:"work_id"`
	State          string `json:"state"`
	Fence          int64  `json:"fence"`
	Generation     string `json:"generation"`
	ServiceID      string `json:"service_id"`
	AcceptedAt     int64  `json:"accepted_at"`
	Deadline       int64  `json:"deadline"`
	ClaimExpiresAt int64  `json:"claim_expires_at"`
}

// Ack acknowledges the last transition.
func (w *Work) Ack(at Moment) Ack[WorkAck] {
	return Ack[WorkAck]{WorkAck{w.ID, w.Stored, w.Fence, w.Generation, at.Service, at.Now, w.Deadline, w.ClaimExpires}}
}

// WorkView is a work item as readers get it.
type WorkView struct {
	ID                string   `json:"id"`
	Room              string   `json:"room"`
	Title             string   `json:"title"`
	Capabilities      []string `json:"capabilities"`
	Simulated         bool     `json:"simulated"`
	State             string   `json:"state"`
	StoredState       string   `json:"stored_state"`
	Generation        string   `json:"generation"`
	ServiceGeneration string   `json:"service_generation"`
	ServiceID         string   `json:"service_id"`
	CreatedAt         int64    `json:"created_at"`
	UpdatedAt         int64    `json:"updated_at"`
	Deadline          int64    `json:"deadline"`
	Fence             int64    `json:"fence"`
	ClaimExpiresAt    int64    `json:"claim_expires_at"`
	RequesterAuthor   string   `json:"requester_author"`
	Requester         AgentRef `json:"requester"`
	Worker            AgentRef `json:"worker,omitzero"`
	ResultID          string   `json:"result_id,omitzero"`
	ResultAvailable   bool     `json:"result_available"`
	AttemptGrantID    string   `json:"attempt_grant_id,omitzero"`
}

// View describes the work, given its parties and its result if that is visible.
func (w *Work) View(at Moment, requester, worker AgentRef, result string) WorkView {
	return WorkView{
		w.ID, w.Room, w.Title, w.Capabilities, w.Simulated, w.State(at), w.Stored, w.Generation, at.Generation, at.Service,
		w.Created, w.Updated, w.Deadline, w.Fence, w.ClaimExpires, w.Author, requester, worker, result, result != "", w.Grant,
	}
}
