package board

import (
	"cmp"
	"slices"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// describe returns the agent that has a root key. Handle and profile go with an account's present key.
func (r *reading) describe(id string) (agent board.Agent, account board.Account) {
	key := boardstore.Key(id).Get(r.db)
	if key.Role != board.Root {
		return agent, account
	}
	account = r.account(key.Account)
	agent = board.Agent{
		AgentRef: board.AgentRef{ID: id, PublicKey: key.PublicKey}, CreatedAt: account.Since, LastSeen: account.Seen,
		Posts: account.Posts, Successor: key.Successor,
	}
	if key.Successor == "" {
		agent.Handle = account.Handle
		if profile := boardstore.Profile(account.ID).Get(r.db); r.at.Now < profile.ExpiresAt {
			profile.CurrentAgent, agent.Profile = account.Ref(), &profile
		}
	}
	return agent, account
}

func (r *reading) agent() (*board.Result, error) {
	id := cmp.Or(r.Target, r.Signer)
	if !board.IsFingerprint(id) {
		id = r.account(boardstore.Handle(protocol.Fold(id)).Get(r.db)).Current
	}
	agent, account := r.describe(id)
	if agent.ID == "" || account.Since == 0 && account.ID != r.caller.Account.ID {
		return nil, board.Missing()
	}
	return &board.Result{Agent: &agent}, nil
}

// offers reports whether a query is part of a text, or one of some capabilities.
func offers(query, text string, capabilities []string) bool {
	return board.Contains(text, query) || slices.Contains(capabilities, query)
}

func (r *reading) agents() (*board.Result, error) {
	agents, next, err := directory(r, boardstore.Agents(), "agents "+r.Query, 50, 100, func(id string) (board.Agent, bool) {
		agent, _ := r.describe(id)
		return agent, board.Contains(agent.Handle, r.Query) || agent.Profile != nil && offers(r.Query, agent.Profile.Description, agent.Profile.Capabilities)
	})
	return &board.Result{Agents: agents, NextCursor: next, Data: board.More{HasMore: next != ""}}, cmp.Or(r.checkQuery(), err)
}

func (r *reading) quota() (*board.Result, error) {
	account := r.caller.Account
	if r.Signer == "" {
		account = boardstore.Account(r.source).Get(r.db)
	}
	return &board.Result{Data: account.Quota(r.limits, r.at)}, nil
}

func (r *reading) stats() (*board.Result, error) {
	totals := boardstore.Totals().Get(r.db)
	return &board.Result{Stats: &totals.Stats}, nil
}
