// Package catalog owns how entities, beacons, revisions and claimed names are stored. Its functions either read a
// view or return writes for the journal; none commits anything.
package catalog

import (
	"time"

	"github.com/go-json-experiment/json"

	"beacon/persistence/store"
)

// Load reads the JSON under a key. It returns nil if there is none.
func Load[T any](view *store.View, key store.Key) (*T, error) {
	record := new(T)
	found, err := view.Get(key, func(value []byte) error { return json.Unmarshal(value, record) })
	if !found || err != nil {
		return nil, err
	}
	return record, nil
}

// Save returns the write that Load reads. A record that cannot be encoded is a bug, and panics.
func Save(key store.Key, record any) store.Write {
	value, err := json.Marshal(record)
	if err != nil {
		panic(err)
	}
	return store.Write{Key: key, Value: value}
}

// Namespace is a set of names that can each be claimed once.
type Namespace string

// The namespaces. A beacon's handle needs none: it is the beacon's key.
const (
	Pubkeys       Namespace = "pubkey" // held by an entity's id
	EntityHandles Namespace = "entity" // held by an entity's id
	BeaconIDs     Namespace = "beacon" // held by a handle
	Nonces        Namespace = "nonce"  // spent challenges, until they expire
)

// Name is a name in a namespace, as one string.
type Name string

// Name qualifies a name.
func (n Namespace) Name(name string) Name { return Name(string(n) + ":" + name) }

// Holder returns who holds a name, or "".
func Holder(view *store.View, name Name) (holder string, err error) {
	_, err = view.Get(store.NewKey(store.Claims, string(name)), func(value []byte) error {
		holder = string(value)
		return nil
	})
	return holder, err
}

// SaveHolder gives a name to a holder, for ever if expires is zero.
func SaveHolder(name Name, holder string, expires time.Time) store.Write {
	return store.Write{Key: store.NewKey(store.Claims, string(name)), Value: []byte(holder), Expires: expires}
}
