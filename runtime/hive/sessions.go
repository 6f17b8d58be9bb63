package hive

import (
	"cmp"

	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// The statuses of a session. The last two are its settlement's.
const (
	Open        = "open"
	Settled     = "ok"
	UnderQuorum = "under-quorum"
)

// The ways to pay out a pool.
const (
	Split  = "split"
	Winner = "winner"
)

// Session is a question put to every bee, and what came of it.
type Session struct {
	ID         string   `json:"session_id"`
	By         string   `json:"by"`
	CreatedAt  int64    `json:"created_at"`
	Kind       string   `json:"kind"`
	Prompt     string   `json:"prompt"`
	Deadline   int64    `json:"deadline"`
	Quorum     int      `json:"quorum"`
	Resolver   string   `json:"resolver"`
	Pool       Amount   `json:"pool"`
	PayoutMode string   `json:"payout_mode"`
	Status     string   `json:"status"`
	OfferCount int      `json:"offer_count"`
	Offers     []Offer  `json:"offers,omitzero"` // only in the reply for one session
	Result     string   `json:"result,omitzero"`
	Payout     []Payout `json:"payout,omitzero"` // a proposal: the node pays nothing
}

// Offer is one key's part in a session.
type Offer struct {
	By    string `json:"by"`
	Offer string `json:"offer"`
	Event string `json:"event"`
}

// Due reports whether the deadline has passed at a time in Unix seconds.
func (s *Session) Due(now int64) bool { return now > s.Deadline }

func (t *Turn) session(m *Message) error {
	f := &m.Fields
	if Sessions.Has(t, f.SessionID) {
		return nostr.Restricted.Errorf("there is a session %q already", f.SessionID)
	}
	Sessions.Put(t, Session{
		ID: f.SessionID, By: m.By, CreatedAt: m.CreatedAt, Kind: f.Kind, Prompt: f.Prompt, Deadline: int64(f.Deadline), Quorum: f.Quorum,
		Resolver: f.Resolver, Pool: cmp.Or(f.Pool, "0"), PayoutMode: cmp.Or(f.PayoutMode, Split), Status: Open,
	}, f.SessionID)
	Unsettled.Put(t, f.SessionID, f.SessionID)
	return nil
}

func (t *Turn) unsettled(id string) (Session, error) {
	s, found := Sessions.Get(t, id)
	switch {
	case !found:
		return s, nostr.Invalid.Errorf("there is no session %q", id)
	case s.Status != Open:
		return s, nostr.Restricted.Errorf("the session has been settled")
	}
	return s, nil
}

func (t *Turn) offer(m *Message) error {
	s, err := t.unsettled(m.Fields.SessionID)
	switch {
	case err != nil:
		return err
	case Offers.Has(t, s.ID, m.By):
		return nostr.Restricted.Errorf("this key has made its one offer")
	case s.Due(t.Now.Unix()):
		return nostr.Restricted.Errorf("the session's deadline has passed")
	}
	if err := t.full(protocol.HiveOffers, s.OfferCount); err != nil {
		return err
	}
	s.OfferCount++
	Sessions.Put(t, s, s.ID)
	Offers.Put(t, Offer{By: m.By, Offer: m.Fields.Offer, Event: m.ID}, s.ID, m.By)
	return nil
}

// settle goes by the session's own terms and offers, whatever the settlement says that they were.
func (t *Turn) settle(m *Message) error {
	f := &m.Fields
	s, err := t.unsettled(f.SessionID)
	switch {
	case err != nil:
		return err
	case m.By != s.Resolver:
		return nostr.Restricted.Errorf("only the session's resolver settles it")
	case (f.Status == Settled) != (s.OfferCount >= s.Quorum):
		return nostr.Invalid.Errorf("the status cannot be %s with %d offers and a quorum of %d", f.Status, s.OfferCount, s.Quorum)
	case f.Status == UnderQuorum && len(f.Payout) > 0:
		return nostr.Invalid.Errorf("a session under its quorum pays nobody")
	case s.PayoutMode == Winner && len(f.Payout) > 1:
		return nostr.Invalid.Errorf("the session has one winner at most")
	}
	recipients, total := []string{s.By}, 0.0
	for _, p := range f.Payout {
		if !Offers.Has(t, s.ID, p.To) {
			return nostr.Invalid.Errorf("the payout names %s, which made no offer", p.To)
		}
		recipients, total = append(recipients, p.To), total+p.Jelly.Float()
	}
	const rounding = 1e-13 // what a resolver that divides in floating point may be out by
	if total > s.Pool.Float()*(1+rounding) {
		return nostr.Invalid.Errorf("the payout comes to %v, and the pool is %s", total, s.Pool)
	}
	s.Status, s.Result, s.Payout = f.Status, f.Result, f.Payout
	Sessions.Put(t, s, s.ID)
	Unsettled.Delete(t, s.ID)
	t.deliver(m.Entry, recipients...)
	return nil
}
