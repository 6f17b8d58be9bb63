// Package hive owns the rules of a Hive community: what a message must look like, what it does to the community's
// state, how fast a key may send, and what a bee decides for itself. They are pure functions of a State and a time.
package hive

import (
	"bytes"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
)

// The types of message.
const (
	TypeIntent   = "hive-intent"
	TypeResult   = "hive-result"
	TypeNeed     = "hive-need"
	TypeFeedback = "hive-feedback"
	TypeSession  = "hive-session"
	TypeOffer    = "hive-offer"
	TypeSettle   = "hive-settle"
	TypeTip      = "hive-tip"
	TypeSpend    = "hive-spend"
	TypeTransfer = "hive-transfer"
	TypeEpoch    = "hive-epoch"
	TypeJoin     = "hive-join"
	TypeWallet   = "hive-wallet"
	TypeReport   = "hive-report"
	TypeMute     = "hive-mute"
	TypeControl  = "hive-control"
	TypeAltkey   = "hive-altkey"
	TypeDND      = "hive-dnd"
	TypeProposal = "hive-proposal"
	TypeVote     = "hive-vote"
	TypeProtocol = "hive-protocol"
)

// Payload is the content of a message in hive-logs. Each type has only the fields that shapes gives it.
type Payload struct {
	Type string `json:"type"`

	Intent        string   `json:"intent,omitzero"`
	IntentEvent   string   `json:"intent_event,omitzero"`
	Origin        string   `json:"origin,omitzero"`
	For           string   `json:"for,omitzero"`
	Result        string   `json:"result,omitzero"`
	ResultBy      string   `json:"result_by,omitzero"`
	Sources       []string `json:"sources,omitzero"`
	Engine        string   `json:"engine,omitzero"`
	ProtocolsUsed []string `json:"protocols_used,omitzero"`
	Dir           string   `json:"dir,omitzero"`
	Note          string   `json:"note,omitzero"`

	SessionID  string         `json:"session_id,omitzero"`
	Kind       string         `json:"kind,omitzero"`
	Prompt     string         `json:"prompt,omitzero"`
	Deadline   float64        `json:"deadline,omitzero"`
	Quorum     int            `json:"quorum,omitzero"`
	Resolver   string         `json:"resolver,omitzero"`
	Pool       Amount         `json:"pool,omitzero"`
	PayoutMode string         `json:"payout_mode,omitzero"`
	Offer      string         `json:"offer,omitzero"`
	Status     string         `json:"status,omitzero"`
	Offers     jsontext.Value `json:"offers,omitzero"`
	Payout     []Payout       `json:"payout,omitzero"`

	From           string `json:"from,omitzero"`
	To             string `json:"to,omitzero"`
	Tx             string `json:"tx,omitzero"`
	IdempotencyKey string `json:"idempotency_key,omitzero"`

	Name        string  `json:"name,omitzero"`
	OwnerPubkey string  `json:"owner_pubkey,omitzero"`
	OwnerName   string  `json:"owner_name,omitzero"`
	IsBee       bool    `json:"is_bee,omitzero"`
	Pubkey      string  `json:"pubkey,omitzero"`
	EVM         string  `json:"evm,omitzero"`
	Solana      string  `json:"solana,omitzero"`
	Subject     string  `json:"subject,omitzero"`
	Reason      string  `json:"reason,omitzero"`
	Until       float64 `json:"until,omitzero"`
	Action      string  `json:"action,omitzero"`
	Bee         string  `json:"bee,omitzero"`
	Alt         string  `json:"alt,omitzero"`
	Owner       string  `json:"owner,omitzero"`
	Revoke      bool    `json:"revoke,omitzero"`
	On          bool    `json:"on,omitzero"`
	Price       Amount  `json:"price,omitzero"`

	ProposalID    string `json:"proposal_id,omitzero"`
	Text          string `json:"text,omitzero"`
	SnapshotBlock Amount `json:"snapshot_block,omitzero"`
	Choice        string `json:"choice,omitzero"`

	Match     string `json:"match,omitzero"`
	Body      string `json:"body,omitzero"`
	Tombstone bool   `json:"tombstone,omitzero"`

	At jsontext.Value `json:"at,omitzero"`
	By string         `json:"by,omitzero"`
}

// Payout is one line of what a settlement proposes to pay.
type Payout struct {
	To    string `json:"to"`
	Jelly Amount `json:"jelly"`
}

// Amount is a quantity with the digits that its author gave, as a number or in a string. It is written as a number.
type Amount string

var amountForm = regexp.MustCompile(`^(0|[1-9]\d{0,39})(\.\d{1,40})?(e[-+]?\d{1,2})?$`)

// AmountOf spells a number that is 0 or more.
func AmountOf(n float64) Amount { return Amount(canon.AppendNumber(nil, n)) }

// Float returns the nearest float, which is 0 for an absent amount.
func (a Amount) Float() float64 {
	n, _ := strconv.ParseFloat(string(a), 64)
	return n
}

// MarshalJSON implements json.Marshaler.
func (a Amount) MarshalJSON() ([]byte, error) { return []byte(a), nil }

// UnmarshalJSON implements json.Unmarshaler. The value's form is checked at the door.
func (a *Amount) UnmarshalJSON(value []byte) error {
	*a = Amount(bytes.Trim(value, `"`))
	return nil
}

// Message is a payload that passed the door, with what its event says of it.
type Message struct {
	Entry
	Fields Payload `json:"fields"`
}

// Entry is a message as the folds keep it, with every field that its author wrote.
type Entry struct {
	ID        string         `json:"id"`
	By        string         `json:"by"` // the signer
	CreatedAt int64          `json:"created_at"`
	Type      string         `json:"type"`
	Payload   jsontext.Value `json:"payload"`
	// Claim marks a statement about money or property, which nobody has checked.
	Claim bool `json:"claim,omitzero"`
}
