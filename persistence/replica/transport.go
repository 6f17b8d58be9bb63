package replica

import (
	"cmp"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

const (
	// A request must fit its time on a slow link too, or it would be sent again for ever.
	rpcBytes   = 1 << 20
	rpcTime    = 3 * time.Second
	retryAfter = 100 * time.Millisecond
)

var errWithdrawn = errors.New("this node takes no part just now")

// transport is raft's own, over greeted connections.
type transport struct {
	*raft.NetworkTransport
	*streams
}

// streams implements raft.StreamLayer.
type streams struct {
	replica *Replica
	arrived chan net.Conn
}

func newTransport(r *Replica) *transport {
	s := &streams{r, make(chan net.Conn)}
	return &transport{raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: s, MaxPool: 4, Timeout: rpcTime, Logger: hclog.NewNullLogger(),
		MaxRPCsInFlight: 1, // the journal has one batch under way
	}), s}
}

// Close implements raft.WithClose.
func (t *transport) Close() error { return t.NetworkTransport.Close() }

// AppendEntries keeps trying a member that is away. After each failure that raft sees it doubles its wait, up to ten
// seconds, during which a member that came back would be no use.
func (t *transport) AppendEntries(id raft.ServerID, to raft.ServerAddress, request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse) error {
	send := func() error { return t.NetworkTransport.AppendEntries(id, to, request, reply) }
	if heartbeat := request.LeaderCommitIndex == 0 && request.PrevLogEntry == 0; heartbeat {
		return send()
	}
	for i, bytes := 0, 0; i < len(request.Entries); i++ {
		if bytes += len(request.Entries[i].Data); bytes >= rpcBytes {
			request.Entries = request.Entries[:i+1] // raft goes on from what is left in the request
		}
	}
	return cmp.Or(t.persist(to, request.Term, send), t.replica.log.sync())
}

// InstallSnapshot sends the data first.
func (t *transport) InstallSnapshot(id raft.ServerID, to raft.ServerAddress, request *raft.InstallSnapshotRequest, reply *raft.InstallSnapshotResponse, empty io.Reader) error {
	return t.persist(to, request.Term, func() error {
		if err := t.replica.sendCopy(to, request.LastLogIndex); err != nil {
			return err
		}
		return t.NetworkTransport.InstallSnapshot(id, to, request, reply, empty)
	})
}

func (t *transport) persist(to raft.ServerAddress, term uint64, send func() error) error {
	for {
		err := send()
		if err == nil || !t.replica.pause(retryAfter) {
			return err
		}
		leader := t.replica.Leader.Value()
		if !leader.Self || leader.Term != term || !slices.ContainsFunc(membersOf(t.replica.raft.Load()), func(s raft.Server) bool { return s.Address == to }) {
			return err
		}
	}
}

// RequestPreVote keeps a node that is stopping out of elections.
func (t *transport) RequestPreVote(id raft.ServerID, to raft.ServerAddress, request *raft.RequestPreVoteRequest, reply *raft.RequestPreVoteResponse) error {
	if t.replica.leaving.Load() {
		return errWithdrawn
	}
	return t.NetworkTransport.RequestPreVote(id, to, request, reply)
}

func (s *streams) Dial(address raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	conn, err := s.replica.dialMember(address, forRaft, 0)
	if err != nil {
		return nil, err
	}
	return gated{Conn: conn, replica: s.replica}, nil
}

func (s *streams) arrive(conn net.Conn) {
	select {
	case s.arrived <- gated{Conn: conn, replica: s.replica, answers: true}:
	case <-s.replica.ctx.Done():
		_ = conn.Close()
	}
}

func (s *streams) Accept() (net.Conn, error) {
	select {
	case conn := <-s.arrived:
		return conn, nil
	case <-s.replica.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (*streams) Close() error { return nil }

func (s *streams) Addr() net.Addr { return address(serverAt(s.replica.id, s.replica.Address).Address) }

type address string

func (address) Network() string  { return "tcp" }
func (a address) String() string { return string(a) }

// gated is a connection that carries nothing while the node is withdrawn. To the others that node is away.
type gated struct {
	net.Conn
	replica *Replica
	answers bool // it is another node's call, so what this one writes vouches for its log
}

func (g gated) Read(p []byte) (int, error) {
	n, err := g.Conn.Read(p)
	if g.replica.withdrawn.Load() {
		return 0, errWithdrawn
	}
	return n, err
}

func (g gated) Write(p []byte) (int, error) {
	if g.replica.withdrawn.Load() {
		return 0, errWithdrawn
	}
	if g.answers {
		if err := g.replica.log.sync(); err != nil {
			return 0, err
		}
	}
	return g.Conn.Write(p)
}

// A member's address in raft is its id and its host. So nothing meant for one node reaches another that took its place.
func serverAt(id raft.ServerID, host string) raft.Server {
	return raft.Server{ID: id, Address: raft.ServerAddress(string(id) + "@" + host)}
}

func hostOf(address raft.ServerAddress) string {
	_, host, _ := strings.Cut(string(address), "@")
	return host
}

func (r *Replica) dialMember(address raft.ServerAddress, purpose string, index uint64) (net.Conn, error) {
	id, host, _ := strings.Cut(string(address), "@")
	conn, _, err := r.dial(r.ctx, host, func(g *greeting) { g.Purpose, g.To, g.Index = purpose, raft.ServerID(id), index })
	return conn, err
}
