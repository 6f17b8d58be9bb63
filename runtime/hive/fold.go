package hive

import (
	"fmt"
	"time"

	"beacon/runtime/canon"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// Turn is one event's turn at a community's state.
type Turn struct {
	State
	Limits *protocol.Limits
	Now    time.Time // the relay's
	Seq    uint64    // rises with each event
}

// position names the turn so that the newest sorts first.
func (t *Turn) position() string { return fmt.Sprintf("%016x", ^t.Seq) }

// full refuses one more of something that has reached its limit.
func (t *Turn) full(limit protocol.Limit, have int) error {
	if have < t.Limits.Max(limit) {
		return nil
	}
	return t.Limits.Refuse(nostr.Restricted, limit)
}

// folds has what each type does, besides reaching the inbox of whoever it is for. Each refuses before it writes.
var folds = map[string]func(*Turn, *Message) error{
	TypeResult: (*Turn).result, TypeNeed: (*Turn).need, TypeFeedback: (*Turn).feedback,
	TypeSession: (*Turn).session, TypeOffer: (*Turn).offer, TypeSettle: (*Turn).settle,
	TypeTip: (*Turn).receipt, TypeSpend: (*Turn).receipt, TypeTransfer: (*Turn).receipt, TypeEpoch: (*Turn).receipt,
	TypeJoin: (*Turn).join, TypeWallet: (*Turn).wallet, TypeControl: (*Turn).control, TypeDND: (*Turn).dnd,
	TypeAltkey: (*Turn).altkey, TypeReport: (*Turn).report, TypeMute: (*Turn).mute,
	TypeProposal: (*Turn).proposal, TypeVote: (*Turn).vote, TypeProtocol: (*Turn).protocol,
}

// Fold applies a message to the state. If it refuses, it has changed nothing.
func (t *Turn) Fold(m *Message) error {
	if fold := folds[m.Type]; fold != nil {
		if err := fold(t, m); err != nil {
			return err
		}
	}
	if recipient := m.Fields.For; recipient != "" {
		t.deliver(m.Entry, recipient)
		Inboxes.Put(t, t.position(), recipient, t.position())
	}
	return nil
}

// deliver keeps an entry, and puts it in the feeds of those recipients that are keys.
func (t *Turn) deliver(entry Entry, recipients ...string) {
	at := t.position()
	Entries.Put(t, entry, at)
	for _, recipient := range recipients {
		if nostr.IsKey(recipient) {
			Feeds.Put(t, at, recipient, at)
		}
	}
}

func (t *Turn) need(*Message) error {
	Gaps.Put(t, t.position(), t.position())
	return nil
}

// receipt lists a tip once for its transaction, and a spend once for its idempotency key.
func (t *Turn) receipt(m *Message) error {
	m.Claim = true
	reference := m.Fields.Tx
	if m.Type == TypeSpend {
		reference = m.Fields.IdempotencyKey
	}
	if reference != "" {
		names := []string{m.By, m.Type, canon.Hash([]byte(m.Fields.To + "\x00" + reference))}
		if Claimed.Has(t, names...) {
			return nil
		}
		Claimed.Put(t, true, names...)
	}
	Receipts.Put(t, t.position(), t.position())
	t.deliver(m.Entry, m.Fields.To, m.By)
	return nil
}
