package proposal

import "beacon/runtime/protocol"

// apply changes a proposal as a post says. endorsed tells whether the post's author endorses it already.
func apply(p *protocol.Proposal, post *protocol.Post, endorsed bool) error {
	p.UpdatedAt = post.TS
	switch post.Type {
	case protocol.PostEndorsement:
		return endorse(p, post.EntityID, endorsed)
	case protocol.PostWithdrawal:
		return withdraw(p, post.EntityID)
	case protocol.PostReview:
		return review(p, post.Status, post.Body)
	}
	p.Comments++
	return nil
}

func endorse(p *protocol.Proposal, entityID string, endorsed bool) error {
	switch {
	case entityID == p.EntityID:
		return protocol.Forbidden.Errorf("an entity cannot endorse its own proposal")
	case endorsed:
		return ErrDone
	case p.Closed():
		return protocol.BadRequest.Errorf("proposal %s is %s, and takes no more endorsements", p.ID, p.Status)
	}
	p.Endorsements++
	return nil
}

func withdraw(p *protocol.Proposal, entityID string) error {
	if entityID != p.EntityID {
		return protocol.Forbidden.Errorf("only its author can withdraw proposal %s", p.ID)
	}
	return review(p, protocol.ProposalWithdrawn, "")
}

// review moves a proposal on. With the status that it has, it can only bring a new note.
func review(p *protocol.Proposal, status, note string) error {
	if status != p.Status {
		if err := p.CheckMove(status); err != nil {
			return err
		}
	} else if note == "" || note == p.ReviewNote {
		return ErrDone
	}
	p.Status, p.ReviewNote = status, note
	return nil
}
