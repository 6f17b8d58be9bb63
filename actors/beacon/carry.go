package beacon

import (
	"beacon/actors/wave"
	"beacon/runtime/processor"
	"beacon/runtime/protocol"
)

// carry does all that a wave needs of this beacon, and sends it on.
func (a *Actor) carry(w *wave.Wave) {
	w.Meet(a.handle, a.profile)
	a.recent.Forget(w.Horizon)
	for self := wave.Beacon(a.handle); ; {
		switch task := w.Next(); {
		case task.At != self:
			a.env.Send(task.At, w)
			return
		case task.Launch != nil:
			a.launch(w, task.Launch, task.Target)
		default:
			out := a.program.Inbound.Run(a.inbound, *task.Receive)
			a.noteState(w, &out)
			w.Received(a.profile, &out)
		}
	}
}

// launch settles one of this beacon's own pulses, or starts it on its way.
func (a *Actor) launch(w *wave.Wave, p *wave.Pulse, target *wave.Profile) {
	if first, repeated := a.recent.Get(p.IdempotencyKey); repeated {
		p.Repeat(first)
		return
	}
	var out processor.Output
	if out, p.Err = a.transmit(w, p, target); p.Err != nil {
		return
	}
	w.Launch(a.profile, &out)
	a.noteState(w, &out)
	if p.IdempotencyKey != "" {
		a.recent.Remember(p.IdempotencyKey, p.Outcome, w.Number)
	}
}

// transmit applies this beacon's schema, its outbound steps and the target's schema. A refusal changes no state.
func (a *Actor) transmit(w *wave.Wave, p *wave.Pulse, target *wave.Profile) (out processor.Output, err error) {
	if err := a.profile.Suspension(); err != nil {
		return out, err
	}
	if err := conform(a.profile, &p.Signal); err != nil {
		return out, err
	}
	guarded := target != nil && target.Schema != nil && target.EntityID != a.profile.EntityID
	steps := a.outbound
	if guarded {
		steps = steps.Clone()
	}
	out = a.program.Outbound.Run(steps, processor.Input{Signal: p.Signal, Now: w.Now, Private: p.Private, MaxPayload: w.Limits.Get(protocol.PayloadBytes)})
	if guarded && !out.Dropped {
		if err := conform(target, &out.Signal); err != nil {
			return out, err
		}
	}
	a.outbound = steps
	return out, nil
}

func (a *Actor) noteState(w *wave.Wave, out *processor.Output) {
	if out.StateChanged {
		w.Changed(a.handle, a.inbound.KeptBytes()+a.outbound.KeptBytes(), !a.dirty)
		a.dirty = true
	}
}

// conform refuses a signal that a beacon's schema does not allow.
func conform(beacon *wave.Profile, signal *protocol.Signal) error {
	if beacon.Schema == nil {
		return nil
	}
	failures := beacon.Schema.Validate(signal.AppendEnvelope(make([]byte, 0, len(signal.Payload)+128)))
	if len(failures) == 0 {
		return nil
	}
	refusal := protocol.SignalRejected.Errorf("the signal does not match the schema of beacon %s: at %.200q, %s", beacon.Handle, failures[0].Path, failures[0].Message)
	for _, f := range failures {
		refusal.Detail.Errors = append(refusal.Detail.Errors, protocol.Failure(f))
	}
	return refusal
}
