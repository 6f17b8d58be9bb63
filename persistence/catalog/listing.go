package catalog

import (
	"github.com/go-json-experiment/json"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Listing is what the directory needs of a beacon. It decodes from a beacon's record in about half the time.
type Listing struct {
	Handle     string          `json:"handle"`
	Status     string          `json:"status"`
	Trust      protocol.Trust  `json:"trust"`
	CreatedAt  protocol.Time   `json:"created_at"`
	Identity   string          `json:"identity"`
	Purpose    string          `json:"purpose"`
	Kind       string          `json:"kind"`
	Offerings  []string        `json:"offerings"`
	Visibility string          `json:"visibility"`
	Channels   []string        `json:"channels"`
	Links      []protocol.Link `json:"links"`
}

// ListingOf returns a beacon's listing.
func ListingOf(b *protocol.Beacon) *Listing {
	return &Listing{
		Handle: b.Handle, Status: b.Status, Trust: b.Trust, CreatedAt: b.CreatedAt, Identity: b.Identity, Purpose: b.Purpose,
		Kind: b.Kind, Offerings: b.Offerings, Visibility: b.Visibility, Channels: b.Channels, Links: b.Links,
	}
}

// Shown reports whether discovery and harmonics may name the beacon.
func (l *Listing) Shown() bool {
	return l.Visibility == protocol.Listed && l.Status == protocol.Active && !l.Trust.Suspends()
}

// LoadListing returns the listing for a handle, or nil.
func LoadListing(view *store.View, handle string) (*Listing, error) {
	return Load[Listing](view, store.NewKey(store.Beacons, handle))
}

// ScanListings visits every beacon, by handle.
func ScanListings(view *store.View, visit func(*Listing)) error {
	return view.Scan(store.NewKey(store.Beacons), nil, func(_ store.Key, value []byte) (bool, error) {
		var listing Listing
		err := json.Unmarshal(value, &listing)
		if err == nil {
			visit(&listing)
		}
		return true, err
	})
}
