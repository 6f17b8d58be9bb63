package catalog

import (
	"github.com/go-json-experiment/json"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Proposal is a proposal's snapshot.
type Proposal struct {
	protocol.Proposal
	Ordinal uint64 `json:"ordinal"` // the seq at which it was made, which orders the lists
	Posts   uint64 `json:"posts"`   // the length of its thread
}

// LoadProposal returns a proposal by its id, or nil.
func LoadProposal(view *store.View, id string) (*Proposal, error) {
	return Load[Proposal](view, store.NewKey(store.Proposals, id))
}

// SaveProposal returns the writes that replace old, which is nil for a new proposal. It is listed once for each way
// of filtering that finds it, so no list passes over what it does not show.
func SaveProposal(old, p *Proposal) []store.Write {
	writes := []store.Write{Save(store.NewKey(store.Proposals, p.ID), p)}
	for _, category := range []string{"", p.Category} {
		switch {
		case old == nil:
			writes = append(writes, store.Write{Key: docketKey("", category, p.Ordinal), Value: []byte(p.ID)})
		case old.Status == p.Status:
			continue
		default:
			writes = append(writes, store.Write{Key: docketKey(old.Status, category, p.Ordinal), Delete: true})
		}
		writes = append(writes, store.Write{Key: docketKey(p.Status, category, p.Ordinal), Value: []byte(p.ID)})
	}
	return writes
}

// docketKey inverts the ordinal, so that a scan forwards meets the newest first.
func docketKey(status, category string, ordinal uint64) store.Key {
	return store.NewKey(store.Dockets, status, category).Number(^ordinal)
}

// ScanProposals visits proposals from an ordinal back to the oldest, until visit returns false. An empty status or
// category stands for any.
func ScanProposals(view *store.View, status, category string, from uint64, visit func(*Proposal) bool) error {
	return view.Scan(store.NewKey(store.Dockets, status, category), docketKey(status, category, from), func(_ store.Key, id []byte) (bool, error) {
		p, err := LoadProposal(view, string(id))
		if p == nil && err == nil {
			err = store.ErrDamaged
		}
		return err == nil && visit(p), err
	})
}

func postKey(id string, number uint64) store.Key {
	return store.NewKey(store.Threads, id).Number(number)
}

// SavePost returns the write for one post in a proposal's thread. They are numbered from 0.
func SavePost(id string, number uint64, post *protocol.Post) store.Write {
	return Save(postKey(id, number), post)
}

// ScanPosts visits a thread from a post's number on, until visit returns false.
func ScanPosts(view *store.View, id string, from uint64, visit func(*protocol.Post) bool) error {
	return view.Scan(store.NewKey(store.Threads, id), postKey(id, from), func(_ store.Key, value []byte) (bool, error) {
		var post protocol.Post
		err := json.Unmarshal(value, &post)
		return err == nil && visit(&post), err
	})
}

// Endorsers returns the ids of the entities that endorse a proposal.
func Endorsers(view *store.View, id string) (map[string]bool, error) {
	prefix, endorsers := store.NewKey(store.Endorsers, id), map[string]bool{}
	return endorsers, view.Scan(prefix, nil, func(key store.Key, _ []byte) (bool, error) {
		endorsers[key.NameAfter(len(prefix))] = true
		return true, nil
	})
}

// SaveEndorser adds an entity to what Endorsers returns.
func SaveEndorser(id, entityID string) store.Write {
	return store.Write{Key: store.NewKey(store.Endorsers, id, entityID)}
}
