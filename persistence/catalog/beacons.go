package catalog

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/persistence/store"
	"beacon/runtime/canon"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
)

// LoadBeacon returns a beacon by its handle or id, or nil.
func LoadBeacon(view *store.View, ref string) (*protocol.Beacon, error) {
	if protocol.IsBeaconID(ref) {
		handle, err := Holder(view, BeaconIDs.Name(ref))
		if handle == "" {
			return nil, err
		}
		ref = handle
	}
	b, err := Load[protocol.Beacon](view, store.NewKey(store.Beacons, ref))
	if b != nil {
		// A cleared key is stored as null, and is nil in memory.
		for _, raw := range []*jsontext.Value{&b.Frequency, &b.Phase, &b.SignalSchema, &b.Processors, &b.Meta} {
			if canon.IsNull(*raw) {
				*raw = nil
			}
		}
	}
	return b, err
}

// recordBytes is about what an entity or a beacon takes before its owner adds to it.
const recordBytes = 768

// Weigh guesses the bytes that a beacon takes, in memory or as JSON.
func Weigh(b *protocol.Beacon) int {
	bytes := recordBytes + len(b.Identity) + len(b.Purpose) + len(b.Frequency) + len(b.Phase) + len(b.SignalSchema) + len(b.Processors) + len(b.Meta)
	bytes += 64 * (len(b.Offerings) + len(b.Channels) + len(b.Links))
	for _, link := range b.Links {
		for _, kind := range link.Kinds {
			bytes += 16 + len(kind) // with its string's header
		}
	}
	return bytes
}

// SaveRevision returns the writes for a revision and for the beacon that it leaves.
func SaveRevision(r lineage.Reshaped) []store.Write {
	return []store.Write{
		Save(store.NewKey(store.Beacons, r.Beacon.Handle), r.Beacon),
		Save(revisionKey(r.Beacon.Handle, r.Revision.Rev), r.Revision),
	}
}

func revisionKey(handle string, rev int) store.Key {
	return store.NewKey(store.Revisions, handle).Number(uint64(rev))
}

// LoadRevision returns one revision, or nil.
func LoadRevision(view *store.View, handle string, rev int) (*lineage.Revision, error) {
	return Load[lineage.Revision](view, revisionKey(handle, rev))
}

// ScanRevisions visits a lineage from a revision on, until visit returns false.
func ScanRevisions(view *store.View, handle string, from int, visit func(*lineage.Revision) bool) error {
	return view.Scan(store.NewKey(store.Revisions, handle), revisionKey(handle, from), func(_ store.Key, value []byte) (bool, error) {
		var revision lineage.Revision
		if err := json.Unmarshal(value, &revision); err != nil {
			return false, err
		}
		return visit(&revision), nil
	})
}

// StepState is what a beacon's inbound and outbound steps remember.
type StepState struct {
	Inbound  []byte
	Outbound []byte
}

// LoadStepState returns the state of a beacon's steps. It is empty until they change it.
func LoadStepState(view *store.View, handle string) (state StepState, err error) {
	_, err = view.Get(store.NewKey(store.StepStates, handle), func(value []byte) error {
		fields := store.Fields{Rest: slices.Clone(value)}
		state = StepState{Inbound: fields.Bytes(), Outbound: fields.Bytes()}
		return fields.Err
	})
	return state, err
}

// SaveStepState returns the write that LoadStepState reads.
func SaveStepState(handle string, state StepState) store.Write {
	return store.Write{
		Key:   store.NewKey(store.StepStates, handle),
		Value: store.AppendField(store.AppendField(nil, state.Inbound), state.Outbound),
	}
}
