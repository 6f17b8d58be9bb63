package bee

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"beacon/gateway/hiveclient"
	"beacon/runtime/hive"
)

// retryTime is how long a resolver waits after a settlement has failed.
const retryTime = 30 * time.Second

// attend offers and settles. The relay's list of open sessions is the bee's list of duties, so those survive a
// restart, and the loss of the events.
func (b *bee) attend(ctx context.Context) error {
	sessions, err := hiveclient.All[hive.Session](ctx, b.relay, "/hive/sessions", url.Values{"status": {hive.Open}})
	if err != nil {
		return err
	}
	open := map[string]bool{}
	for _, s := range sessions {
		open[s.ID] = true
	}
	maps.DeleteFunc(b.memory.Offered, func(id string, _ bool) bool { return !open[id] })
	maps.DeleteFunc(b.retry, func(_ string, at time.Time) bool { return time.Now().After(at) })
	for _, s := range sessions {
		resolver, due := s.Resolver == b.relay.Key.Public, s.Due(time.Now().Unix())
		_, waiting := b.retry[s.ID]
		settle, offer := resolver && due && !waiting, !due && !b.memory.Offered[s.ID]
		switch {
		case b.blocked[s.By]:
			continue
		case (settle || offer) && b.turns == 0:
			return errLater
		case settle:
			err = b.settle(ctx, s.ID)
		case offer:
			err = b.offer(ctx, s)
		}
		if b.busy = b.busy || resolver; err != nil {
			return err
		}
	}
	return nil
}

// offer notes the session before the engine runs, so that nothing makes it run twice for one.
func (b *bee) offer(ctx context.Context, s hive.Session) error {
	protocols, err := b.matching(ctx, s.Prompt)
	if err != nil {
		return err
	}
	b.memory.Offered[s.ID] = true
	allowed := b.spend(hive.TypeOffer)
	if err := b.memory.save(); err != nil || !allowed {
		return err
	}
	answer, usable := b.think(ctx, offerPrompt(b.Name, s, protocols))
	if !usable || answer == "" {
		return nil
	}
	p := hive.Payload{Type: hive.TypeOffer, SessionID: s.ID, Offer: answer}
	return b.say(ctx, &p, &p.Offer)
}

func (b *bee) settle(ctx context.Context, id string) error {
	s, err := hiveclient.Get[hive.Session](ctx, b.relay, hiveclient.Path("/hive/sessions", id))
	if err != nil {
		return err
	}
	p := hive.Payload{
		Type: hive.TypeSettle, SessionID: id, Kind: s.Kind, Status: hive.UnderQuorum, Result: "There were too few offers.",
		Offers: []byte(strconv.Itoa(s.OfferCount)), Quorum: s.Quorum, Pool: s.Pool, PayoutMode: s.PayoutMode, Payout: []hive.Payout{},
	}
	defer func() { b.retry[id] = time.Now().Add(retryTime) }()
	if s.OfferCount >= s.Quorum {
		if !b.spend(hive.TypeSettle) {
			return nil
		}
		offers := slices.DeleteFunc(s.Offers, func(o hive.Offer) bool { return b.blocked[o.By] })
		answer, usable := b.think(ctx, settlePrompt(b.Name, s, offers))
		if !usable {
			return nil
		}
		p.Status, p.Result, p.Payout = hive.Settled, answer, s.Propose(answer, offers)
	}
	return b.say(ctx, &p, &p.Result)
}
