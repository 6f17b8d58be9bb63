package system

import "sync"

// Shared lets concurrent callers share the runs of one function. Each gets the result of a run that began after it
// called, so the callers that arrive during a run all wait for the next.
type Shared[T any] struct {
	Run func() (T, error)

	mu      sync.Mutex
	running bool
	next    *flight[T]
}

type flight[T any] struct {
	done   chan struct{}
	result T
	err    error
}

// Do waits for a run.
func (s *Shared[T]) Do() (T, error) {
	s.mu.Lock()
	if s.next == nil {
		s.next = &flight[T]{done: make(chan struct{})}
	}
	f := s.next
	if !s.running {
		s.running = true
		go s.fly()
	}
	s.mu.Unlock()
	<-f.done
	return f.result, f.err
}

func (s *Shared[T]) fly() {
	for {
		s.mu.Lock()
		f := s.next
		s.next, s.running = nil, f != nil
		s.mu.Unlock()
		if f == nil {
			return
		}
		f.result, f.err = s.Run()
		close(f.done)
	}
}

// Watched is a value that others can wait on.
type Watched[T comparable] struct {
	mu      sync.Mutex
	value   T
	changed chan struct{}
}

// Get returns the value, and a channel that is closed when that changes.
func (w *Watched[T]) Get() (T, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed == nil {
		w.changed = make(chan struct{})
	}
	return w.value, w.changed
}

// Value is Get for one who will not wait.
func (w *Watched[T]) Value() T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.value
}

// Set wakes those who wait, if the value is another.
func (w *Watched[T]) Set(value T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.value != value && w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
	w.value = value
}

// Await returns the first value that is good, or false if stop is closed first.
func (w *Watched[T]) Await(stop <-chan struct{}, good func(T) bool) (T, bool) {
	for {
		value, changed := w.Get()
		if good(value) {
			return value, true
		}
		select {
		case <-changed:
		case <-stop:
			return value, false
		}
	}
}
