package catalog

import (
	"encoding/binary"
	"time"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

func allowanceKey(entityID string, limit protocol.Limit) store.Key {
	return store.NewKey(store.Allowances, entityID, limit.String())
}

// LoadUses returns the times at which an entity lately drew on a rate, oldest first.
func LoadUses(view *store.View, entityID string, limit protocol.Limit) (uses []protocol.Time, err error) {
	_, err = view.Get(allowanceKey(entityID, limit), func(value []byte) error {
		fields := store.Fields{Rest: value}
		for len(fields.Rest) > 0 {
			uses = append(uses, protocol.Time(fields.Number()))
		}
		return fields.Err
	})
	return uses, err
}

// SaveUses returns the write that LoadUses reads until the last of them is span old.
func SaveUses(entityID string, limit protocol.Limit, uses []protocol.Time, span time.Duration) store.Write {
	var value []byte
	for _, at := range uses {
		value = binary.AppendUvarint(value, uint64(at))
	}
	return store.Write{Key: allowanceKey(entityID, limit), Value: value, Expires: uses[len(uses)-1].Add(span).Std()}
}
