package beacon

import "beacon/persistence/pulselog"

// recent holds the idempotency keys that a look-up on disk may have missed: the gateway looks first, but the first
// pulse can commit between that look-up and its retry's arrival here.
type recent struct {
	outcomes map[string]*pulselog.Outcome
	order    []used // oldest first
}

type used struct {
	key   string
	round uint64
}

func (r *recent) remember(key string, outcome *pulselog.Outcome, round uint64) {
	if r.outcomes == nil {
		r.outcomes = map[string]*pulselog.Outcome{}
	}
	r.outcomes[key] = outcome
	r.order = append(r.order, used{key, round})
}

// forget drops the keys of rounds that every look-up now sees.
func (r *recent) forget(horizon uint64) {
	for len(r.order) > 0 && r.order[0].round <= horizon {
		delete(r.outcomes, r.order[0].key)
		r.order = r.order[1:]
	}
}
