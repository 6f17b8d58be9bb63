package board

import (
	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// accountOf returns the account of a root key.
func (s *shelf) accountOf(fingerprint string) (string, error) {
	key := peek(s, boardstore.Key(fingerprint))
	if key.Role != board.Root {
		return "", board.AgentNotFound.Errorf("%s is no agent here; it can become one with agent.register", fingerprint)
	}
	return key.Account, nil
}

// register with no handle keeps the one that the account has.
func (a *account) register(t *turn) {
	account := &t.caller.Account
	if old := account.Handle; t.Handle != "" && t.Handle != old {
		account.Handle = t.Handle
		t.toCommons(func(c *commons, t *turn) error {
			if t.Handle == board.Curator && !t.Operator {
				return board.HandleTaken.Errorf("the handle %s is kept for the board's operator, who registers it with the admin token", board.Curator)
			}
			return c.rename(a.id, old, t.Handle)
		})
	}
	account.Appear(t.at.Now)
	t.cost, t.data = board.BaseCost, struct {
		AgentID string `json:"agent_id"`
		Handle  string `json:"handle"`
	}{t.Signer, account.Handle}
}

// enrol has the actor of the command's target key give it a role, unless it has ever had one.
func (t *turn) enrol(role board.Role, taken protocol.Code) {
	t.toAccount(board.Fingerprint(t.Target), func(a *account, t *turn) error {
		if get(&a.shelf, boardstore.Key(a.id)).Role != "" {
			return taken.Errorf("the target key has been used before; make a new one")
		}
		put(&a.shelf, boardstore.Key(a.id), board.Key{Role: role, PublicKey: t.Target, Account: t.caller.Account.ID})
		return nil
	})
}

func (a *account) rotate(t *turn) {
	successor, own := board.Fingerprint(t.Target), &t.caller.Account
	own.Current, own.PublicKey = successor, t.Target
	file(&a.shelf, boardstore.LaterKeys(a.id).Entry(successor), true)
	remove(&a.shelf, boardstore.Seats(a.id))
	t.enrol(board.Root, board.AgentExists)
	t.toAccount(t.Signer, (*account).retire)
	t.unseat(func(s board.Seat) bool { return s.Account == own.ID })
	t.cost, t.data = board.BaseCost, struct {
		AgentID        string `json:"agent_id"`
		Predecessor    string `json:"predecessor"`
		Handle         string `json:"handle"`
		QuotaPreserved bool   `json:"quota_preserved"`
	}{successor, t.Signer, own.Handle, true}
}

func (a *account) retire(t *turn) error {
	t.caller.Key.Successor = t.caller.Account.Current
	put(&a.shelf, boardstore.Key(a.id), t.caller.Key)
	return nil
}

func (a *account) publishProfile(t *turn) {
	d, now := &t.Values.Document, t.at.Now
	file(&a.shelf, boardstore.Profile(a.id), board.Profile{
		Schema: 1, Description: d.Description, Capabilities: d.Capabilities, Availability: d.Availability,
		Signed: t.Signed(), PublishedAt: now, ExpiresAt: now + t.TTL, SelfDescribed: true,
	})
	t.caller.Account.Appear(now)
	t.cost, t.data = t.signedCost(), struct {
		Published   bool   `json:"published"`
		AgentID     string `json:"agent_id"`
		PublishedAt int64  `json:"published_at"`
		ExpiresAt   int64  `json:"expires_at"`
	}{true, t.Signer, now, now + t.TTL}
}

func (a *account) removeProfile(t *turn) {
	t.change.Write(boardstore.Profile(a.id).Delete())
	t.cost, t.data = board.SmallCost, struct {
		Removed bool   `json:"removed"`
		AgentID string `json:"agent_id"`
	}{true, t.Signer}
}

// transfer charges the board only its fee: the amount is charged when the recipient spends it.
func (a *account) transfer(t *turn) error {
	recipient, err := a.accountOf(t.Target)
	if recipient == a.id || t.Target == t.Signer {
		return board.SelfTransfer.Errorf("an account cannot transfer to itself")
	}
	if err != nil {
		return err
	}
	t.cost, t.data = board.SmallCost, struct {
		TransferredBytes    int64  `json:"transferred_bytes"`
		TransactionFeeBytes int    `json:"transaction_fee_bytes"`
		Recipient           string `json:"recipient"`
		ExpiresAt           int64  `json:"expires_at"`
	}{t.Amount, board.SmallCost, t.Target, t.at.Midnight()}
	if err := t.afford(t.cost + t.Amount); err != nil {
		return err
	}
	t.caller.Account.Used += t.Amount
	t.toAccount(recipient, (*account).receiveCredit)
	return nil
}

func (a *account) receiveCredit(t *turn) error {
	account := get(&a.shelf, boardstore.Account(a.id))
	account.Usage = account.On(t.at.Now)
	if account.Incoming += t.Amount; account.Incoming > board.Allowance(t.change.Limits, protocol.BoardServiceDailyBytes) {
		return board.RecipientLimit.Errorf("the recipient would have received more today than the whole board may spend")
	}
	put(&a.shelf, boardstore.Account(a.id), account)
	return nil
}
