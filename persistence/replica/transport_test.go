package replica

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"beacon/runtime/system"
)

// withOneEntry returns a replica whose log has an entry, and a function after which that log has one that it cannot sync.
// A kill cannot show what rests on an unsynced entry, since the kernel keeps it.
func withOneEntry(t *testing.T) (r *Replica, spoil func()) {
	r = &Replica{log: system.Must(openLog(t.TempDir(), &machine{store: newMachine(t).store, failed: func(error) {}}, func() bool { return true }))}
	t.Cleanup(func() { _ = r.log.Close() })
	if err := r.log.StoreAhead([]*raft.Log{{Index: 1, Term: 1}}); err != nil {
		t.Fatal(err)
	}
	return r, func() {
		_ = r.log.Close()
		_ = r.log.StoreAhead([]*raft.Log{{Index: 2, Term: 1}})
	}
}

func loopback(t *testing.T) *raft.NetworkTransport {
	link := system.Must(raft.NewTCPTransport("127.0.0.1:0", nil, 1, time.Minute, io.Discard))
	t.Cleanup(func() { _ = link.Close() })
	return link
}

func TestALeaderCountsNoAnswerUntilItsOwnLogIsSynced(t *testing.T) {
	r, spoil := withOneEntry(t)
	leader, follower := &transport{loopback(t), &streams{replica: r}}, loopback(t)
	replicate := func(index uint64) error {
		go func() {
			call := <-follower.Consumer()
			call.Respond(&raft.AppendEntriesResponse{Term: 1, LastLog: index, Success: true}, nil)
		}()
		request := &raft.AppendEntriesRequest{Term: 1, PrevLogEntry: index - 1, LeaderCommitIndex: 1, Entries: []*raft.Log{{Index: index, Term: 1}}}
		return leader.AppendEntries("follower", follower.LocalAddr(), request, new(raft.AppendEntriesResponse))
	}
	if err := replicate(1); err != nil {
		t.Fatal(err)
	}
	spoil()
	if err := replicate(2); !errors.Is(err, os.ErrClosed) {
		t.Errorf("raft was given the follower's answer, and the error %v", err)
	}
}

func TestANodeGivesNoAnswerUntilItsOwnLogIsSynced(t *testing.T) {
	r, spoil := withOneEntry(t)
	near, far := net.Pipe()
	defer near.Close()
	go func() { _, _ = io.Copy(io.Discard, far) }()
	link := &streams{r, make(chan net.Conn, 1)}
	r.ctx = t.Context()
	link.arrive(near)
	conn := system.Must(link.Accept())
	if _, err := conn.Write([]byte("an answer")); err != nil {
		t.Fatal(err)
	}
	spoil()
	if n, err := conn.Write([]byte("an answer")); n > 0 || !errors.Is(err, os.ErrClosed) {
		t.Errorf("%d bytes left, with the error %v", n, err)
	}
}
