package board

import (
	"beacon/persistence/boardstore"
	"beacon/runtime/board"
)

// begin starts the operation of a command that has been admitted, here or in the room that it concerns.
func (a *account) begin(t *turn) error {
	switch t.Operation {
	case "post":
		return a.post(t)
	case "agent.register":
		a.register(t)
	case "agent.rotate":
		a.rotate(t)
	case "agent.profile.publish":
		a.publishProfile(t)
	case "agent.profile.remove":
		a.removeProfile(t)
	case "credit.transfer":
		return a.transfer(t)
	case "delegation.create":
		return a.delegate(t)
	case "delegation.revoke":
		return a.revokeWorker(t)
	case "room.create":
		return a.createRoom(t)
	case "room.member.add", "room.member.remove":
		t.enter(t.Room, (*room).changeMembers)
	case "lease.acquire":
		t.enter(t.Room, (*room).acquire)
	case "lease.release":
		t.enter(t.Room, (*room).release)
	case "blob.put":
		t.enter(t.Room, (*room).upload)
	case "blob.delete":
		t.enter(peek(&a.shelf, boardstore.Upload(t.MessageID)).Room, (*room).deleteBlob)
	case "report":
		t.enter(a.roomOf(t.MessageID), (*room).report)
	case "work.create", "work.claim", "work.renew", "work.submit", "work.accept", "work.reject", "work.cancel":
		t.enter(a.roomOf(t.MessageID), (*room).work)
	case "private_read.create":
		t.enter(t.Room, (*room).enrolReader)
	case "private_read.revoke":
		t.enter(t.Room, (*room).revokeReader)
	default:
		return board.UnknownOperation.Errorf("%s does not write", t.Operation)
	}
	return nil
}

// roomOf returns "" if there is no such message, which is a room that admits nobody.
func (a *account) roomOf(message string) string {
	return peek(&a.shelf, boardstore.Post(a.secrets.Place(message))).Room
}

// enter adds a visit to a room, which refuses a caller who has no access to it.
func (t *turn) enter(name string, do func(*room, *turn) error) {
	t.toRoom(name, func(r *room, t *turn) error {
		if err := t.caller.CheckAccess(new(r.record())); err != nil {
			return err
		}
		return do(r, t)
	})
}
