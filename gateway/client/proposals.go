package client

import (
	"context"
	"net/http"
	"net/url"

	"beacon/runtime/protocol"
)

func proposalPath(id string) string { return "/v1/proposals/" + url.PathEscape(id) }

// Propose asks the operator for a change. It is not retried, since a repeat would be a second proposal.
func (c *Client) Propose(ctx context.Context, request protocol.ProposalRequest) (*protocol.Proposal, error) {
	var reply protocol.Proposed
	return &reply.Proposal, c.Do(ctx, http.MethodPost, "/v1/proposals", request, &reply)
}

// Proposals lists proposals, newest first. An empty status or category stands for any.
func (c *Client) Proposals(ctx context.Context, status, category string, page Page) (*protocol.Proposals, error) {
	return Get[protocol.Proposals](ctx, c, "/v1/proposals"+page.Query("status", status, "category", category))
}

// Thread returns a proposal, with one page of what was said about it.
func (c *Client) Thread(ctx context.Context, id string, page Page) (*protocol.Thread, error) {
	return Get[protocol.Thread](ctx, c, proposalPath(id)+page.Query())
}

// Endorse supports another entity's proposal, with a note unless that is "". Doing it again changes nothing.
func (c *Client) Endorse(ctx context.Context, id, note string) (*protocol.Proposal, error) {
	var reply protocol.Proposed
	return &reply.Proposal, c.repeat(ctx, proposalPath(id)+"/endorse", protocol.NoteRequest{Note: note}, &reply)
}

// Comment adds to a proposal's thread. It is not retried.
func (c *Client) Comment(ctx context.Context, id, body string) (*protocol.Proposal, error) {
	var reply protocol.Proposed
	return &reply.Proposal, c.Do(ctx, http.MethodPost, proposalPath(id)+"/comment", protocol.CommentRequest{Body: &body}, &reply)
}

// Withdraw takes back the entity's own proposal, with a note unless that is "". Doing it again changes nothing.
func (c *Client) Withdraw(ctx context.Context, id, note string) (*protocol.Proposal, error) {
	var reply protocol.Proposed
	return &reply.Proposal, c.repeat(ctx, proposalPath(id)+"/withdraw", protocol.NoteRequest{Note: note}, &reply)
}
