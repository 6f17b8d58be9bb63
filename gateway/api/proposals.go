package api

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"strings"

	"beacon/actors/entity"
	"beacon/actors/proposal"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

func (c *caller) author() protocol.Author {
	return protocol.Author{EntityID: c.EntityID, Handle: c.entity.Handle}
}

// draw is act for a change that also counts against one of the entity's allowances.
func (c *caller) draw(limit protocol.Limit) *round.Change {
	return c.act(0).Then(wave.Entity(c.EntityID), entity.Draw{Limit: limit})
}

// discreet withholds an entity's handle if it would give away an unlisted beacon, as a first beacon's usually does.
func (s *Server) discreet(author *protocol.Author) {
	if author.Handle == "" {
		return
	}
	if b, err := s.Catalog.Beacon(author.Handle); err != nil || b != nil && b.Visibility != protocol.Listed && b.EntityID == author.EntityID {
		author.Handle = ""
	}
}

func (s *Server) propose(c *call) error {
	step := &proposal.Create{Author: c.caller.author()}
	request := &step.Request
	if err := c.Decode(request); err != nil {
		return err
	}
	if err := request.Check(s.Limits); err != nil {
		return err
	}
	if canon.IsNull(request.Spec) {
		request.Spec = nil
	}
	if request.BeaconID != "" {
		b, err := s.ownBeacon(c.caller, request.BeaconID)
		if err != nil {
			return err
		}
		request.BeaconID = b.ID
	}
	name := proposal.Name(protocol.NewID(protocol.ProposalPrefix))
	if err := s.change(c, c.caller.draw(protocol.ProposalsPerDay).Then(name, step)); err != nil {
		return err
	}
	s.discreet(&step.Result.Author)
	return c.Reply(http.StatusCreated, protocol.Proposed{Proposal: step.Result})
}

func (s *Server) endorse(c *call) error {
	note, err := c.note()
	if err != nil {
		return err
	}
	return s.post(c, c.caller.draw(protocol.CommentsPerHour), protocol.Post{Type: protocol.PostEndorsement, Author: c.caller.author(), Body: note})
}

func (s *Server) comment(c *call) error {
	var request protocol.CommentRequest
	if err := c.Decode(&request); err != nil {
		return err
	}
	words, err := request.Words(s.Limits)
	if err != nil {
		return err
	}
	return s.post(c, c.caller.draw(protocol.CommentsPerHour), protocol.Post{Type: protocol.PostComment, Author: c.caller.author(), Body: words})
}

func (s *Server) withdraw(c *call) error {
	note, err := c.note()
	if err != nil {
		return err
	}
	return s.post(c, c.caller.act(0), protocol.Post{Type: protocol.PostWithdrawal, Author: c.caller.author(), Body: note, Status: protocol.ProposalWithdrawn})
}

func (s *Server) review(c *call) error {
	var request protocol.ReviewRequest
	if err := c.Decode(&request); err != nil {
		return err
	}
	if err := request.Check(s.Limits); err != nil {
		return err
	}
	return s.post(c, new(round.Change), protocol.Post{Type: protocol.PostReview, Body: request.Note, Status: request.Status})
}

// note reads a body that may be left out.
func (c *call) note() (string, error) {
	var request protocol.NoteRequest
	if c.ContentLength != 0 {
		if err := c.Decode(&request); err != nil {
			return "", err
		}
	}
	return request.Note, c.server.Limits.Check(protocol.TextBytes, "note", len(request.Note))
}

// proposalIn returns the committed proposal that the path names.
func (c *call) proposalIn(view *store.View) (*catalog.Proposal, error) {
	id := protocol.Fold(c.PathValue("id"))
	if protocol.IsRef(id) && strings.HasPrefix(id, protocol.ProposalPrefix) {
		if p, err := catalog.LoadProposal(view, id); p != nil || err != nil {
			return p, err
		}
	}
	return nil, proposal.Missing(c.PathValue("id"))
}

// post ends a change with a post to the proposal in the path. It looks first, so that a wrong id wakes no actor.
func (s *Server) post(c *call, change *round.Change, post protocol.Post) error {
	p, err := store.Read(s.Store, c.proposalIn)
	if err != nil {
		return err
	}
	step := &proposal.Append{Post: post}
	err = s.change(c, change.Then(proposal.Name(p.ID), step))
	if err != nil && !errors.Is(err, proposal.ErrDone) {
		return err
	}
	status := http.StatusOK
	if post.Type == protocol.PostComment {
		status = http.StatusCreated
	}
	s.discreet(&step.Result.Author)
	return c.Reply(status, protocol.Proposed{Proposal: step.Result, Duplicate: err != nil})
}

// choice reads a filter that may be absent.
func (c *call) choice(name string, choices []string) (string, error) {
	if value := protocol.Fold(c.Param(name)); value != "" {
		return value, protocol.CheckChoice(name, value, choices)
	}
	return "", nil
}

func (s *Server) proposals(c *call) error { return c.answer(s.findProposals(c)) }

func (s *Server) findProposals(c *call) (*protocol.Proposals, error) {
	from := uint64(math.MaxUint64)
	status, badStatus := c.choice("status", protocol.ProposalStatuses)
	category, badCategory := c.choice("category", protocol.Categories)
	room, badPage := c.paging(defaultPage, &from)
	if err := cmp.Or(badStatus, badCategory, badPage); err != nil {
		return nil, err
	}
	return store.Read(s.Store, func(view *store.View) (*protocol.Proposals, error) {
		page := new(protocol.Proposals)
		return page, catalog.ScanProposals(view, status, category, from, func(p *catalog.Proposal) bool {
			if page.Paging = resumeAt(p.Ordinal, !room.Take(len(p.Body)+len(p.Spec)+len(p.ReviewNote))); !page.HasMore {
				s.discreet(&p.Author)
				page.Proposals = append(page.Proposals, p.Proposal)
			}
			return !page.HasMore
		})
	})
}

func (s *Server) thread(c *call) error { return c.answer(s.findThread(c)) }

func (s *Server) findThread(c *call) (*protocol.Thread, error) {
	var from uint64
	room, err := c.paging(defaultPage, &from)
	if err != nil {
		return nil, err
	}
	return store.Read(s.Store, func(view *store.View) (*protocol.Thread, error) {
		p, err := c.proposalIn(view)
		if err != nil {
			return nil, err
		}
		s.discreet(&p.Author)
		page := &protocol.Thread{Proposal: p.Proposal}
		return page, catalog.ScanPosts(view, p.ID, from, func(post *protocol.Post) bool {
			if page.Paging = resumeAt(from+uint64(len(page.Posts)), !room.Take(len(post.Body))); !page.HasMore {
				s.discreet(&post.Author)
				page.Posts = append(page.Posts, *post)
			}
			return !page.HasMore
		})
	})
}
