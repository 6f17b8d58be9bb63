package lineage_test

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

const (
	domain   = "node.test"
	beaconID = "bcn_alice"
	entityID = "ent_alice"
)

// chain is a lineage being written, with both keys that sign it.
type chain struct {
	notary    *signing.Notary
	owner     *signing.Key
	head      *protocol.Beacon
	revisions []lineage.Revision
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newChain returns a lineage that has its genesis.
func newChain() *chain {
	c := &chain{notary: signing.NewNotary(domain, signing.NewKey(), ""), owner: signing.NewKey()}
	signed := c.owner.Sign(domain + "|acquire|nonce|7|" + canon.Hash([]byte(`{"beacon":{},"entity":{"handle":"alice"}}`)))
	c.extend(protocol.Snapshot{ID: beaconID, Handle: "alice", EntityID: entityID, OwnerPubkey: c.owner.Public().String(), CreatedAt: 1},
		lineage.Cause{Actor: entityID, ChangeKind: lineage.Genesis, OwnerSig: &signed,
			Changes: jsontext.Value(`{"beacon":{},"challenge":{"nonce":"nonce","solution":"7"},"entity":{"handle":"alice"}}`)})
	return c
}

func (c *chain) extend(next protocol.Snapshot, cause lineage.Cause) {
	made := must(lineage.Extend(c.notary, c.head, next, cause, protocol.Time(1_800_000_000_000+len(c.revisions))))
	c.head, c.revisions = made.Beacon, append(c.revisions, *made.Revision)
}

// reshape adds the owner's change of meta.
func (c *chain) reshape(meta string) {
	next := c.head.Snapshot
	next.Meta = must(canon.Append(nil, []byte(meta)))
	changes := fmt.Appendf(nil, `{"meta":%s}`, next.Meta)
	signed := c.owner.Sign(fmt.Sprintf("%s|reshape|%s|%d|%s", domain, beaconID, c.head.Rev, canon.Hash(changes)))
	c.extend(next, lineage.Cause{Actor: entityID, ChangeKind: lineage.Reshape, Reason: new("why"), Changes: changes, OwnerSig: &signed})
}

// trust adds the operator's change of trust.
func (c *chain) trust(level protocol.Trust) {
	next := c.head.Snapshot
	next.Trust = level
	c.extend(next, lineage.Cause{Actor: lineage.Operator, ChangeKind: lineage.TrustChange, Changes: fmt.Appendf(nil, `{"trust":%q}`, level)})
}

// page returns the lineage as a reader would have saved it.
func (c *chain) page(snapshots bool) *lineage.Page {
	page := &lineage.Page{BeaconID: beaconID, Domain: domain, Revisions: slices.Clone(c.revisions)}
	for i := range page.Revisions {
		if !snapshots {
			page.Revisions[i].Snapshot = nil
		}
	}
	saved := new(lineage.Page)
	if err := json.Unmarshal(must(json.Marshal(page)), saved); err != nil {
		panic(err)
	}
	return saved
}

func (c *chain) verify(page *lineage.Page) lineage.Verdict {
	verifier := lineage.Verifier{Domain: domain, ServerKey: c.notary.Key.Public()}
	return verifier.Page(page)
}
