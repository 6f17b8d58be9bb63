package board

import (
	"cmp"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
)

// work decides every transition in the room, so of many who claim at once the mailbox puts one first.
func (r *room) work(t *turn) error {
	root, work := r.find(t.MessageID), get(&r.shelf, boardstore.Work(t.MessageID))
	if root.Hidden {
		return board.Missing()
	}
	transition, err := work.Apply(board.Move{
		Envelope: &t.Envelope, Document: &t.Values.Document, Caller: &t.caller, At: t.at, Root: root, Result: r.find(cmp.Or(t.Target, work.Result)),
	})
	if err != nil {
		return err
	}
	put(&r.shelf, boardstore.Work(work.ID), work)
	file(&r.shelf, boardstore.Transition(work.ID, transition.Sequence), transition)
	if transition.Sequence == 1 {
		file(&r.shelf, boardstore.Works(r.name).Entry(work.ID), true)
		if !root.Place.Private() && !work.Simulated {
			file(&r.shelf, boardstore.Works("").Entry(work.ID), true)
		}
	}
	if !root.Place.Private() {
		t.caller.Account.Appear(t.at.Now) // the work names its worker, so readers must be able to look that up
	}
	t.cost, t.data = t.signedCost(), work.Ack(t.at)
	return nil
}
