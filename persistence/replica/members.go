package replica

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"beacon/runtime/protocol"
)

// The operator's orders.
const (
	Add      = "add"
	Remove   = "remove"
	Transfer = "transfer"
)

const (
	orderTime = 4 * time.Second
	// away is how long a member may be silent before it counts as gone.
	away = 3 * heartbeat
)

func membersOf(node *raft.Raft) []raft.Server {
	if node == nil {
		return nil
	}
	return node.GetConfiguration().Configuration().Servers
}

// Status greets every member. It needs no leader.
func (r *Replica) Status(ctx context.Context) protocol.Cluster {
	members := membersOf(r.raft.Load())
	if len(members) == 0 {
		for _, address := range r.Peers {
			members = append(members, raft.Server{Suffrage: raft.Nonvoter, Address: serverAt("", address).Address})
		}
	}
	addresses := make([]string, len(members))
	for i, s := range members {
		addresses[i] = hostOf(s.Address)
	}
	status, furthest := protocol.Cluster{AuthorityExpires: protocol.At(r.Authority.Expires())}, uint64(0)
	for i, a := range r.greetAll(ctx, addresses) {
		m := protocol.Member{Address: a.address, ID: string(members[i].ID), Role: protocol.Unreachable, Voter: members[i].Suffrage == raft.Voter}
		switch {
		case a.err != nil:
			m.Problem = refusalOf(a.err).Message
		case m.ID != "" && a.ID != members[i].ID:
			m.Problem = "its data was wiped, and a new node is taking its place"
		case a.Leading:
			m.Role = protocol.Leader
		case m.Voter:
			m.Role = protocol.Follower
		default:
			m.Role = protocol.Joining
		}
		if m.Role != protocol.Unreachable {
			m.URL, m.Version, m.Applied, m.Problem, furthest = a.URL, a.Version, a.Applied, a.Problem, max(furthest, a.Applied)
		}
		status.Members = append(status.Members, m)
	}
	for i := range status.Members {
		if m := &status.Members[i]; m.Role != protocol.Unreachable {
			m.Lag = furthest - m.Applied
		}
	}
	slices.SortStableFunc(status.Members, func(a, b protocol.Member) int { return strings.Compare(a.Address, b.Address) })
	return status
}

// Order has the leader carry out one of the operator's orders. Each may be repeated, so it follows a change of leader.
func (r *Replica) Order(ctx context.Context, order, address string) error {
	ctx, cancel := context.WithTimeout(ctx, orderTime)
	defer cancel()
	for {
		var err error = protocol.Retry("the cluster has no leader")
		if leader := r.Leader.Value(); leader.Self {
			err = r.obey(order, address)
		} else if leader != (Leader{}) {
			_, err = r.ask(ctx, leader.Address(), order, address)
		}
		if err == nil {
			return nil
		}
		if refusal := refusalOf(err); refusal.Code != protocol.Unavailable || ctx.Err() != nil || !r.pause(retryAfter) {
			return refusal
		}
	}
}

func (r *Replica) obey(order, address string) error {
	node := r.raft.Load()
	if !r.leading() {
		return raft.ErrNotLeader
	}
	if order == Add {
		return r.add(node, address)
	}
	members := membersOf(node)
	i := slices.IndexFunc(members, func(s raft.Server) bool { return hostOf(s.Address) == address })
	switch {
	case order == Transfer && (address == "" || i >= 0):
		return r.transfer(node, address)
	case order == Remove && i >= 0:
		return r.remove(node, members, i)
	}
	return protocol.NotFound.Errorf("no member has the address %.100q; `beacon admin cluster status` lists them", address)
}

// add gives a node the log. tend gives it a vote when it has caught up, and retires any that had its address.
func (r *Replica) add(node *raft.Raft, address string) error {
	theirs, err := r.ask(r.ctx, address, forHello, "")
	if err != nil {
		return protocol.BadRequest.Errorf("cannot add %s, which must be running with the cluster's secrets: %s", address, refusalOf(err).Message)
	}
	if theirs.Address != address {
		return protocol.BadRequest.Errorf("that node calls itself %s; add it by that address", theirs.Address)
	}
	s := serverAt(theirs.ID, address)
	if slices.ContainsFunc(membersOf(node), func(m raft.Server) bool { return m.Address == s.Address }) {
		return nil
	}
	slog.Info("adding a node", "node", address, "id", s.ID)
	return node.AddNonvoter(s.ID, s.Address, 0, orderTime).Error()
}

func (r *Replica) remove(node *raft.Raft, members []raft.Server, i int) error {
	rest := slices.Concat(members[:i], members[i+1:])
	if voters := slices.DeleteFunc(slices.Clone(rest), func(s raft.Server) bool { return s.Suffrage != raft.Voter }); len(voters) < 2 {
		return protocol.BadRequest.Errorf("that would leave one node with a vote; add another first")
	}
	if !majority(rest, r.present) {
		return protocol.BadRequest.Errorf("too few of the other nodes answer, so the cluster would stop; remove those that are gone first")
	}
	if members[i].ID == r.id {
		_ = r.transfer(node, "")
		return raft.ErrNotLeader // the next leader will do it
	}
	slog.Info("removing a node", "node", hostOf(members[i].Address), "id", members[i].ID)
	return node.RemoveServer(members[i].ID, 0, orderTime).Error()
}

// present reports whether a member has lately answered this node as its leader.
func (r *Replica) present(s raft.Server) bool {
	t := r.term.Load()
	if t == nil || s.ID == r.id {
		return s.ID == r.id
	}
	heard, _ := t.progress(s)
	return time.Since(heard) < away
}

// transfer hands the leadership to the member at an address, or with "" to the one that is furthest ahead.
func (r *Replica) transfer(node *raft.Raft, address string) error {
	t := r.term.Load()
	if address == r.Address {
		return nil
	} else if t == nil {
		return raft.ErrNotLeader
	}
	_, _ = t.Index()
	var heir raft.Server
	var furthest uint64
	for _, s := range membersOf(node) {
		if _, reached := t.progress(s); s.Suffrage == raft.Voter && r.present(s) && reached > furthest && (address == "" || hostOf(s.Address) == address) {
			heir, furthest = s, reached
		}
	}
	if heir.ID == "" {
		return protocol.BadRequest.Errorf("only a node that has a vote and answers can lead")
	}
	if err := node.LeadershipTransferToServer(heir.ID, heir.Address).Error(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.ctx, away)
	defer cancel()
	if _, led := r.Leader.Await(ctx.Done(), func(l Leader) bool { return l.server == heir.Address }); !led {
		return protocol.Retry("the node did not take over")
	}
	slog.Info("handed the leadership over", "to", hostOf(heir.Address))
	return nil
}

// tend withdraws a node whose disk is full, and has a leader look after the members.
func (r *Replica) tend(node *raft.Raft) {
	r.tasks.Go(func() {
		for r.pause(2 * retryAfter) {
			if t := r.term.Load(); t != nil && t.current() {
				r.review(t)
			}
		}
	})
	for r.pause(retryAfter) {
		full := r.full()
		if full && r.leading() {
			_ = r.transfer(node, "") // else it loses the leadership by withdrawing
		}
		if r.withdrawn.Swap(full) != full && full {
			slog.Warn("this node is out of the cluster", "why", r.Problem())
		}
	}
}

// review takes one step towards every member being a voter that answers.
func (r *Replica) review(t *Term) {
	committed := t.node.CommitIndex()
	t.Announce()
	r.pause(retryAfter / 2)
	members := membersOf(t.node)
	for _, s := range members {
		host := hostOf(s.Address)
		_, reached := t.progress(s)
		switch before := slices.IndexFunc(members, func(m raft.Server) bool { return m.ID != s.ID && hostOf(m.Address) == host }); {
		case !slices.ContainsFunc(members, func(m raft.Server) bool { return hostOf(m.Address) == host && r.present(m) }):
			_ = r.add(t.node, host) // if a wiped node answers there
		case !r.present(s) || s.Suffrage == raft.Voter || reached < committed:
		case before >= 0:
			_ = t.node.RemoveServer(members[before].ID, 0, orderTime).Error()
		default:
			slog.Info("a node has caught up, and gets a vote", "node", host)
			_ = t.node.AddVoter(s.ID, s.Address, 0, orderTime).Error()
		}
	}
}
