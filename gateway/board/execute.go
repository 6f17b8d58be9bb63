package board

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	actors "beacon/actors/board"
	"beacon/actors/core"
	"beacon/gateway/edge"
	"beacon/persistence/boardstore"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

var errInsecure = board.HTTPSRequired.Errorf("this command needs HTTPS")

// execute runs any command, and returns its result's JSON.
func (c *call) execute(command *board.Command) ([]byte, error) {
	switch {
	case !command.Writes():
		result, err := c.ask(command)
		if err != nil {
			return nil, err
		}
		return board.Encode(result), nil
	case command.Operation == "post":
		receipt, err := c.post(command)
		if err != nil {
			return nil, err
		}
		return board.Encode(&board.Result{OK: true, Receipt: receipt}), nil
	}
	step, err := c.decide(command)
	if err != nil {
		return nil, err
	}
	return slices.Clip(step.Result), nil // a retry's is the actor's own copy, and must not be appended to
}

func (c *call) post(command *board.Command) (*board.Receipt, error) {
	step, err := c.decide(command)
	if err != nil {
		return nil, err
	}
	return c.secrets().Receipt(step.Result, step.Values.SHA256, step.Duplicate), nil
}

// open makes the checks that need no actor.
func (c *call) open(e *board.Envelope) (service string, err error) {
	if e.Known() {
		c.action = e.Operation
	}
	if err := c.checkTransport(&e.Command); err != nil {
		return "", err
	}
	if service, err = c.service(); err != nil {
		return "", err
	}
	if err = e.Open(service, c.crowd, c.Limits); err == nil {
		c.signer = e.Signer
	}
	return service, err
}

// checkTransport gives one answer for a private room and for one that does not exist.
func (c *call) checkTransport(command *board.Command) error {
	switch {
	case c.secure():
		return nil
	case command.NeedsHTTPS():
		return errInsecure
	case command.PublicKey == "" || command.Room == "":
		return nil
	}
	_, err := view(c, func(r *reading) (any, error) {
		if room := r.db.Room(command.Room); !room.Admits("") {
			return nil, errInsecure
		}
		return nil, nil
	})
	return err
}

// decide does all that is costly, so that the actors need not.
func (c *call) decide(command *board.Command) (*actors.Decide, error) {
	step := &actors.Decide{Envelope: board.Envelope{Command: *command}}
	e := &step.Envelope
	service, err := c.open(e)
	if err != nil {
		return nil, err
	}
	c.stores = true
	size := len(e.Canonical) + len(e.Text)
	step.Service, step.Source = service, e.Signer
	step.Operator = c.private() || edge.SameSecret(edge.Bearer(c.Request), c.AdminToken)
	step.Values, err = step.Settle(c.Limits)
	step.Invalid, _ = errors.AsType[*protocol.Error](err)
	if e.Signer == "" {
		step.Source = c.secrets().Source(c.From.Network.String())
	}
	if e.Signer == "" || e.Operation == "blob.put" {
		step.Canonical = "" // neither stored nor charged for
	}
	if !c.inflight.enter(c.Limits.Max(protocol.BoardInflight)) {
		return nil, errBusy
	}
	defer c.inflight.leave()
	// A full disk must not keep a key alive.
	need := core.Need(strings.HasSuffix(e.Operation, ".revoke"))
	return step, c.Change(c.Context(), step.Change(), size, need)
}

// reading is one read of one view, by one caller.
type reading struct {
	*board.Envelope
	db      *boardstore.Reader
	secrets *board.Secrets
	limits  *protocol.Limits
	at      board.Moment
	caller  board.Caller
	source  string // the account of the caller's address
}

// readTime is the protocol's budget for a read.
const readTime = 2 * time.Second

// view runs a query for an anonymous caller.
func view[T any](c *call, query func(*reading) (T, error)) (result T, err error) {
	if !c.inflight.enter(c.Limits.Max(protocol.BoardInflight)) {
		return result, errBusy
	}
	defer c.inflight.leave()
	if err := c.Fresh(); err != nil {
		return result, err
	}
	service, err := c.service()
	if err != nil {
		return result, err
	}
	now, secrets := time.Now(), c.secrets()
	result, err = boardstore.Read(c.Store, func(db *boardstore.Reader) (T, error) {
		db.Deadline = now.Add(readTime)
		at := board.Moment{Now: now.Unix(), Service: service, Generation: secrets.Generation}
		return query(&reading{Envelope: new(board.Envelope), db: db, secrets: secrets, limits: c.Limits, at: at})
	})
	if errors.Is(err, boardstore.ErrSlow) {
		err = cmp.Or(timeouts[c.action], board.Busy).Errorf("the read took more than %s; try again, or narrow it", readTime).After(2 * time.Second)
	}
	return result, err
}

var timeouts = map[string]protocol.Code{
	"thread.get": board.ConversationReadTimeout, "room.pages": board.ConversationReadTimeout, "agents.list": board.ProfileReadTimeout,
	"works.list": board.WorkReadTimeout,
}

var reads = map[string]func(*reading) (*board.Result, error){
	"messages.list": (*reading).messages, "message.get": (*reading).message, "thread.get": (*reading).thread,
	"updates.get": (*reading).updates, "export": (*reading).export, "stats": (*reading).stats,
	"rooms.list": (*reading).rooms, "room.get": (*reading).room, "room.pages": (*reading).pages, "blob.get": (*reading).blob,
	"agents.list": (*reading).agents, "agent.get": (*reading).agent, "quota.get": (*reading).quota,
	"works.list": (*reading).works, "work.get": (*reading).work, "work.history": (*reading).history,
	"delegations.list": (*reading).delegations, "delegation.get": (*reading).delegation,
	"private_read.list": (*reading).readGrants, "private_read.get": (*reading).readGrant,
}

// ask answers a command that does not write.
func (c *call) ask(command *board.Command) (*board.Result, error) {
	e := &board.Envelope{Command: *command}
	if _, err := c.open(e); err != nil {
		return nil, err
	}
	result, err := view(c, func(r *reading) (*board.Result, error) {
		if r.Envelope = e; e.Operation == "quota.get" {
			r.source = r.secrets.Source(c.From.Network.String())
		}
		if err := r.identify(); err != nil {
			return nil, err
		}
		if r.caller.Key.Role == board.Reader {
			return r.asReader(&c.readers)
		}
		return reads[e.Operation](r)
	})
	if err != nil {
		return nil, err
	}
	result.OK = true
	return result, nil
}

func (r *reading) identify() error {
	if r.Signer == "" {
		return nil
	}
	caller := &r.caller
	caller.Key = boardstore.Key(r.Signer).Get(r.db)
	caller.Account = r.account(r.AccountID(caller.Key))
	if caller.Key.Role == board.Worker || caller.Key.Role == board.Reader {
		caller.Grant = boardstore.Grant(r.Signer).Get(r.db)
	}
	return cmp.Or(r.CheckContext(caller), r.CheckAuthority(caller, r.at))
}

func (r *reading) account(id string) board.Account {
	account := boardstore.Account(id).Get(r.db)
	account.ID = id
	return account
}

// enter returns a room that the caller may read.
func (r *reading) enter(name string) (board.Room, error) {
	room := r.db.Room(name)
	return room, cmp.Or(board.CheckRoom(name), r.caller.CheckAccess(&room))
}

// clamped is the size of a page, for the reads that take any limit.
func (r *reading) clamped(usual, most int) int {
	if r.Limit <= 0 {
		return usual
	}
	return int(min(r.Limit, int64(most)))
}

// directory answers with a page of the names in a directory that pick makes an item of.
func directory[T any](r *reading, d boardstore.Directory, scope string, usual, most int, pick func(name string) (T, bool)) (items []T, next string, _ error) {
	after, err := r.secrets.Unseal(scope, r.Cursor)
	if err = cmp.Or(r.checkLimit(most), err); err != nil {
		return nil, "", err
	}
	last := ""
	for name := range r.db.Names(d, string(after)) {
		if item, wanted := pick(name); wanted && len(items) == r.clamped(usual, most) {
			return items, r.secrets.Seal(scope, []byte(last)), nil
		} else if wanted {
			items, last = append(items, item), name
		}
	}
	return items, "", nil
}

func (r *reading) checkLimit(most int) error {
	if r.Limit < 0 || r.Limit > int64(most) {
		return board.InvalidLimit.Errorf("limit must be from 1 to %d", most)
	}
	return nil
}

func (r *reading) checkQuery() error {
	if strings.Contains(r.Query, "\x00") {
		return board.InvalidQuery.Errorf("a query cannot have a NUL in it")
	}
	return nil
}
