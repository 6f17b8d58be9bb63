package board

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/system"
)

// account is the actor for a fingerprint or an address. It owns the key of that name, and if that is an account's
// first key, the account: its allowance, its profile, its worker grants and the results of its commands.
type account struct {
	shelf
	id string
}

// Receive implements actor.Actor.
func (a *account) Receive(ctx actor.Context) {
	a.receive(ctx, system.Name{Kind: accountKind, Key: a.id}, a, func(step any, t *turn) {
		t.Decide = step.(*Decide)
		t.at.Service = t.Service
		t.toAccount(a.id, (*account).identify)
	})
}

func (a *account) identify(t *turn) error {
	if t.Signer != "" {
		t.caller.Key = get(&a.shelf, boardstore.Key(a.id))
	}
	t.toAccount(cmp.Or(t.caller.Key.Account, a.id), (*account).admit)
	return nil
}

func (a *account) admit(t *turn) error {
	caller := &t.caller
	caller.Account = get(&a.shelf, boardstore.Account(a.id))
	caller.Account.Usage = caller.Account.On(t.at.Now)
	if caller.Key.Role == board.Worker {
		caller.Grant = get(&a.shelf, boardstore.Grant(t.Signer))
	}
	if err := t.CheckContext(caller); err != nil {
		return err
	}
	t.retries = a.retries(t)
	if err := a.recall(t); err != nil || t.Duplicate {
		return err
	}
	if err := t.CheckAuthority(caller, t.at); err != nil {
		return err
	}
	if t.Invalid != nil {
		return t.Invalid
	}
	if t.Signer != "" && caller.Key.Role == "" {
		caller.Key = board.Key{Role: board.Root, PublicKey: t.PublicKey, Account: a.id}
		caller.Account.ID, caller.Account.Current, caller.Account.PublicKey = a.id, a.id, t.PublicKey
		put(&a.shelf, boardstore.Key(a.id), caller.Key)
	}
	t.before = caller.Account
	t.toAccount(a.id, (*account).begin)
	t.toCommons((*commons).charge)
	t.toAccount(a.id, (*account).settle)
	return nil
}

// retries returns where the command's result is kept. A worker has its own, so that it cannot use up its parent's ids.
func (a *account) retries(t *turn) (slots []boardstore.Slot[[]byte]) {
	scope := cmp.Or(t.caller.Grant.ID, a.id)
	if t.RequestID != "" {
		slots = append(slots, boardstore.Retry(scope, "id", t.RequestID))
	}
	if t.Nonce != "" {
		slots = append(slots, boardstore.Retry(scope, "nonce", t.Nonce))
	}
	return slots
}

// recall sets the result if the command has been decided before.
func (a *account) recall(t *turn) error {
	for _, slot := range t.retries {
		if stored := get(&a.shelf, slot); stored != nil {
			result, same := bytes.CutPrefix(stored, t.Digest[:])
			if !same {
				return board.IdempotencyConflict.Errorf("the request_id or nonce has been used for a different command")
			}
			t.Result, t.Duplicate = result, true
			return nil
		}
	}
	return nil
}

// settle ends a command that the commons has accepted. It never refuses.
func (a *account) settle(t *turn) error {
	account := &t.caller.Account
	account.Used += t.cost
	if grant := t.caller.Grant; grant.ID != "" {
		grant.Used += t.cost
		put(&a.shelf, boardstore.Grant(grant.ID), grant)
	}
	if t.before.Since != 0 && t.before.Current != account.Current {
		t.change.Write(boardstore.Agents().Entry(t.before.Current).Delete())
	}
	if account.Since != 0 && (t.before.Since == 0 || t.before.Current != account.Current) {
		file(&a.shelf, boardstore.Agents().Entry(account.Current), true)
	}
	if p := t.post; p != nil {
		a.noteRoom(p)
		a.tally(account, p, 1)
		t.Result = a.secrets.Stub(p)
	} else {
		t.Result = board.Encode(&board.Result{OK: true, Data: t.data})
	}
	put(&a.shelf, boardstore.Account(a.id), *account)
	stored := slices.Concat(t.Digest[:], t.Result)
	for _, slot := range t.retries {
		put(&a.shelf, slot, stored)
		stored = stored[:len(t.Digest)] // an exact retry finds the first slot, so the second only has to conflict
	}
	return nil
}
