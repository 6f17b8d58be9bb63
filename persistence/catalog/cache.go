package catalog

import (
	"sync"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// cacheBytes bounds each of the two maps, roughly. A full one starts again.
const cacheBytes = 32 << 20

// Cache gives the gateway committed entities and beacons without a read for every request. What it returns is
// shared, and must not be changed.
type Cache struct {
	store *store.Store

	mu       sync.RWMutex
	forgets  uint64 // a load that began before a Forget is not kept
	entities shelf[Entity]
	beacons  shelf[protocol.Beacon]
}

type shelf[T any] struct {
	records map[string]*T
	bytes   int
}

// NewCache returns an empty cache over a store.
func NewCache(s *store.Store) *Cache { return &Cache{store: s} }

// Entity returns an entity by its id, or nil.
func (c *Cache) Entity(id string) (*Entity, error) {
	return lookUp(c, &c.entities, id, LoadEntity, func(e *Entity) int { return recordBytes + len(e.Origin) })
}

// Beacon returns a beacon by its folded handle or id, or nil.
func (c *Cache) Beacon(ref string) (*protocol.Beacon, error) {
	return lookUp(c, &c.beacons, ref, LoadBeacon, Weigh)
}

// Sender is Beacon for the sender of a record, which may be the node itself.
func (c *Cache) Sender(handle string) (*protocol.Beacon, error) {
	if node := protocol.AsNodeSender(handle); node != nil {
		return node, nil
	}
	return c.Beacon(handle)
}

// Forget drops what a commit changed. Call it before anyone hears of that commit.
func (c *Cache) Forget(entities []*Entity, beacons []*protocol.Beacon) {
	if len(entities)+len(beacons) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgets++
	for _, e := range entities {
		delete(c.entities.records, e.ID)
	}
	for _, b := range beacons {
		delete(c.beacons.records, b.Handle)
		delete(c.beacons.records, b.ID)
	}
}

// Clear drops everything.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgets++
	c.entities, c.beacons = shelf[Entity]{}, shelf[protocol.Beacon]{}
}

func lookUp[T any](c *Cache, s *shelf[T], key string, load func(*store.View, string) (*T, error), weigh func(*T) int) (*T, error) {
	c.mu.RLock()
	record, forgets := s.records[key], c.forgets
	c.mu.RUnlock()
	if record != nil {
		return record, nil
	}
	record, err := store.Read(c.store, func(view *store.View) (*T, error) { return load(view, key) })
	if record == nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.records == nil || s.bytes > cacheBytes {
		*s = shelf[T]{records: map[string]*T{}}
	}
	if c.forgets == forgets {
		s.records[key] = record
		s.bytes += weigh(record)
	}
	return record, nil
}
