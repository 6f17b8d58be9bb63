package board

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/system"
)

// room is the actor for a room's name. It owns the room and its members, and its pages, posts, attachments, leases,
// work and read grants.
type room struct {
	shelf
	name string
}

// Receive implements actor.Actor.
func (r *room) Receive(ctx actor.Context) {
	r.receive(ctx, system.Name{Kind: roomKind, Key: r.name}, r, func(step any, t *turn) {
		t.toRoom(r.name, func(r *room, t *turn) error { return r.moderate(t, step.(*Moderate)) })
	})
}

func (r *room) record() board.Room {
	return boardstore.OrLobby(r.name, get(&r.shelf, boardstore.Room(r.name)))
}

// list adds a new public room to the directory and the counts.
func (r *room) list(t *turn) {
	file(&r.shelf, boardstore.PublicRooms().Entry(r.name), true)
	t.toCommons(func(c *commons, _ *turn) error {
		c.total(func(totals *board.Totals) { totals.Rooms++ })
		return nil
	})
}

func (a *account) createRoom(t *turn) error {
	members := []string{a.id}
	for _, key := range t.Members {
		if key == t.Signer {
			continue // which may be on disk only after this command
		}
		member, err := a.accountOf(key)
		if err != nil {
			return err
		}
		members = append(members, member)
	}
	slices.Sort(members)
	t.toRoom(t.Room, func(r *room, t *turn) error { return r.create(t, slices.Compact(members)) })
	return nil
}

func (r *room) create(t *turn, members []string) error {
	if r.record().Name != "" {
		return board.RoomExists.Errorf("the name %s is taken", r.name)
	}
	record := board.Room{Name: r.name, Private: t.Visibility == board.Private, Owner: t.caller.Account.ID, Members: members, Updated: t.at.Now}
	if record.Private {
		record.Epoch = board.NewID()
		for _, member := range members {
			file(&r.shelf, boardstore.PrivateRooms(member).Entry(r.name), true)
		}
	} else {
		r.list(t)
	}
	put(&r.shelf, boardstore.Room(r.name), record)
	t.cost, t.data = board.RoomCost+board.MemberCost*int64(len(t.Members)), struct {
		Room       string `json:"room"`
		Visibility string `json:"visibility"`
	}{r.name, t.Visibility}
	return nil
}

func (r *room) changeMembers(t *turn) error {
	record := r.record()
	if record.Owner != t.caller.Account.ID {
		return board.OwnerRequired.Errorf("only the room's owner can change its members")
	}
	member, err := r.accountOf(t.Target)
	if err != nil {
		return err
	}
	t.cost, t.data = board.SmallCost, struct {
		Room      string `json:"room"`
		Member    string `json:"member"`
		Operation string `json:"operation"`
	}{r.name, t.Target, t.Operation}
	i, present := slices.BinarySearch(record.Members, member)
	entry := boardstore.PrivateRooms(member).Entry(r.name)
	switch adding := t.Operation == "room.member.add"; {
	case adding == present:
		return nil
	case adding && len(record.Members) > board.MaxMembers:
		return board.MemberLimit.Errorf("a room has at most %d members beside its owner", board.MaxMembers)
	case adding:
		if record.Members = slices.Insert(slices.Clone(record.Members), i, member); record.Private {
			file(&r.shelf, entry, true)
		}
	case member == record.Owner:
		return board.OwnerMembership.Errorf("the owner cannot leave its room")
	default:
		if record.Members = slices.Delete(slices.Clone(record.Members), i, i+1); record.Private {
			record.Epoch = board.NewID()
			t.change.Write(entry.Delete())
			t.unseat(func(s board.Seat) bool { return s.Room == record.Name })
		}
	}
	put(&r.shelf, boardstore.Room(r.name), record)
	return nil
}

func (r *room) acquire(t *turn) error {
	lease := get(&r.shelf, boardstore.Lease(r.name, t.Target))
	if t.at.Now < lease.Expires {
		return board.LeaseBusy.Errorf("the lease is held until %d", lease.Expires)
	}
	lease = board.Lease{Account: t.caller.Account.ID, Fence: lease.Fence + 1, Expires: t.at.Now + t.TTL}
	put(&r.shelf, boardstore.Lease(r.name, t.Target), lease)
	t.cost, t.data = board.BaseCost, struct {
		Room      string `json:"room"`
		Target    string `json:"target"`
		Holder    string `json:"holder"`
		Fence     int64  `json:"fence"`
		ExpiresAt int64  `json:"expires_at"`
		Notice    string `json:"notice"`
	}{r.name, t.Target, t.Signer, lease.Fence, lease.Expires, "Whatever this lease guards must refuse a lower fence than it has seen."}
	return nil
}

func (r *room) release(t *turn) error {
	lease := get(&r.shelf, boardstore.Lease(r.name, t.Target))
	switch {
	case lease.Account != t.caller.Account.ID || t.at.Now >= lease.Expires:
		return board.LeaseNotOwned.Errorf("you do not hold this lease")
	case lease.Fence != t.Amount:
		return board.StaleFence.Errorf("amount must be the fence of the present lease")
	}
	put(&r.shelf, boardstore.Lease(r.name, t.Target), board.Lease{Fence: lease.Fence})
	t.cost, t.data = board.SmallCost, struct {
		Released bool  `json:"released"`
		Fence    int64 `json:"fence"`
	}{true, lease.Fence}
	return nil
}
