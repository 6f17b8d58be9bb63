package catalog

import (
	"cmp"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// past returns the first key after that of a name.
func past(space store.Space, name string) store.Key { return append(store.NewKey(space, name), 0) }

// ScanEntities visits the entities whose handles come after one, in that order, until visit returns false.
func ScanEntities(view *store.View, after string, visit func(*Entity) bool) error {
	prefix := append(store.NewKey(store.Claims), EntityHandles.Name("")...)
	return view.Scan(prefix, past(store.Claims, string(EntityHandles.Name(after))), func(_ store.Key, id []byte) (bool, error) {
		e, err := LoadEntity(view, string(id))
		if e == nil {
			return false, cmp.Or(err, store.ErrDamaged)
		}
		return visit(e), nil
	})
}

// ScanBeacons is ScanEntities for beacons.
func ScanBeacons(view *store.View, after string, visit func(*protocol.Beacon) bool) error {
	return view.Scan(store.NewKey(store.Beacons), past(store.Beacons, after), func(key store.Key, _ []byte) (bool, error) {
		b, err := LoadBeacon(view, key.NameAfter(1))
		return err == nil && visit(b), err
	})
}

// Count counts the entities and the beacons.
func Count(view *store.View) (entities, beacons int) {
	for space, count := range map[store.Space]*int{store.Entities: &entities, store.Beacons: &beacons} {
		view.Sizes(store.NewKey(space), store.NewKey(space), func(store.Key, int64) bool {
			*count++
			return true
		})
	}
	return entities, beacons
}
