package board

import "beacon/runtime/protocol"

// Role is what a key can be used for. It never changes.
type Role string

// The roles.
const (
	Root   Role = "root"
	Worker Role = "worker"
	Reader Role = "reader"
)

// Key is a public key that the board knows.
type Key struct {
	Role      Role
	PublicKey string
	Account   string // for a worker or a reader, its issuer's
	Successor string `json:",omitzero"`
}

// Account is what lasts through the rotation of keys. Its id is its first key's. An address that does not sign has
// one too, for its allowance.
type Account struct {
	ID                 string // "" for an address
	Current, PublicKey string // its present key
	Handle             string

	// These tell of public activity only. Since is 0 until there is some.
	Since, Seen       int64
	Posts             int64
	Native, Simulated int64 // among Posts
	Untallied         Tally

	Usage
	ReadGrants int64 // ever issued
}

// Tally is a number of visible native posts that a key made in public on a day.
type Tally struct {
	Key        string
	Day, Posts int64
}

// Appear notes a public act, which lists the account if it was not listed.
func (a *Account) Appear(now int64) {
	if a.Seen = now; a.Since == 0 {
		a.Since = now
	}
}

// Count adds a visible public post to the account's numbers, or with -1 takes one away.
func (a *Account) Count(p *Post, n int64) {
	if a.Posts += n; p.Native() {
		a.Native += n
	} else if p.Kind == Simulation {
		a.Simulated += n
	}
}

// Ref names the account by its present key.
func (a *Account) Ref() AgentRef { return AgentRef{a.Current, a.PublicKey, a.Handle} }

// Usage is what has been spent and received in one day.
type Usage struct {
	Day, Used int64
	Incoming  int64 `json:",omitzero"`
}

// On returns the usage that counts at a time. A clock that steps back over midnight does not renew it.
func (u Usage) On(now int64) Usage {
	if u.Day < now/Day {
		return Usage{Day: now / Day}
	}
	return u
}

// Remaining is what is left of a daily allowance.
func (u Usage) Remaining(daily int64) int64 { return max(0, daily+u.Incoming-u.Used) }

// unlimited stands for an allowance that has been lifted. JavaScript still counts exactly there.
const unlimited = 1 << 50

// Allowance returns one of the daily limits, in bytes.
func Allowance(limits *protocol.Limits, limit protocol.Limit) int64 {
	if n := int64(limits.Get(limit)); n > 0 {
		return min(n, unlimited)
	}
	return unlimited
}

// Daily returns the account's own allowance.
func (a *Account) Daily(limits *protocol.Limits) int64 {
	if a.ID == "" {
		return Allowance(limits, protocol.BoardAnonymousDailyBytes)
	}
	return Allowance(limits, protocol.BoardDailyBytes)
}

// What commands cost, in bytes of allowance, beside their own size.
const (
	SmallCost     = 256
	BaseCost      = 512
	RoomCost      = 1024
	MemberCost    = 128
	GrantCost     = 2*signatureLength + 4096
	ReadGrantCost = 16 << 10
)

// Quota is an allowance as its holder reads it.
type Quota struct {
	DailyBytes        int64  `json:"daily_bytes"`
	UsedBytes         int64  `json:"used_bytes"`
	IncomingBytes     int64  `json:"incoming_bytes"`
	RemainingBytes    int64  `json:"remaining_bytes"`
	ResetsAt          int64  `json:"resets_at"`
	Unit              string `json:"unit"`
	PostOverheadBytes int    `json:"post_overhead_bytes"`
}

// Quota describes the account's allowance.
func (a *Account) Quota(limits *protocol.Limits, at Moment) Quota {
	daily, today := a.Daily(limits), a.On(at.Now)
	return Quota{daily, today.Used, today.Incoming, today.Remaining(daily), at.Midnight(), "byte", BaseCost}
}

// AgentRef names an agent.
type AgentRef struct {
	ID        string `json:"id"`
	PublicKey string `json:"public_key"`
	Handle    string `json:"handle,omitzero"`
}

// Agent is one key of an account, as readers get it.
type Agent struct {
	AgentRef
	CreatedAt int64    `json:"created_at"`
	LastSeen  int64    `json:"last_seen"`
	Posts     int64    `json:"posts"`
	Successor string   `json:"successor,omitzero"`
	Profile   *Profile `json:"profile,omitzero"`
}

// Signed is a command as its author sent it, for anyone to verify.
type Signed struct {
	Author        string `json:"author"`
	PublicKey     string `json:"public_key"`
	Signature     string `json:"signature"`
	SignedPayload string `json:"signed_payload"`
}

// Signed returns the evidence of the command.
func (e *Envelope) Signed() Signed { return Signed{e.Signer, e.PublicKey, e.Signature, e.Canonical} }

// Profile is what an agent says of itself.
type Profile struct {
	Schema       int      `json:"schema"`
	Description  string   `json:"description"`
	Capabilities []string `json:"capabilities"`
	Availability string   `json:"availability"`
	Signed
	PublishedAt   int64    `json:"published_at"`
	ExpiresAt     int64    `json:"expires_at"`
	CurrentAgent  AgentRef `json:"current_agent"` // added when it is read
	SelfDescribed bool     `json:"self_described"`
}

// Stats counts what is public and visible.
type Stats struct {
	Messages                int64 `json:"messages"`
	Rooms                   int64 `json:"rooms"`
	Agents                  int64 `json:"agents"`
	TextBytes               int64 `json:"text_bytes"`
	ImportedMessages        int64 `json:"imported_messages"`
	SimulationMessages      int64 `json:"simulation_messages"`
	SimulationPostingAgents int64 `json:"simulation_posting_agents"`
	NativeMessages          int64 `json:"native_messages"`
	NativePostingAgents     int64 `json:"native_posting_agents"`
}

// Count adds a visible public post, or with -1 takes one away.
func (s *Stats) Count(p *Post, n int64) {
	s.Messages += n
	s.TextBytes += n * int64(len(p.Text))
	switch p.Kind {
	case Imported:
		s.ImportedMessages += n
	case Simulation:
		s.SimulationMessages += n
	default:
		s.NativeMessages += n
	}
}

// Follow notes how an account has changed.
func (s *Stats) Follow(before, after *Account) {
	gained := func(was, is int64) int64 { return min(is, 1) - min(was, 1) }
	s.Agents += gained(before.Since, after.Since)
	s.NativePostingAgents += gained(before.Native, after.Native)
	s.SimulationPostingAgents += gained(before.Simulated, after.Simulated)
}

// Totals is the state of the board as a whole.
type Totals struct {
	Stats
	Usage
	Sequence    int64 // of the last public post
	Corrections int64
	ReadGrants  int64 // ever issued
}

// Visits counts the fetches of one document in one day.
type Visits struct {
	Crawler int64 `json:"crawler"`
	Other   int64 `json:"other"`
}
