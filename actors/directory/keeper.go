package directory

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/harmonics"
	"beacon/runtime/protocol"
)

// news is what one commit changed.
type news struct {
	version  uint64
	jump     bool // commits were missed
	listings []*catalog.Listing
	pulses   []emission // newest first
}

type emission struct {
	from string
	seq  uint64
	beat harmonics.Beat
}

// question is a short read of the index.
type question struct {
	read     func(*index)
	answered chan<- error
}

// recalled brings beats from before the index was loaded, which a query has read from the store.
type recalled struct {
	index *index
	slot  slot
	beats []harmonics.Beat
}

// keeper is the directory's actor.
type keeper struct {
	directory *Directory
	index     *index // nil until the first question
}

// Receive implements actor.Actor.
func (k *keeper) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *news:
		k.hear(m)
	case question:
		k.ask(m)
	case recalled:
		k.recall(m)
	}
}

func (k *keeper) hear(n *news) {
	if n.jump {
		k.index = nil
	}
	if k.index == nil || n.version <= k.index.loaded.Version {
		return
	}
	for _, listing := range n.listings {
		k.index.update(listing)
	}
	var at slot
	sender, known := "", false
	for _, pulse := range slices.Backward(n.pulses) {
		if pulse.from != sender {
			sender = pulse.from
			at, known = k.index.slots[sender]
		}
		if known {
			k.index.pulsed(at, pulse.seq, pulse.beat)
		}
	}
}

// ask replies even if the actor panics, since the caller has no deadline.
func (k *keeper) ask(q question) {
	var err error = protocol.Retry("the directory failed, and is loading again")
	defer func() { q.answered <- err }()
	err = k.answer(q)
}

func (k *keeper) answer(q question) (err error) {
	if k.index == nil {
		k.directory.following.Store(true)
		if k.index, err = store.Read(k.directory.store, load); err != nil {
			return err
		}
	}
	q.read(k.index)
	return nil
}

func (k *keeper) recall(r recalled) {
	if r.index == k.index { // else the actor has restarted since, and slots have moved
		k.index.tracks[r.slot].recall(r.beats)
	}
}
