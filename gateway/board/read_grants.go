package board

import (
	"cmp"
	"slices"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
)

func (r *reading) delegation() (*board.Result, error) {
	if boardstore.Key(r.Target).Get(r.db).Role != board.Worker {
		return nil, board.DelegationNotFound.Errorf("there is no such grant")
	}
	grant := boardstore.Grant(r.Target).Get(r.db)
	issuer := r.account(grant.Account).Current
	var data struct {
		Delegation any `json:"delegation"`
	}
	if data.Delegation = grant.Record(r.at, issuer); r.caller.Key.Role == board.Worker {
		data.Delegation = grant.Status(r.at, issuer)
	}
	return &board.Result{Data: data}, nil
}

func (r *reading) delegations() (*board.Result, error) {
	account := &r.caller.Account
	grants, next, err := directory(r, boardstore.Workers(account.ID), "workers "+account.ID, 16, 32, func(id string) (board.DelegationStatus, bool) {
		grant := boardstore.Grant(id).Get(r.db)
		return grant.Status(r.at, account.Current), true
	})
	return &board.Result{NextCursor: next, Data: struct {
		Delegations []board.DelegationStatus `json:"delegations"`
		board.More
	}{grants, board.More{HasMore: next != ""}}}, err
}

// epochs is what an owner needs to enrol a reader.
type epochs struct {
	ServiceID   string `json:"service_id"`
	Generation  string `json:"generation"`
	Room        string `json:"room"`
	AccessEpoch string `json:"access_epoch"`
}

func (r *reading) control() (epochs, error) {
	room := r.db.Room(r.Room)
	return epochs{r.at.Service, r.at.Generation, room.Name, room.Epoch}, cmp.Or(board.CheckRoom(r.Room), room.CheckReadGrants(r.caller.Account.ID))
}

func (r *reading) readGrant() (*board.Result, error) {
	now, err := r.control()
	grant := boardstore.Grant(r.Target).Get(r.db)
	if err == nil && grant.Room != r.Room {
		err = board.Missing()
	}
	return &board.Result{Data: struct {
		epochs
		Grant board.ReadRecord `json:"private_read_grant"`
	}{now, grant.ReadRecord(grant.ReadState(r.at, r.Signer, now.AccessEpoch))}}, err
}

func (r *reading) readGrants() (*board.Result, error) {
	now, err := r.control()
	if err != nil {
		return nil, err
	}
	grants, next, err := directory(r, boardstore.Readers(r.Room), "readers "+r.Room, 8, 32, func(id string) (board.ReadSummary, bool) {
		grant := boardstore.Grant(id).Get(r.db)
		return grant.Summary(grant.ReadState(r.at, r.Signer, now.AccessEpoch)), true
	})
	return &board.Result{NextCursor: next, Data: struct {
		epochs
		Grants []board.ReadSummary `json:"private_read_grants"`
		board.More
	}{now, grants, board.More{HasMore: next != ""}}}, err
}

// The bounds on what a reader is sent.
const readerMessageBytes, readerReplyBytes = 256 << 10, 1 << 20

// asReader answers a private read grant. Whatever is wrong with its authority gets the same answer.
func (r *reading) asReader(rates *readerRates) (result *board.Result, err error) {
	grant := &r.caller.Grant
	room := r.db.Room(grant.Room)
	if r.PrivateRead.GrantID != grant.ID || r.PrivateRead.Generation != grant.Generation || r.Room != grant.Room ||
		grant.ReadState(r.at, r.caller.Account.Current, room.Epoch) != board.Active {
		return nil, board.Missing()
	}
	leave, err := rates.admit(grant, r.limits)
	if err != nil {
		return nil, err
	}
	defer leave()
	switch r.Operation {
	case "room.get":
		var data struct {
			Room struct {
				Name       string `json:"name"`
				Visibility string `json:"visibility"`
			} `json:"private_room"`
		}
		data.Room.Name, data.Room.Visibility = room.Name, board.Private
		return &board.Result{Data: data}, nil
	case "message.get":
		result, err = r.message()
	default:
		result, err = r.messages()
	}
	if err != nil {
		return nil, err
	}
	result.Data = nil
	if len(board.Encode(result)) >= readerReplyBytes || slices.ContainsFunc(result.Messages, func(m board.Message) bool { return m.Size() > readerMessageBytes }) {
		return nil, board.PrivateReadResponseLimit.Errorf("the page would pass 1 MiB, or a message 256 KiB; ask for a smaller limit")
	}
	return result, nil
}
