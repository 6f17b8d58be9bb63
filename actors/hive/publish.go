package hive

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/persistence/hivestore"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// publish never refuses the change, since a refused event may still have something to write: its sender's mute.
func (d *decision) publish(step *Publish) {
	d.pulses, step.Verdicts = step.Pulses, make([]Verdict, len(step.Events))
	const usualWrites = 12 // for an event
	d.change.Batch.Writes = slices.Grow(d.change.Batch.Writes, usualWrites*len(step.Events))
	for i, s := range step.Events {
		note, err := d.judge(s, step.Open)
		step.Verdicts[i].Note = note
		step.Verdicts[i].Refusal, _ = errors.AsType[*protocol.Error](err) // as every refusal of runtime/hive is
	}
}

func (d *decision) judge(s Submission, open bool) (note string, _ error) {
	e := s.Event
	if !open && !hive.Roster.Has(d, e.Pubkey) {
		return "", hive.Stranger(e.Pubkey)
	}
	// A retry costs no token, so that a sender can always learn what became of an event.
	if hivestore.Held(d, e.ID) {
		return "duplicate: the relay has this event", nil
	}
	if err := d.pace(e.Pubkey); err != nil {
		return "", err
	}
	if address := e.Address(); address != "" {
		if old := hivestore.Holder(d, address); old != nil && !e.Replaces(old.Event()) {
			return "duplicate: the relay has an event that replaces this one", nil
		}
	}
	return "", d.accept(s)
}

// accept stores an event, unless its channel or its fold refuses it. No event concerns both.
func (d *decision) accept(s Submission) error {
	e, turn := s.Event, d.turn()
	channel, notices, err := turn.Place(e)
	if err == nil && s.Message != nil {
		err = turn.Fold(s.Message)
	}
	if err != nil {
		return err
	}
	if address := e.Address(); address != "" {
		if old := hivestore.Holder(d, address); old != nil {
			d.write(old.Withdraw()...)
		}
	}
	d.write(hivestore.NewRecord(turn.Seq, e, channel).Save()...)
	if d.pulses && e.Kind == hive.KindMessage {
		d.change.Publish(channel.Pulses(), hive.Signal(e, s.Message, d.env.Limits.Max(protocol.PayloadBytes)))
	}
	for _, notice := range notices {
		d.announce(notice)
	}
	return nil
}

// holder returns the relay's event that a notice would replace, or nil.
func (d *decision) holder(n hive.Notice) *hivestore.Record {
	return hivestore.Holder(d, (&nostr.Event{Pubkey: d.key.Public, Kind: n.Kind, Tags: n.Tags}).Address())
}

// announce signs and stores an event of the relay's own. It is dated after any that it replaces.
func (d *decision) announce(n hive.Notice) {
	date := d.now.Unix()
	if old := d.holder(n); old != nil {
		date = max(date, old.Event().CreatedAt+1)
	}
	e := d.key.Sign(date, n.Kind, n.Tags, n.Content)
	if hivestore.Held(d, e.ID) {
		return
	}
	if err := d.accept(Submission{e, system.Must(hive.Read(e))}); err != nil {
		panic(err)
	}
}

// pace takes a token from a sender's bucket, and mutes a flooder.
func (d *decision) pace(sender string) error {
	limits := d.env.Limits
	if err := d.muted(sender); err != nil || limits.Get(protocol.HiveEventsPerMin) == 0 {
		return err
	}
	if d.now.Sub(d.swept) > time.Minute {
		d.swept = d.now
		maps.DeleteFunc(d.buckets, func(_ string, b *hive.Bucket) bool { return b.Rested(d.now, limits) })
	}
	if d.buckets[sender] == nil {
		d.buckets[sender] = new(hive.Bucket)
	}
	member, _ := hive.Members.Get(d, sender)
	wait, flooding := d.buckets[sender].Take(d.now, limits, member.Vouched)
	switch {
	case flooding:
		d.mute(sender, d.now.Add(time.Duration(limits.Max(protocol.HiveMuteSeconds))*time.Second))
		return d.muted(sender)
	case wait > 0:
		return limits.Throttled(protocol.HiveEventsPerMin, wait)
	}
	return nil
}

func (d *decision) muted(sender string) error {
	standing, _ := hive.Standings.Get(d, sender)
	if until := time.Unix(standing.MutedUntil, 0); until.After(d.now) {
		return nostr.Blocked.Errorf("this key is muted for flooding, until %s", until.UTC().Format(time.RFC3339))
	}
	return nil
}

func (d *decision) mute(subject string, until time.Time) {
	hive.Standings.Update(d, func(s *hive.Standing) { s.MutedUntil = until.Unix() }, subject)
	content := system.Must(json.Marshal(hive.Payload{Type: hive.TypeMute, Subject: subject, Until: float64(until.Unix()), By: d.key.Public}))
	d.announce(hive.Notice{Kind: hive.KindMessage, Tags: hive.Logs.Tags(), Content: string(content)})
}
