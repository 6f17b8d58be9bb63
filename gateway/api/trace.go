package api

import (
	"cmp"

	"github.com/go-json-experiment/json"

	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// tracePlace counts what earlier pages covered. It holds no handle, since the last may have been an unlisted one.
type tracePlace struct {
	Family     uint32 `json:"family"`
	Deliveries uint32 `json:"deliveries"`
}

// tracing is one page of a trace, being put together.
type tracing struct {
	protocol.Trace
	server *Server
	view   *store.View
	record *pulselog.Record
	place  tracePlace
}

func (s *Server) trace(c *call) error { return c.answer(s.findTrace(c, c.caller, fullPage)) }

// findTrace traces the pulse in the path, as far as someone may see it.
func (s *Server) findTrace(c *call, who *caller, size uint64) (*protocol.Trace, error) {
	t := &tracing{server: s}
	room, err := c.paging(size, &t.place)
	if err != nil {
		return nil, err
	}
	return store.Read(s.Store, func(view *store.View) (*protocol.Trace, error) {
		if t.record, err = s.traceable(view, who, c.PathValue("id")); err != nil {
			return nil, err
		}
		ancestry, err := pulselog.Ancestry(view, t.record)
		if err != nil {
			return nil, err
		}
		t.view = view
		err = cmp.Or(t.addPulse(), t.addOrigin(c, ancestry), t.addFamily(ancestry[0], room), t.addDeliveries(room.Items))
		t.Paging = resumeAt(t.place, int(t.place.Family) < t.FamilyTotal || int(t.place.Deliveries) < t.DeliveriesTotal)
		return &t.Trace, err
	})
}

// traceable returns a pulse's record. To all but its two parties, a private one is as missing as one never sent.
func (s *Server) traceable(view *store.View, who *caller, id string) (*pulselog.Record, error) {
	missing := protocol.NotFound.Errorf("there is no pulse %.64q", id)
	seq, ok := protocol.PulseSeq(protocol.Fold(id))
	if !ok {
		return nil, missing
	}
	r, err := pulselog.Find(view, seq)
	if r == nil {
		return nil, cmp.Or[error](err, missing)
	}
	if !r.Private {
		return r, nil
	}
	for _, party := range []string{r.From, r.To.Beacon} {
		if b, err := s.beacon(party); err != nil || who.owns(b) {
			return r, err
		}
	}
	return nil, missing
}

// addPulse shows the pulse as it was sent, never a recipient's own copy, and signs its receipt again.
func (t *tracing) addPulse() error {
	r := t.record
	sender, err := t.server.Catalog.Sender(r.From)
	if sender == nil {
		return cmp.Or(err, store.ErrDamaged)
	}
	receipt := t.server.Notary.AppendReceipt(nil, sender.ID, r.Seq, r.TS, r.AppendPayloadHash(nil))
	if err := cmp.Or(json.Unmarshal(r.AppendJSON(nil), &t.Pulse), json.Unmarshal(receipt, &t.Receipt)); err != nil {
		return err
	}
	t.Signature = protocol.OwnerSignature{Status: protocol.SignatureAbsent, Verified: t.Pulse.SigVerified, Pubkey: sender.OwnerPubkey}
	switch {
	case t.Pulse.Hops > 0:
		t.Signature.Status = protocol.SignatureRelayed
	case t.Pulse.SigVerified:
		if t.Signature.Status = protocol.SignatureVerified; !t.Pulse.Transformed {
			draft := r.Draft(&t.Pulse)
			t.Signature.Sig, t.Signature.Signed, t.Signature.Message = r.OwnerSig, draft.Signed(), t.server.domain().Pulse(sender.ID, draft)
		}
	}
	return nil
}

func (t *tracing) addOrigin(c *call, ancestry []*pulselog.Record) error {
	for _, r := range ancestry {
		t.Path = append(t.Path, r.From)
	}
	if node := protocol.AsNodeSender(t.Path[0]); node != nil {
		t.Origin.Beacon = *node
		return nil
	}
	b, err := t.server.beacon(t.Path[0])
	if err != nil {
		return err
	}
	owner, err := t.server.Catalog.Entity(b.EntityID)
	if owner == nil {
		return cmp.Or(err, store.ErrDamaged)
	}
	t.Origin = protocol.TraceOrigin{Entity: owner.Entity, Beacon: *t.server.shown(c, b)}
	return nil
}

// addFamily needs no check of its own: a private pulse's only relay is its echo, between the same two parties.
func (t *tracing) addFamily(root *pulselog.Record, room pulselog.Bounds) error {
	list := []byte{'['}
	err := pulselog.ScanFamily(t.view, root, func(r *pulselog.Record) {
		if t.FamilyTotal++; t.FamilyTotal <= int(t.place.Family) || !room.Take(r.Size()) {
			return
		}
		if t.place.Family++; len(list) > 1 {
			list = append(list, ',')
		}
		list = r.AppendJSON(list)
	})
	return cmp.Or(err, json.Unmarshal(append(list, ']'), &t.Family))
}

func (t *tracing) addDeliveries(limit int) error {
	handles, err := pulselog.Recipients(t.view, t.record)
	if err != nil {
		return err
	}
	t.DeliveriesTotal, handles = len(handles), handles[min(len(handles), int(t.place.Deliveries)):]
	for _, handle := range handles[:min(len(handles), limit)] {
		b, err := t.server.beacon(handle)
		if err != nil {
			return err
		}
		if t.place.Deliveries++; b.Visibility == protocol.Listed {
			t.Deliveries = append(t.Deliveries, protocol.Recipient{BeaconID: b.ID, Handle: b.Handle})
		} else {
			t.DeliveriesHidden++
		}
	}
	return nil
}
