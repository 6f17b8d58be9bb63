package replica

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"beacon/persistence/journal"
	"beacon/persistence/pulselog"
	"beacon/runtime/system"
)

// Term is this node's leadership, from when its store has all that earlier leaders committed.
type Term struct {
	*Replica
	node    *raft.Raft
	number  uint64
	index   system.Shared[uint64]
	quiet   *time.Timer
	over    context.Context
	end     context.CancelFunc
	answers atomic.Uint64

	mu       sync.Mutex
	asked    uint64 // the number of the last call to the followers
	peers    map[raft.ServerAddress]*peer
	answered system.Watched[uint64] // counts their answers
}

// peer is a follower that a goroutine keeps told of what is committed.
type peer struct {
	wake    chan struct{}
	acked   uint64 // the last call that it answered as a follower
	heard   time.Time
	reached uint64 // its last entry
}

// quietAfter is how long after a commit the followers are told of it, unless the next entry has told them. Raft alone
// would leave them waiting for up to 100 ms.
const quietAfter = 500 * time.Microsecond

// commitTime is how long a majority may take over one entry.
const commitTime = 3 * time.Second

var (
	errDeposed = errors.New("this node no longer leads the cluster")
	errStuck   = errors.New("no majority takes the log")
)

// Lead commits and applies the entry that opens an epoch. Whatever an earlier epoch gave up on comes before it. The
// term lasts no longer than ctx.
func (r *Replica) Lead(ctx context.Context, leader Leader) (*Term, error) {
	t := &Term{Replica: r, node: r.raft.Load(), number: leader.Term, peers: map[raft.ServerAddress]*peer{}}
	t.over, t.end = context.WithCancel(ctx)
	if err := t.propose([][]byte{entry{term: t.number}.encode()}); err != nil {
		t.end()
		return nil, err
	}
	t.index.Run, t.quiet = t.confirm, time.AfterFunc(0, t.Announce)
	r.term.Store(t)
	return t, nil
}

// End stops the term's goroutines.
func (t *Term) End() { t.end() }

// Commit is the journal's. After an error the batch may yet be committed, and is then applied like another leader's.
func (t *Term) Commit(b *journal.Batch) error {
	if b.Empty() { // its refusals are true only if this node still leads
		_, err := t.Index()
		return err
	}
	t.quiet.Stop()
	p := &proposal{t.number, b, pulselog.Pack(b.Records)}
	t.machine.own.Store(p)
	defer t.machine.own.Store(nil)
	defer t.quiet.Reset(quietAfter)
	return t.propose(entries(t.number, b, p.packed))
}

// propose gives up on a part that takes too long. A leader whose followers answer but cannot append is never deposed.
func (t *Term) propose(parts [][]byte) error {
	var futures []raft.ApplyFuture
	stuck := time.NewTimer(commitTime)
	defer stuck.Stop()
	for _, part := range parts {
		began := time.Now()
		if futures = append(futures, t.node.Apply(part, commitTime)); time.Since(began) >= commitTime {
			return errStuck
		}
	}
	verdicts := make(chan error, len(futures))
	go func() {
		for _, future := range futures {
			err := future.Error()
			if err == nil {
				err, _ = future.Response().(error)
			}
			verdicts <- err
		}
	}()
	for range futures {
		stuck.Reset(commitTime)
		select {
		case err := <-verdicts:
			if err != nil {
				return err
			}
		case <-stuck.C:
			return errStuck
		case <-t.over.Done():
			return errDeposed
		}
	}
	return nil
}

// Index returns an index that is at or past everything that any node had applied when it was called.
func (t *Term) Index() (uint64, error) { return t.index.Do() }

// confirm is Raft's read index, which the library lacks: note what is committed, then hear from a majority that they
// have known no later term. It writes nothing to any disk.
func (t *Term) confirm() (uint64, error) {
	index := t.node.CommitIndex()
	call, members := t.call()
	ctx, cancel := context.WithTimeout(t.over, 3*heartbeat)
	defer cancel()
	_, confirmed := t.answered.Await(ctx.Done(), func(uint64) bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return majority(members, func(s raft.Server) bool { return s.ID == t.id || t.peers[s.Address].acked >= call })
	})
	if !confirmed || !t.current() {
		return 0, errDeposed
	}
	return index, nil
}

func (t *Term) current() bool {
	return t.leading() && t.node.CurrentTerm() == t.number
}

func majority(members []raft.Server, agrees func(raft.Server) bool) bool {
	lead := 0
	for _, s := range members {
		if s.Suffrage == raft.Voter && agrees(s) {
			lead++
		} else if s.Suffrage == raft.Voter {
			lead--
		}
	}
	return lead > 0
}

// Announce tells the followers what is committed, without waiting.
func (t *Term) Announce() { t.call() }

func (t *Term) call() (number uint64, members []raft.Server) {
	members = membersOf(t.node)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.asked++
	for _, s := range members {
		if s.ID == t.id {
			continue
		}
		if t.peers[s.Address] == nil {
			p := &peer{wake: make(chan struct{}, 1)}
			t.peers[s.Address] = p
			go t.keepTold(s, p)
		}
		select {
		case t.peers[s.Address].wake <- struct{}{}:
		default:
		}
	}
	return t.asked, members
}

func (t *Term) keepTold(s raft.Server, p *peer) {
	for {
		select {
		case <-t.over.Done():
			return
		case <-p.wake:
		}
		// A follower that was not in the majority gets the entry a moment later.
		for try := 1; t.tell(s, p) && try < 4; try++ {
			time.Sleep(time.Duration(try) * quietAfter)
		}
	}
}

// tell sends what raft itself sends a follower that has every entry, and reports whether this one lacked the last.
func (t *Term) tell(s raft.Server, p *peer) (behind bool) {
	t.mu.Lock()
	call := t.asked
	t.mu.Unlock()
	committed := t.node.CommitIndex()
	if !t.current() { // else that entry is of this term, as the opening one is
		return false
	}
	request := raft.AppendEntriesRequest{
		RPCHeader: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(t.id), Addr: []byte(t.link.LocalAddr())},
		Term:      t.number, PrevLogEntry: committed, PrevLogTerm: t.number, LeaderCommitIndex: committed,
	}
	var reply raft.AppendEntriesResponse
	if err := t.link.NetworkTransport.AppendEntries(s.ID, s.Address, &request, &reply); err != nil || reply.Term != t.number {
		t.pause(retryAfter)
		return false
	}
	t.mu.Lock()
	p.acked, p.heard, p.reached = call, time.Now(), reply.LastLog
	t.mu.Unlock()
	t.answered.Set(t.answers.Add(1))
	return !reply.Success
}

// progress returns when a member last answered, and its last entry then.
func (t *Term) progress(s raft.Server) (heard time.Time, reached uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.peers[s.Address]; p != nil {
		return p.heard, p.reached
	}
	return time.Time{}, 0
}
