package board

import (
	"cmp"
	"fmt"
	"slices"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
)

// namedWork returns the work that the command names. Work whose request is hidden is hidden with it.
func (r *reading) namedWork() (*board.Work, error) {
	if !board.IsID(r.MessageID) {
		return nil, board.InvalidMessageID.Errorf("message_id must be the request's id, of 32 hex digits")
	}
	root, err := r.named()
	work := boardstore.Work(r.MessageID).Get(r.db)
	if err == nil && (root.Hidden || work.ID == "") {
		err = board.Missing()
	}
	return &work, err
}

func (r *reading) showWork(w *board.Work) board.WorkView {
	requester, worker, result := r.account(w.Requester), board.Account{}, ""
	if w.Worker != "" {
		worker = r.account(w.Worker)
	}
	if w.Result != "" && !r.post(w.Result).Hidden {
		result = w.Result
	}
	return w.View(r.at, requester.Ref(), worker.Ref(), result)
}

type workData struct {
	Work board.WorkView `json:"work"`
}

func (r *reading) work() (*board.Result, error) {
	w, err := r.namedWork()
	if err != nil {
		return nil, err
	}
	return &board.Result{Data: workData{r.showWork(w)}}, nil
}

type worksData struct {
	Works []board.WorkView `json:"works"`
	board.More
}

func (r *reading) works() (*board.Result, error) {
	party, err := r.checkWorkFilters()
	if err != nil {
		return nil, err
	}
	scope := fmt.Sprintf("works %q %q %q %q", r.Room, r.Kind, r.Query, r.Target)
	works, next, err := directory(r, boardstore.Works(r.Room), scope, 25, 100, func(id string) (shown board.WorkView, _ bool) {
		w := boardstore.Work(id).Get(r.db)
		if r.Kind != "" && w.State(r.at) != r.Kind || party != "" && party != w.Requester && party != w.Worker ||
			!offers(r.Query, w.Title, w.Capabilities) || r.post(id).Hidden {
			return shown, false
		}
		return r.showWork(&w), true
	})
	return &board.Result{NextCursor: next, Data: worksData{works, board.More{HasMore: next != ""}}}, err
}

// checkWorkFilters returns the account of the target, if there is one.
func (r *reading) checkWorkFilters() (party string, err error) {
	if r.Kind != "" && !slices.Contains(board.WorkStates, r.Kind) {
		return "", board.InvalidWorkState.Errorf("kind is a state of work: one of %q", board.WorkStates)
	}
	if err = cmp.Or(r.checkQuery(), r.checkTarget()); err == nil && r.Room != "" {
		_, err = r.enter(r.Room)
	}
	if err != nil || r.Target == "" {
		return "", err
	}
	// A stranger learns nothing of an account that has done nothing in public.
	if _, account := r.describe(r.Target); account.Since != 0 || account.ID != "" && r.Signer != "" {
		return account.ID, nil
	}
	return "", board.AgentNotFound.Errorf("%s is no agent here", r.Target)
}

type historyData struct {
	WorkID      string             `json:"work_id"`
	Simulated   bool               `json:"simulated"`
	Generation  string             `json:"service_generation"`
	Transitions []board.Transition `json:"transitions"`
	board.More
}

func (r *reading) history() (*board.Result, error) {
	w, err := r.namedWork()
	scope := "history " + r.MessageID
	n, badCursor := r.secrets.UnsealNumber(scope, r.Cursor)
	if err = cmp.Or(err, r.checkLimit(100), badCursor); err != nil {
		return nil, err
	}
	data := &historyData{WorkID: w.ID, Simulated: w.Simulated, Generation: r.at.Generation}
	for ; n < w.Transitions && len(data.Transitions) < r.clamped(25, 100); n++ {
		data.Transitions = append(data.Transitions, boardstore.Transition(w.ID, n+1).Get(r.db))
	}
	result := &board.Result{Data: data}
	if data.HasMore = n < w.Transitions; data.HasMore {
		result.NextCursor = r.secrets.SealNumber(scope, n)
	}
	return result, nil
}
