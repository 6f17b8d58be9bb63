package api

import (
	"cmp"
	"net/http"
	"slices"

	"beacon/actors/beacon"
	"beacon/actors/entity"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/runtime/canon"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// changed returns a shape with changes applied, all of them checked.
func (s *Server) changed(base protocol.Shape, path string, changes []byte, owner *protocol.Entity) (protocol.Shape, error) {
	shape, err := base.Changed(path, changes, owner.Kind, s.Limits)
	if err != nil {
		return shape, err
	}
	for i, link := range shape.Links {
		if protocol.IsBeaconID(link.To) { // so it is among the changes, and this slice is not the base's
			target, err := s.beacon(link.To)
			if err != nil {
				return shape, err
			}
			shape.Links[i].To = target.Handle
		}
	}
	var signalSchema, processors []byte
	if canon.Member(changes, "signal_schema") != nil {
		signalSchema = shape.SignalSchema
	}
	if canon.Member(changes, "processors") != nil {
		processors = shape.Processors
	}
	return shape, beacon.Check(signalSchema, processors, s.Limits)
}

// declareBeacon returns the step that creates the beacon declared in origin, on top of a base shape.
func (s *Server) declareBeacon(owner *protocol.Entity, handle string, base protocol.Shape, origin lineage.Origin, cause lineage.Cause) (*beacon.Create, error) {
	declared := []byte(origin.Beacon)
	if canon.IsNull(declared) {
		declared = []byte("{}")
	}
	if named := canon.Member(declared, "handle"); !canon.IsNull(named) {
		handle, _ = canon.Text(named)
	}
	shape, err := s.changed(base, "beacon", declared, owner)
	if err = cmp.Or(err, protocol.CheckHandle("beacon.handle", handle)); err != nil {
		return nil, err
	}
	if cause.Actor, cause.ChangeKind = owner.ID, lineage.Genesis; origin.Parent != nil {
		cause.ChangeKind = lineage.Fork
	}
	cause.Changes, err = canon.Of(origin)
	snapshot := protocol.Snapshot{ID: protocol.NewID(protocol.BeaconPrefix), Handle: handle, ForkOf: origin.Parent, Shape: shape}
	return &beacon.Create{Snapshot: snapshot, Cause: cause}, err
}

func (s *Server) checkReason(reason *string) error {
	if reason == nil {
		return nil
	}
	return s.Limits.Check(protocol.TextBytes, "reason", len(*reason))
}

// checkOwnerSignature accepts a signature over any of the strings.
func checkOwnerSignature(owner *protocol.Entity, signature string, signed ...string) error {
	pubkey, err := signing.ParsePublicKey("pubkey", owner.Pubkey)
	if err != nil || slices.ContainsFunc(signed, func(message string) bool { return pubkey.Verify(message, signature) }) {
		return err
	}
	return signing.Mismatch(signed[0])
}

func (s *Server) addBeacon(c *call) error {
	var request protocol.BeaconRequest
	if err := c.Decode(&request); err != nil {
		return err
	}
	if !canon.IsObject(request.Beacon) {
		return protocol.Invalid("beacon", "must be an object with a handle")
	}
	owner := &c.caller.entity.Entity
	change, err := s.redeem(forBeacon, request.Challenge, owner.Pubkey)
	if protocol.CodeOf(err) == protocol.BadPow { // the client hashed its key as it spells it, which may be padded
		change, err = s.redeem(forBeacon, request.Challenge, owner.Pubkey+"=")
	}
	if err != nil {
		return err
	}
	signed, err := s.domain().Beacon(request.Challenge, request.Beacon, request.ForkOf)
	if err != nil {
		return err
	}
	if err := cmp.Or(checkOwnerSignature(owner, request.Signature, signed...), s.checkReason(request.Reason)); err != nil {
		return err
	}
	create, err := s.declareAnother(c.caller, &request)
	if err != nil {
		return err
	}
	if err := s.change(c, change.Then(wave.Entity(owner.ID), &entity.AddBeacon{KeyHash: c.caller.KeyHash, Beacon: create})); err != nil {
		return err
	}
	return s.grant(c, protocol.Grant{}, create)
}

func (s *Server) declareAnother(who *caller, request *protocol.BeaconRequest) (*beacon.Create, error) {
	origin := lineage.Origin{Beacon: request.Beacon, ForkOf: request.ForkOf, Challenge: request.Challenge}
	var base protocol.Shape
	if request.ForkOf != nil {
		parent, err := s.beacon(*request.ForkOf)
		if err == nil && !who.inspects(parent) {
			err = noListedBeacon(*request.ForkOf)
		}
		if err != nil {
			return nil, err
		}
		base, origin.Parent = parent.Shape, &protocol.Fork{BeaconID: parent.ID, Rev: parent.Rev, Hash: parent.HeadHash}
	}
	return s.declareBeacon(&who.entity.Entity, "", base, origin, lineage.Cause{Reason: request.Reason, OwnerSig: &request.Signature})
}

func (s *Server) reshape(c *call) error {
	b, err := s.ownBeacon(c.caller, c.PathValue("ref"))
	if err != nil {
		return err
	}
	var request protocol.ReshapeRequest
	if err := c.Decode(&request); err != nil {
		return err
	}
	step, err := s.proveReshape(&c.caller.entity.Entity, b, &request)
	if err != nil {
		return err
	}
	// A revision has the whole beacon, the changes as they were signed, and a patch of about their size.
	stored := catalog.Weigh(&protocol.Beacon{Snapshot: protocol.Snapshot{Shape: step.Shape}}) + 2*len(request.Changes)
	if err := s.change(c, c.caller.act(stored).Then(wave.Beacon(b.Handle), step)); err != nil {
		return err
	}
	return c.Reply(http.StatusOK, lineage.Reshaped{Beacon: s.shown(c, step.Result.Beacon), Revision: step.Result.Revision})
}

// proveReshape works out the new shape from the committed one. The beacon's actor takes it only if that is still the head.
func (s *Server) proveReshape(owner *protocol.Entity, b *protocol.Beacon, request *protocol.ReshapeRequest) (*beacon.Reshape, error) {
	if request.BaseRev == nil {
		return nil, protocol.Invalid("base_rev", "is required")
	}
	if !canon.IsObject(request.Changes) || len(request.Changes) == len("{}") {
		return nil, protocol.Invalid("changes", "must be an object with at least one key")
	}
	signed, err := s.domain().Reshape(b.ID, *request.BaseRev, request.Changes)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkOwnerSignature(owner, request.Signature, signed), s.checkReason(request.Reason), owner.Suspension()); err != nil {
		return nil, err
	}
	if *request.BaseRev != b.Rev {
		return nil, beacon.RevConflict(b, *request.BaseRev)
	}
	shape, err := s.changed(b.Shape, "changes", request.Changes, owner)
	cause := lineage.Cause{Actor: owner.ID, ChangeKind: lineage.Reshape, Reason: request.Reason, Changes: request.Changes, OwnerSig: &request.Signature}
	return &beacon.Reshape{BaseRev: b.Rev, Shape: shape, Cause: cause}, err
}
