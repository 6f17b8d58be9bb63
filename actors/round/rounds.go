// Package round owns the order in which things happen. One round is open at a time: either the waves of every
// waiting lane, in parallel, or a single change. So a wave sees one topology, and waves that cross each other's
// windows commit together. A closed round goes to the journal and the next opens without waiting for the disk;
// nobody is answered until the journal reports back.
package round

import (
	"cmp"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/actors/wave"
	"beacon/persistence/journal"
	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
)

// Committed says that every round up to Version is on disk.
type Committed struct{ Version uint64 }

// Sweep asks for idle actors to be passivated after the open round.
type Sweep struct{}

// opening is the actor's note to itself. It waits behind the mailbox, so one round takes all that has arrived.
type opening struct{}

const (
	// changesInARow is how many changes may go before waiting pulses get a round.
	changesInARow = 32
	// maxBacklog stops rounds while this many bytes wait for the disk. Admission cannot count relays; this does.
	maxBacklog = 64 << 20
)

// Rounds is the actor at wave.Home.
type Rounds struct {
	env     *Env
	journal *journal.Journal

	submits []*wave.Submit
	changes []*Change
	sweep   bool
	streak  int // changes since the last waves

	busy    bool        // a round is open or about to
	round   *wave.Round // the open round, or the last
	out     int         // its waves that are not yet back
	closing closed      // what has come back
	batch   *journal.Batch
	dirty   []string

	unsynced []closed
	backlog  int
	written  uint64 // the last round that wrote anything
	swept    uint64 // what written was at the last sweep
}

// closed is a round whose callers wait for the disk.
type closed struct {
	number  uint64
	bytes   int
	submits []*wave.Submit
	change  *Change
}

// New returns the actor for a new epoch.
func New(env *Env, j *journal.Journal) *Rounds {
	r := &Rounds{env: env, journal: j, round: &wave.Round{Number: env.Began.Version}}
	r.round.Seq.Store(env.Began.Seq)
	return r
}

// Receive implements actor.Actor.
func (r *Rounds) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *wave.Submit:
		r.submits = append(r.submits, m)
	case *Change:
		r.changes = append(r.changes, m)
	case Sweep:
		r.sweep = true
	case opening:
		r.open()
	case *wave.Wave:
		r.waveReturned(m)
	case returned:
		r.changeReturned(m.Change)
	case Committed:
		r.answer(m.Version)
	}
	r.schedule(ctx)
}

// schedule has a round opened, if none is and there is work for one.
func (r *Rounds) schedule(ctx actor.Context) {
	if !r.busy && r.backlog < maxBacklog && (len(r.submits)+len(r.changes) > 0 || r.sweep) {
		r.busy = true
		ctx.Send(ctx.Self(), opening{})
	}
}

func (r *Rounds) open() {
	r.passivate()
	switch {
	case len(r.changes) > 0 && (len(r.submits) == 0 || r.streak < changesInARow):
		r.streak++
		r.begin()
		r.closing.change, r.changes[0], r.changes = r.changes[0], nil, r.changes[1:]
		r.closing.change.Round = r.round
		r.env.dispatch(r.closing.change)
	case len(r.submits) > 0:
		r.streak = 0
		r.begin()
		r.launchWaves()
	default:
		r.busy = false
	}
}

// passivate lets idle actors go, if all that they decided before the last sweep is visible to every reader.
func (r *Rounds) passivate() {
	if r.sweep && r.env.Store.Oldest() >= r.swept {
		r.env.Sweep()
		r.swept = r.written
	}
	r.sweep = false
}

func (r *Rounds) begin() {
	now := time.Now()
	next := &wave.Round{Number: r.round.Number + 1, Now: protocol.At(now), Limits: r.env.Limits, Horizon: r.env.Store.Oldest()}
	next.Seq.Store(max(r.round.Seq.Load(), uint64(now.UnixMicro())-1))
	r.round, r.closing, r.batch = next, closed{number: next.Number}, new(journal.Batch)
}

// launchWaves starts one wave for each socket, and one for each beacon that is sending over HTTP.
func (r *Rounds) launchWaves() {
	type source struct {
		lane   *wave.Lane
		beacon string
	}
	waves := make(map[source][]*wave.Submit)
	for _, s := range r.submits {
		key := source{lane: s.Lane}
		if s.Lane == nil {
			key.beacon = s.Beacon
		}
		waves[key] = append(waves[key], s)
	}
	r.submits, r.out = nil, len(waves)
	for _, submits := range waves {
		w := wave.New(r.round, submits)
		r.env.Send(w.Next().At, w)
	}
}

func (r *Rounds) waveReturned(w *wave.Wave) {
	done, left := w.Split()
	if len(left) > 0 {
		r.submits = slices.Concat(left, r.submits)
	}
	for _, s := range done {
		if s.Report {
			r.env.Send(wave.Entity(s.Credential.EntityID), s.Tally())
		}
	}
	r.closing.submits = append(r.closing.submits, done...)
	r.closing.bytes += w.Bytes()
	r.batch.Join(&w.Batch)
	r.dirty = append(r.dirty, w.Dirty...)
	if r.out--; r.out == 0 {
		r.checkpoint()
	}
}

// checkpoint collects the state of steps. Only now that every wave is back is it final.
func (r *Rounds) checkpoint() {
	if len(r.dirty) == 0 {
		r.close()
		return
	}
	c := &Change{Round: r.round}
	for _, handle := range r.dirty {
		c.Then(wave.Beacon(handle), Checkpoint{})
	}
	r.dirty = nil
	r.env.dispatch(c)
}

func (r *Rounds) changeReturned(c *Change) {
	if c.refusal != nil {
		for _, undo := range slices.Backward(c.undo) {
			r.env.Send(undo.At, undo.Step)
		}
	} else {
		r.batch.Join(&c.Batch)
		for _, w := range c.Batch.Writes {
			r.closing.bytes += len(w.Value)
		}
	}
	if c.refusal != nil || len(c.pulses) == 0 {
		r.close()
		return
	}
	w := wave.FromNode(r.round, c.pulses)
	r.out = 1
	r.env.Send(w.Next().At, w)
}

func (r *Rounds) close() {
	slices.SortFunc(r.batch.Records, func(a, b *pulselog.Record) int { return cmp.Compare(a.Seq, b.Seq) })
	r.batch.Version, r.batch.Seq = r.round.Number, r.round.Seq.Load()
	if !r.batch.Empty() {
		r.written = r.round.Number
	}
	r.journal.Append(r.batch)
	r.unsynced = append(r.unsynced, r.closing)
	r.backlog += r.closing.bytes
	r.busy, r.batch, r.closing = false, nil, closed{}
}

func (r *Rounds) answer(version uint64) {
	n := 0
	for ; n < len(r.unsynced) && r.unsynced[n].number <= version; n++ {
		done := &r.unsynced[n]
		r.backlog -= done.bytes
		for _, s := range done.submits {
			s.Answer(nil)
		}
		if c := done.change; c != nil && c.Answer != nil {
			c.Answer(c.refusal)
		}
	}
	r.unsynced = slices.Delete(r.unsynced, 0, n)
}
