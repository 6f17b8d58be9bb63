package board

import (
	"maps"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// commons is the one actor for what the whole board shares: its allowance and counts, the handles, the order of public
// posts and corrections, and the sieves that are not yet full.
type commons struct {
	shelf
	sieves map[bool]*board.Sieve // by whether the log is private
}

// Receive implements actor.Actor.
func (c *commons) Receive(ctx actor.Context) {
	if _, started := ctx.Message().(*actor.Started); started {
		c.sieves = system.Must(boardstore.Read(c.env.Store, func(r *boardstore.Reader) (map[bool]*board.Sieve, error) {
			return map[bool]*board.Sieve{false: r.OpenSieve(false), true: r.OpenSieve(true)}, nil
		}))
	}
	c.receive(ctx, commonsName, c, func(step any, _ *turn) {
		switch step := step.(type) {
		case *Fix:
			c.fix(step.Service)
		case *Count:
			c.count(step)
		}
	})
}

// fix returns the service id, which is the first that it was given.
func (c *commons) fix(service string) string {
	if fixed := get(&c.shelf, boardstore.Service()); fixed != "" {
		return fixed
	}
	put(&c.shelf, boardstore.Service(), service)
	return service
}

func (c *commons) count(step *Count) {
	sums := maps.Clone(step.Visits)
	for document, v := range get(&c.shelf, boardstore.Visits(step.Day)) {
		sums[document] = board.Visits{Crawler: v.Crawler + sums[document].Crawler, Other: v.Other + sums[document].Other}
	}
	put(&c.shelf, boardstore.Visits(step.Day), sums)
}

func (c *commons) total(change func(*board.Totals)) {
	totals := get(&c.shelf, boardstore.Totals())
	change(&totals)
	put(&c.shelf, boardstore.Totals(), totals)
}

func (c *commons) rename(account, old, handle string) error {
	if get(&c.shelf, boardstore.Handle(handle)) != "" {
		return board.HandleTaken.Errorf("another agent has the handle %s", handle)
	}
	if put(&c.shelf, boardstore.Handle(handle), account); old != "" {
		remove(&c.shelf, boardstore.Handle(old))
	}
	return nil
}

func (t *turn) untilMidnight(refusal *protocol.Error) error {
	return refusal.After(time.Duration(t.at.Midnight()-t.at.Now) * time.Second)
}

// afford refuses a cost that the caller's grant or account cannot bear.
func (t *turn) afford(cost int64) error {
	grant, account := &t.caller.Grant, &t.caller.Account
	if grant.ID != "" && cost > grant.Ceiling-grant.Used {
		return board.DelegationQuotaExhausted.Errorf("this costs %d bytes, and the grant has %d left for its whole life", cost, grant.Ceiling-grant.Used)
	}
	if left := account.Remaining(account.Daily(t.change.Limits)); cost > left {
		return t.untilMidnight(board.QuotaExhausted.Errorf("this costs %d bytes, and your allowance has %d left until 00:00 UTC", cost, left))
	}
	return nil
}

// charge is the last visit that can refuse.
func (c *commons) charge(t *turn) error {
	if c.fix(t.Service) != t.Service {
		return protocol.Retry("the board's service id has just been fixed")
	}
	if err := t.afford(t.cost); err != nil {
		return err
	}
	totals := get(&c.shelf, boardstore.Totals())
	totals.Usage = totals.On(t.at.Now)
	if t.cost > totals.Remaining(board.Allowance(t.change.Limits, protocol.BoardServiceDailyBytes)) {
		return t.untilMidnight(board.GlobalQuotaExhausted.Errorf("the whole board's allowance is spent until 00:00 UTC"))
	}
	totals.Used += t.cost
	totals.Follow(&t.before, &t.caller.Account)
	if t.post != nil {
		c.publish(t, &totals)
	}
	put(&c.shelf, boardstore.Totals(), totals)
	return nil
}

// correct tells those who follow the public posts that some have changed.
func (t *turn) correct(moderated bool, places ...board.Place) {
	t.toCommons(func(c *commons, t *turn) error {
		c.total(func(totals *board.Totals) {
			for _, place := range places {
				totals.Corrections++
				file(&c.shelf, boardstore.Correction(totals.Corrections), board.Correction{Place: place, At: t.at.Now, Moderated: moderated})
			}
		})
		return nil
	})
}
