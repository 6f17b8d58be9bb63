package hive

import "beacon/runtime/nostr"

// Proposal is a question put to a vote.
type Proposal struct {
	ID            string         `json:"proposal_id"`
	By            string         `json:"by"`
	CreatedAt     int64          `json:"created_at"`
	Text          string         `json:"text"`
	SnapshotBlock Amount         `json:"snapshot_block,omitzero"`
	Deadline      int64          `json:"deadline,omitzero"`
	Tally         map[string]int `json:"tally,omitzero"` // only in a reply
	Weighted      bool           `json:"weighted"`       // never: weights are on a chain, which the node does not read
}

// Vote is a member's last choice.
type Vote struct {
	By        string `json:"by"`
	Choice    string `json:"choice"`
	CreatedAt int64  `json:"created_at"`
}

// Tally counts the members who make one choice.
type Tally struct {
	Choice string `json:"choice"`
	Votes  int    `json:"votes"`
}

func (t *Turn) proposal(m *Message) error {
	f := &m.Fields
	if Proposals.Has(t, f.ProposalID) {
		return nostr.Restricted.Errorf("there is a proposal %q already", f.ProposalID)
	}
	Proposals.Put(t, Proposal{
		ID: f.ProposalID, By: m.By, CreatedAt: m.CreatedAt, Text: f.Text, SnapshotBlock: f.SnapshotBlock, Deadline: int64(f.Deadline),
	}, f.ProposalID)
	return nil
}

func (t *Turn) vote(m *Message) error {
	p, found := Proposals.Get(t, m.Fields.ProposalID)
	switch {
	case !found:
		return nostr.Invalid.Errorf("there is no proposal %q", m.Fields.ProposalID)
	case p.Deadline != 0 && t.Now.Unix() > p.Deadline:
		return nostr.Restricted.Errorf("the proposal's deadline has passed")
	}
	// A key may have voted before it was linked. All of the member's votes give way to this one.
	member := t.member(Principal(t, m.By))
	var earlier []Vote
	for _, key := range append(member.Alts, member.Pubkey) {
		if last, voted := Votes.Get(t, p.ID, key); voted {
			if earlier = append(earlier, last); !m.current(last.CreatedAt) {
				return nil
			}
		}
	}
	for _, last := range earlier {
		Votes.Delete(t, p.ID, last.By)
		t.tally(p.ID, last.Choice, -1)
	}
	vote := Vote{m.By, Normal(m.Fields.Choice), m.CreatedAt}
	Votes.Put(t, vote, p.ID, m.By)
	t.tally(p.ID, vote.Choice, 1)
	return nil
}

func (t *Turn) tally(proposal, choice string, n int) {
	if tally, _ := Tallies.Get(t, proposal, choice); tally.Votes+n == 0 {
		Tallies.Delete(t, proposal, choice)
	} else {
		Tallies.Put(t, Tally{choice, tally.Votes + n}, proposal, choice)
	}
}

// Tallied returns the proposal with its tally.
func (p Proposal) Tallied(s Lister) Proposal {
	p.Tally = map[string]int{}
	for _, tally := range Tallies.All(s, p.ID) {
		p.Tally[tally.Choice] = tally.Votes
	}
	return p
}
