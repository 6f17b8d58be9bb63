package check

import (
	"github.com/go-json-experiment/json"

	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

func (c *checker) proposals() {
	c.read("a proposal", c.view.Scan(store.NewKey(store.Proposals), nil, func(key store.Key, value []byte) (bool, error) {
		of := "proposal " + key.NameAfter(1)
		var p catalog.Proposal
		if !c.read(of, json.Unmarshal(value, &p)) {
			return true, nil
		}
		if author, err := catalog.LoadEntity(c.view, p.EntityID); c.read(of, err) && (author == nil || p.ID != key.NameAfter(1)) {
			c.problem("%s: its author is missing, or it has another id", of)
		}
		c.expect(of, "its place in a list", catalog.SaveProposal(nil, &p)[1:]...)
		c.thread(of, &p)
		return true, nil
	}))
}

// thread works a proposal's counts and status out again from its posts.
func (c *checker) thread(of string, p *catalog.Proposal) {
	posts, status, types := 0, protocol.ProposalOpen, map[string]int{}
	c.read(of+": its thread", catalog.ScanPosts(c.view, p.ID, 0, func(post *protocol.Post) bool {
		posts++
		types[post.Type]++
		if post.Type == protocol.PostEndorsement {
			c.expect(of, "an endorser", catalog.SaveEndorser(p.ID, post.EntityID))
		}
		if post.Status != "" {
			status = post.Status
		}
		return true
	}))
	c.implied[store.Threads] += posts
	if uint64(posts) != p.Posts || status != p.Status || types[protocol.PostEndorsement] != p.Endorsements || types[protocol.PostComment] != p.Comments {
		c.problem("%s: it is not what its thread says", of)
	}
}
