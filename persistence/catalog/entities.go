package catalog

import (
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Entity is an entity's snapshot.
type Entity struct {
	protocol.Entity
	KeyHash string `json:"key_hash"` // of the one API key that works
	// Resumes is the level that the end of a suspension returns to.
	Resumes protocol.Trust `json:"resumes,omitempty"`
	// Probation is the progress towards being established, counted again after each suspension.
	Probation Probation `json:"probation"`
}

// Probation counts pulses from a moment, until there are enough.
type Probation struct {
	Since  protocol.Time `json:"since"`
	Pulses int           `json:"pulses"`
}

// LoadEntity returns an entity by its id, or nil.
func LoadEntity(view *store.View, id string) (*Entity, error) {
	return Load[Entity](view, store.NewKey(store.Entities, id))
}

// Honours reports whether a credential may still read.
func Honours(view *store.View, credential signing.Credential) (bool, error) {
	e, err := LoadEntity(view, credential.EntityID)
	return e.Honours(credential), err
}

// Honours reports whether a credential may read as the entity, which may be nil.
func (e *Entity) Honours(credential signing.Credential) bool {
	return e != nil && e.KeyHash == credential.KeyHash && e.Trust != protocol.Banned
}

// SaveEntity returns the writes that replace old, which is nil for a new entity.
func SaveEntity(old, e *Entity) []store.Write {
	writes := []store.Write{Save(store.NewKey(store.Entities, e.ID), e)}
	if old != nil && old.QuarantinedUntil != 0 {
		writes = append(writes, store.Write{Key: quarantineKey(old), Delete: true})
	}
	if e.QuarantinedUntil != 0 {
		writes = append(writes, store.Write{Key: quarantineKey(e), Value: []byte(e.ID)})
	}
	return writes
}

func quarantineKey(e *Entity) store.Key {
	return store.NewKey(store.Quarantines, e.ID).Number(uint64(e.QuarantinedUntil))
}

// QuarantinesOver returns the ids of entities whose automatic quarantine has run out.
func QuarantinesOver(view *store.View, now protocol.Time) (ids []string, err error) {
	err = view.Scan(store.NewKey(store.Quarantines), nil, func(key store.Key, id []byte) (bool, error) {
		if key.LastNumber() <= uint64(now) {
			ids = append(ids, string(id))
		}
		return true, nil
	})
	return ids, err
}

// Owned returns the handles of an entity's beacons, in alphabetical order.
func Owned(view *store.View, entityID string) (handles []string, err error) {
	prefix := store.NewKey(store.Owned, entityID)
	err = view.Scan(prefix, nil, func(key store.Key, _ []byte) (bool, error) {
		handles = append(handles, key.NameAfter(len(prefix)))
		return true, nil
	})
	return handles, err
}

// SaveOwned adds a beacon to what Owned returns.
func SaveOwned(entityID, handle string) store.Write {
	return store.Write{Key: store.NewKey(store.Owned, entityID, handle)}
}
