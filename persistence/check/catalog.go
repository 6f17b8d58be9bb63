package check

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/canon"
	"beacon/runtime/lineage"
	"beacon/runtime/processor"
	"beacon/runtime/protocol"
	"beacon/runtime/schema"
)

func (c *checker) entities() {
	c.read("an entity", catalog.ScanEntities(c.view, "", func(e *catalog.Entity) bool {
		c.Entities++
		of := "entity " + e.Handle
		c.expect(of, "the claim to its handle", catalog.SaveHolder(catalog.EntityHandles.Name(e.Handle), e.ID, time.Time{}))
		c.expect(of, "the claim to its key", catalog.SaveHolder(catalog.Pubkeys.Name(e.Pubkey), e.ID, time.Time{}))
		c.expect(of, "the end of its quarantine", catalog.SaveEntity(nil, e)[1:]...)
		return true
	}))
}

func (c *checker) beacons() {
	memberships := 0
	c.read("a beacon", catalog.ScanBeacons(c.view, "", func(b *protocol.Beacon) bool {
		c.Beacons++
		memberships += len(b.Channels)
		of := "beacon " + b.Handle
		c.expect(of, "the claim to its id", catalog.SaveHolder(catalog.BeaconIDs.Name(b.ID), b.Handle, time.Time{}))
		c.expect(of, "its place among its owner's beacons", catalog.SaveOwned(b.EntityID, b.Handle))
		if owner, err := catalog.LoadEntity(c.view, b.EntityID); c.read(of, err) && (owner == nil || owner.Pubkey != b.OwnerPubkey || owner.Trust != b.Trust) {
			c.problem("%s: its owner is missing, or has another key or trust level", of)
		}
		c.implied[store.StepStates] += c.count(store.NewKey(store.StepStates, b.Handle))
		c.lineage(of, b)
		c.read(of+": its schema, steps or their state", c.steps(b))
		c.progress(c.Report)
		return true
	}))
	counted := 0
	c.read("a channel", pulselog.ScanChannels(c.view, "", func(_ string, members int) bool {
		counted += members
		return true
	}))
	if counted != memberships {
		c.problem("the channels have %d members, and the beacons list %d channels", counted, memberships)
	}
}

func (c *checker) lineage(of string, b *protocol.Beacon) {
	v := lineage.Verifier{Domain: c.notary.Domain, ServerKey: c.notary.Key.Public()}
	var last []byte
	c.read(of, catalog.ScanRevisions(c.view, b.Handle, 0, func(r *lineage.Revision) bool {
		v.Add(r)
		last = r.Snapshot
		return true
	}))
	verdict := v.Verdict()
	c.Revisions += verdict.Revisions
	for _, p := range verdict.Problems {
		c.problem("%s, revision %d: %s: %s", of, p.Rev, p.Check, p.Message)
	}
	if snapshot, _ := canon.Of(b.Snapshot); verdict.HeadHash != b.HeadHash || verdict.Revisions != b.Rev+1 || !bytes.Equal(snapshot, last) {
		c.problem("%s: it is not what its last revision says", of)
	}
}

// steps does what the beacon's actor does when it wakes.
func (c *checker) steps(b *protocol.Beacon) error {
	if b.SignalSchema != nil {
		if _, err := schema.Compile(b.SignalSchema, schema.Limits{}); err != nil {
			return err
		}
	}
	program, err := processor.Compile(b.Processors, new(protocol.Limits))
	if err != nil {
		return err
	}
	state, err := catalog.LoadStepState(c.view, b.Handle)
	if err == nil {
		_, err = program.Inbound.ParseState(state.Inbound)
	}
	if err == nil {
		_, err = program.Outbound.ParseState(state.Outbound)
	}
	return err
}

func (c *checker) channels() {
	members := map[string]int{}
	c.read("a membership", pulselog.ScanSpans(c.view, func(span pulselog.Span) bool {
		of := "channel " + span.Channel + ", member " + span.Handle
		c.expect(of, "its span", span.Begin()...)
		if span.End != pulselog.Open {
			return true
		}
		members[span.Channel]++
		b, err := catalog.LoadBeacon(c.view, span.Handle)
		if c.read(of, err) && (b == nil || !slices.Contains(b.Channels, span.Channel) || hasInbound(b) != span.Stepped) {
			c.problem("%s: the beacon does not list the channel, or disagrees about having inbound steps", of)
		}
		return true
	}))
	for channel, n := range members {
		c.expect("channel "+channel, "its member count", pulselog.SaveMemberCount(channel, n))
	}
}

func hasInbound(b *protocol.Beacon) bool {
	return len(canon.Member(b.Processors, "inbound")) > len("null")
}

// others decodes what nothing else depends on.
func (c *checker) others() {
	c.read("the audit log", c.view.Scan(store.NewKey(store.Audit), nil, func(_ store.Key, value []byte) (bool, error) {
		return true, json.Unmarshal(value, new([]protocol.AuditEntry))
	}))
	c.read("an allowance", c.view.Scan(store.NewKey(store.Allowances), nil, func(_ store.Key, value []byte) (bool, error) {
		times := store.Fields{Rest: value}
		for len(times.Rest) > 0 {
			times.Number()
		}
		return true, times.Err
	}))
}
