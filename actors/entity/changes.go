package entity

import (
	"time"

	"beacon/actors/beacon"
	"beacon/actors/claim"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/runtime/protocol"
)

func (a *Actor) create(c *round.Change, step *Create) error {
	if a.record != nil {
		return protocol.Retry("a random id was taken")
	}
	e := &step.Entity
	e.Trust, e.CreatedAt, e.Probation.Since = protocol.New, c.Now, c.Now
	a.save(c, *e)
	keyTaken := protocol.PubkeyTaken.Errorf("an entity has this public key")
	keyTaken.Hint = "If it is yours, get a new API key with POST /v1/auth."
	claim.Add(c, catalog.Pubkeys.Name(e.Pubkey), a.id, keyTaken)
	claim.Add(c, catalog.EntityHandles.Name(e.Handle), a.id, protocol.HandleTaken.Errorf("an entity has the handle %s", e.Handle))
	a.own(c, step.Beacon)
	return nil
}

func (a *Actor) login(c *round.Change, step *Login) error {
	if a.record.Trust == protocol.Banned {
		return a.record.Suspension()
	}
	if err := a.chargeChange(c, 0); err != nil {
		return err
	}
	next := *a.record
	next.KeyHash, step.Result = step.KeyHash, next.Entity
	a.save(c, next)
	return nil
}

func (a *Actor) addBeacon(c *round.Change, step *AddBeacon) error {
	if err := a.act(c, Act{KeyHash: step.KeyHash}); err != nil {
		return err
	}
	if len(a.beacons) >= c.Limits.Max(protocol.BeaconsPerEntity) {
		return c.Limits.Refuse(protocol.BeaconLimit, protocol.BeaconsPerEntity)
	}
	a.own(c, step.Beacon)
	return nil
}

// own sends the change on to create a beacon of this entity's.
func (a *Actor) own(c *round.Change, step *beacon.Create) {
	s := &step.Snapshot
	s.EntityID, s.OwnerPubkey, s.Trust, s.Status = a.id, a.record.Pubkey, a.record.Trust, protocol.Active
	a.beacons = append(a.beacons, s.Handle)
	c.OnRefusal(func() { a.beacons = a.beacons[:len(a.beacons)-1] })
	c.Write(catalog.SaveOwned(a.id, s.Handle))
	c.Then(wave.Beacon(s.Handle), step)
}

func (a *Actor) act(c *round.Change, step Act) error {
	if err := a.check(step.KeyHash); err != nil {
		return err
	}
	return a.chargeChange(c, step.Bytes)
}

// changeBytes is how much of a revision counts as one more change. Nothing deletes a revision, and by their number alone
// a stranger could store hundreds of megabytes a minute.
const changeBytes = 16 << 10

func (a *Actor) chargeChange(c *round.Change, bytes int) error {
	wait, fits := a.changes.TakeMany(1+bytes/changeBytes, time.Now(), c.Limits.Get(protocol.ChangesPerMin), time.Minute)
	if !fits {
		a.rejected()
		return c.Limits.Throttled(protocol.ChangesPerMin, wait)
	}
	c.OnRefusal(func() {
		for range 1 + bytes/changeBytes {
			a.changes.Return()
		}
	})
	return nil
}
