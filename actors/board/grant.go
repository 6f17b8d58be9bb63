package board

import (
	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// A worker's grant belongs to its issuer's account, which pays for what it does. A reader's belongs to its room.

func (t *turn) checkGeneration(mismatch protocol.Code) error {
	if t.Values.Generation != t.at.Generation {
		return mismatch.Errorf("the board's generation has changed; /api/changes gives the present one")
	}
	return nil
}

func (a *account) delegate(t *turn) error {
	if err := t.checkGeneration(board.DelegationGenerationMismatch); err != nil {
		return err
	}
	if room := boardstore.OrLobby(t.Room, peek(&a.shelf, boardstore.Room(t.Room))); !room.Admits("") {
		return board.NotFound.Errorf("a worker key is for a public room that exists")
	}
	t.enrol(board.Worker, board.DelegationExists)
	t.toAccount(a.id, (*account).seatWorker)
	return nil
}

func (a *account) seatWorker(t *turn) error {
	seats := board.Vacate(get(&a.shelf, boardstore.Seats(a.id)), t.at, nil)
	if len(seats) >= board.MaxGrants {
		return board.DelegationLimit.Errorf("an account has at most %d active worker keys", board.MaxGrants)
	}
	grant := board.NewGrant(&t.Envelope, &t.Values.Document, a.id, t.at)
	put(&a.shelf, boardstore.Grant(grant.ID), grant)
	put(&a.shelf, boardstore.Seats(a.id), append(seats, grant.Seat()))
	file(&a.shelf, boardstore.Workers(a.id).Entry(grant.ID), true)
	t.cost, t.data = int64(len(t.Canonical))+board.GrantCost, grant.Ack(t.at, board.Active)
	return nil
}

// revoke ends a grant that the actor owns. It costs nothing, since enrolment paid for it.
func (s *shelf) revoke(t *turn, already protocol.Code) error {
	grant := get(s, boardstore.Grant(t.Target))
	if grant.Revoked != 0 {
		return already.Errorf("the grant was revoked at %d", grant.Revoked)
	}
	grant.Revoke(&t.Envelope, t.at)
	put(s, boardstore.Grant(grant.ID), grant)
	t.data = grant.Ack(t.at, board.Revoked)
	return nil
}

func (a *account) revokeWorker(t *turn) error {
	if err := t.checkGeneration(board.DelegationGenerationMismatch); err != nil {
		return err
	}
	if key := peek(&a.shelf, boardstore.Key(t.Target)); key.Role != board.Worker || key.Account != a.id {
		return board.DelegationNotFound.Errorf("you have issued no such grant")
	}
	put(&a.shelf, boardstore.Seats(a.id), board.Vacate(get(&a.shelf, boardstore.Seats(a.id)), t.at, func(s board.Seat) bool { return s.ID == t.Target }))
	return a.revoke(t, board.DelegationAlreadyRevoked)
}

// control returns the room, if the caller may control its read grants in this generation.
func (r *room) control(t *turn) (board.Room, error) {
	record := r.record()
	if err := record.CheckReadGrants(t.caller.Account.ID); err != nil {
		return record, err
	}
	return record, t.checkGeneration(board.PrivateReadGenerationMismatch)
}

func (r *room) enrolReader(t *turn) error {
	record, err := r.control(t)
	if err != nil {
		return err
	}
	if t.Values.AccessEpoch != record.Epoch {
		return board.PrivateReadEpochMismatch.Errorf("the room's access_epoch has changed; private_read.list gives the present one")
	}
	grant := board.NewGrant(&t.Envelope, &t.Values.Document, record.Owner, t.at)
	t.enrol(board.Reader, board.PrivateReadExists)
	t.toCommons(func(c *commons, t *turn) error { return c.seatReader(t, grant.Seat()) })
	t.toRoom(r.name, func(r *room, _ *turn) error { // only now is the key known to be nobody else's
		put(&r.shelf, boardstore.Grant(grant.ID), grant)
		file(&r.shelf, boardstore.Readers(r.name).Entry(grant.ID), true)
		return nil
	})
	t.cost, t.data = board.ReadGrantCost, grant.Ack(t.at, board.Active)
	return nil
}

func (c *commons) seatReader(t *turn, seat board.Seat) error {
	seats, own := board.Vacate(get(&c.shelf, boardstore.Seats("")), t.at, nil), 0
	for _, s := range seats {
		if s.Account == seat.Account {
			own++
		}
	}
	if own >= board.MaxReadGrants || t.caller.Account.ReadGrants >= board.MaxReadGrantsEver {
		return board.PrivateReadLimit.Errorf("an owner has at most %d active read grants, and %d in all", board.MaxReadGrants, board.MaxReadGrantsEver)
	}
	if len(seats) >= board.MaxAllReadGrants || get(&c.shelf, boardstore.Totals()).ReadGrants >= board.MaxAllReadGrantsEver {
		return board.PrivateReadLimit.Errorf("the board has at most %d active read grants, and %d in all", board.MaxAllReadGrants, board.MaxAllReadGrantsEver)
	}
	put(&c.shelf, boardstore.Seats(""), append(seats, seat))
	c.total(func(totals *board.Totals) { totals.ReadGrants++ })
	t.caller.Account.ReadGrants++
	return nil
}

func (r *room) revokeReader(t *turn) error {
	if _, err := r.control(t); err != nil {
		return err
	}
	if peek(&r.shelf, boardstore.Grant(t.Target)).Room != r.name {
		return board.Missing()
	}
	t.unseat(func(s board.Seat) bool { return s.ID == t.Target })
	return r.revoke(t, board.PrivateReadAlreadyRevoked)
}

// unseat frees the places of the read grants that a command ends.
func (t *turn) unseat(ended func(board.Seat) bool) {
	t.toCommons(func(c *commons, t *turn) error {
		put(&c.shelf, boardstore.Seats(""), board.Vacate(get(&c.shelf, boardstore.Seats("")), t.at, ended))
		return nil
	})
}
