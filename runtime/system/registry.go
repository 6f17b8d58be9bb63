package system

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
)

// Name addresses an actor whether or not it is awake.
type Name struct{ Kind, Key string }

// Kind says how to wake the actors of one kind.
type Kind struct {
	// Wake returns the actor for a key. It must not block: the actor loads its state when it gets actor.Started.
	Wake func(key string) actor.Actor
	// IdleSweeps is how many whole periods between sweeps an actor may go without a message. 0 means for ever.
	IdleSweeps int64
	// Passing, if set, picks out the messages that are no sign of more to come. They keep an actor for one period.
	Passing func(message any) bool
}

// Registry sends to at most one actor for each name, and supervises them all for one.
type Registry struct {
	root   *actor.RootContext
	kinds  map[string]*Kind
	failed func(error)
	sweeps atomic.Int64

	// mu covers the send as well as the look-up, so no message goes to an actor that a sweep has let go.
	mu    sync.RWMutex
	awake map[Name]*resident // nil once stopped
}

type resident struct {
	pid     *actor.PID
	mailbox actor.Mailbox
	kind    *Kind
	stays   atomic.Int64 // until this many sweeps have been made
}

// NewRegistry returns an empty registry. It calls failed when one of its actors panics.
func NewRegistry(system *actor.ActorSystem, failed func(error)) *Registry {
	r := &Registry{kinds: map[string]*Kind{}, failed: failed, awake: map[Name]*resident{}}
	r.root = system.Root.Copy().WithGuardian(r)
	return r
}

// Define adds a kind, before the first Send.
func (r *Registry) Define(name string, kind Kind) { r.kinds[name] = &kind }

// Send posts a message, and wakes the actor first if need be. After Stop it does nothing.
func (r *Registry) Send(to Name, message any) {
	r.mu.RLock()
	sent := r.post(r.awake[to], message)
	r.mu.RUnlock()
	if sent {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.awake != nil && r.awake[to] == nil {
		mailbox, kind := actor.Unbounded()(), r.kinds[to.Kind]
		props := Props(func() actor.Actor { return kind.Wake(to.Key) }, actor.WithMailbox(func() actor.Mailbox { return mailbox }))
		r.awake[to] = &resident{pid: r.root.Spawn(props), mailbox: mailbox, kind: kind}
	}
	r.post(r.awake[to], message)
}

func (r *Registry) post(to *resident, message any) bool {
	if to == nil {
		return false
	}
	idle := to.kind.IdleSweeps
	if to.kind.Passing != nil && to.kind.Passing(message) {
		idle = 1
	}
	for until := r.sweeps.Load() + idle; ; {
		if stays := to.stays.Load(); stays >= until || to.stays.CompareAndSwap(stays, until) {
			break
		}
	}
	r.root.Send(to.pid, message)
	return true
}

// Sweep passivates idle actors. The caller must know that all they decided before
// the previous sweep is on disk.
func (r *Registry) Sweep() {
	r.mu.Lock()
	now := r.sweeps.Add(1)
	var idle []*actor.PID
	for name, resident := range r.awake {
		if resident.kind.IdleSweeps > 0 && now > resident.stays.Load() {
			idle = append(idle, resident.pid)
			delete(r.awake, name)
		}
	}
	r.mu.Unlock()
	for _, pid := range idle {
		r.root.Poison(pid)
	}
}

// Census counts the actors that are awake, and the messages that wait for them.
func (r *Registry) Census() (awake, queued int) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, resident := range r.awake {
		queued += max(0, resident.mailbox.UserMessageCount())
	}
	return len(r.awake), queued
}

// Stop has every actor end after the message that it is in, which it does not wait for. Nothing more can be sent.
func (r *Registry) Stop() {
	r.mu.Lock()
	awake := r.awake
	r.awake, r.kinds = nil, nil // Proto.Actor keeps a guardian for ever, and so whatever this leads to
	r.mu.Unlock()
	for _, resident := range awake {
		r.root.Stop(resident.pid)
	}
}

// HandleFailure implements actor.SupervisorStrategy. It never restarts one actor alone: that one would wake from
// disk while the others were ahead of it.
func (r *Registry) HandleFailure(_ *actor.ActorSystem, supervisor actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	supervisor.StopChildren(child)
	r.failed(fmt.Errorf("an actor panicked: %v", reason))
}
