package beacon

import (
	"bytes"

	"beacon/actors/channel"
	"beacon/actors/claim"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
)

func (a *Actor) create(c *round.Change, step *Create) (err error) {
	if a.profile.Beacon != nil {
		return protocol.HandleTaken.Errorf("a beacon has the handle %s", a.handle)
	}
	step.Snapshot.CreatedAt = c.Now
	claim.Add(c, catalog.BeaconIDs.Name(step.Snapshot.ID), a.handle, protocol.Retry("a random id was taken"))
	step.Result, err = a.revise(c, step.Snapshot, step.Cause)
	return err
}

func (a *Actor) reshape(c *round.Change, step *Reshape) (err error) {
	if err := a.profile.Suspension(); err != nil {
		return err
	}
	if step.BaseRev != a.profile.Rev {
		return RevConflict(a.profile.Beacon, step.BaseRev)
	}
	next := a.profile.Snapshot
	next.Shape = step.Shape
	step.Result, err = a.revise(c, next, step.Cause)
	return err
}

// RevConflict refuses a reshape that was not based on the head.
func RevConflict(head *protocol.Beacon, baseRev int) error {
	refusal := protocol.RevConflict.Errorf("base_rev is %d, but beacon %s is at rev %d; read it again and retry", baseRev, head.Handle, head.Rev)
	refusal.Detail.CurrentRev = &head.Rev
	return refusal
}

func (a *Actor) setTrust(c *round.Change, step SetTrust) error {
	next := a.profile.Snapshot
	if next.Trust = step.Trust; step.Trust == protocol.Banned {
		next.Channels = nil
	}
	_, err := a.revise(c, next, step.Cause)
	return err
}

// revise signs the next revision, takes on its shape, and sends the change on to the channels that it affects.
func (a *Actor) revise(c *round.Change, next protocol.Snapshot, cause lineage.Cause) (lineage.Reshaped, error) {
	old := a.state
	result, err := lineage.Extend(a.env.Notary, old.profile.Beacon, next, cause, c.Now)
	if err != nil {
		return result, err
	}
	fresh, err := compile(result.Beacon)
	if err != nil {
		return result, err
	}
	a.state = fresh
	c.OnRefusal(func() { a.state = old })
	var joined []string
	if old.profile.Beacon != nil {
		joined = old.profile.Channels
		if bytes.Equal(old.profile.Processors, next.Processors) {
			a.program, a.inbound, a.outbound = old.program, old.inbound, old.outbound
		} else {
			c.Write(a.saveSteps())
		}
	}
	c.Write(catalog.SaveRevision(result)...)
	c.Batch.Beacons = append(c.Batch.Beacons, result.Beacon)
	a.move(c, joined, old.profile.Stepped)
	return result, nil
}

// move adds the steps that take the beacon from the channels it had joined to those it now lists.
func (a *Actor) move(c *round.Change, joined []string, wasStepped bool) {
	leaving := make(map[string]bool, len(joined))
	for _, name := range joined {
		leaving[name] = true
	}
	for _, name := range a.profile.Channels {
		if !leaving[name] || wasStepped != a.profile.Stepped {
			c.Then(wave.Channel(name), channel.Join{Handle: a.handle, Stepped: a.profile.Stepped})
		}
		delete(leaving, name)
	}
	for name := range leaving {
		c.Then(wave.Channel(name), channel.Leave{Handle: a.handle})
	}
}
