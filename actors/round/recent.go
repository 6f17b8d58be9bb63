package round

// Recent holds what an actor has written that a view of the store may not show yet. Actors run ahead of the disk, so
// whoever looks a key up there must also look here.
type Recent[V any] struct {
	values map[string]written[V]
	order  []written[struct{}] // oldest first
}

type written[V any] struct {
	key   string
	value V
	round uint64
}

// Remember notes what a round wrote.
func (r *Recent[V]) Remember(key string, value V, round uint64) {
	if r.values == nil {
		r.values = map[string]written[V]{}
	}
	r.values[key], r.order = written[V]{key, value, round}, append(r.order, written[struct{}]{key: key, round: round})
}

// Get returns the last that was written to a key, if that is recent.
func (r *Recent[V]) Get(key string) (V, bool) {
	w, recent := r.values[key]
	return w.value, recent
}

// Forget drops what the rounds up to a horizon wrote, which every view now shows.
func (r *Recent[V]) Forget(horizon uint64) {
	for ; len(r.order) > 0 && r.order[0].round <= horizon; r.order = r.order[1:] {
		if key := r.order[0].key; r.values[key].round <= horizon {
			delete(r.values, key)
		}
	}
}
