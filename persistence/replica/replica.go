// Package replica owns a cluster's one journal: hashicorp/raft in front of each node's store.
//
// A commit returns once it is synced to the log of a majority, and shows in this node's store. The store itself is
// synced only before the log is cut, and everything after that cut is committed to it again at a start. That is safe
// because an entry is blind writes: each key always holds a value that it had at some entry from the last snapshot on,
// so applying the log from there ends in the right state whatever the store held. Nobody reads before that has ended.
package replica

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"beacon/persistence/folder"
	"beacon/persistence/journal"
	"beacon/persistence/store"
	"beacon/runtime/signing"
	"beacon/runtime/system"
)

// Config is what a replica is made from.
type Config struct {
	Data      *folder.Folder
	Store     *store.Store // from store.OpenReplica
	Notary    *signing.Notary
	Authority *signing.Authority
	Listener  net.Listener
	Address   string   // where the others reach Listener
	Peers     []string // the addresses of the nodes that found the cluster together
	LogBytes  int64    // how much of the log to keep for a node that has been away
	Format    int
	Details   Details
}

// Details are what a node tells the others of itself.
type Details struct {
	Remoting string `json:"remoting"` // the address of its actors
	URL      string `json:"url"`
	Version  string `json:"version"`
}

// Leader says who leads. Its zero value is nobody.
type Leader struct {
	Term   uint64
	Self   bool
	server raft.ServerAddress
}

// Replica is one node's part of a cluster.
type Replica struct {
	Config
	// Leader is who this node believes that is.
	Leader system.Watched[Leader]

	id      raft.ServerID
	tls     *tls.Config
	log     *logStore
	machine *machine
	link    *transport
	full    func() bool

	joining sync.Mutex
	cluster string                    // its id, new with each founding; set before raft
	raft    atomic.Pointer[raft.Raft] // nil until the node founds a cluster, or one calls it
	term    atomic.Pointer[Term]      // the last that it led

	waiting   atomic.Pointer[string] // why it is in no cluster yet
	withdrawn atomic.Bool            // it takes no log, for want of space
	leaving   atomic.Bool            // it seeks no votes
	pinned    atomic.Int64           // copies that need the log kept

	ctx   context.Context // its cause is why the replica stopped
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup
}

// heartbeat is how long a follower waits for its leader. An election then takes up to three times as long.
const heartbeat = 400 * time.Millisecond

// Open reads a node's part of the log. Nothing is applied or sent until Start.
func Open(config Config) (_ *Replica, err error) {
	r := &Replica{Config: config, tls: config.Authority.TLS(time.Now)}
	r.ctx, r.stop = context.WithCancelCause(context.Background())
	dir := filepath.Join(config.Data.Path, folder.RaftDir)
	if r.id, err = identity(dir); err != nil {
		return nil, err
	}
	r.machine = &machine{store: config.Store, failed: r.stop}
	if r.log, err = openLog(dir, r.machine, r.leading); err != nil {
		return nil, fmt.Errorf("cannot open the cluster's log in %s: %w", dir, err)
	}
	r.link = newTransport(r)
	return r, nil
}

// identity returns the node's name in the cluster. It is kept beside the log, so a node that has lost its log is
// another node, and has no vote until it is given one.
func identity(dir string) (raft.ServerID, error) {
	file := filepath.Join(dir, "id")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(dir, string(clusterKey))); errors.Is(err, fs.ErrNotExist) {
		if err := folder.Replace(file, []byte(strings.ToLower(rand.Text()[:12])+"\n")); err != nil {
			return "", err
		}
	}
	id, err := folder.ReadToken(file)
	return raft.ServerID(id), err
}

// Start takes up the node's place. It calls applied with each batch once the store shows it, on every node and in
// order, and withdraws while full says so.
func (r *Replica) Start(applied func(*journal.Batch), full func() bool) error {
	r.machine.spread, r.full = applied, full
	r.withdrawn.Store(full())
	member, err := raft.HasExistingState(r.log, r.log, r.log)
	if member {
		err = r.join(greeting{}, nil)
	} else {
		r.tasks.Go(r.gather)
	}
	r.tasks.Go(r.accept)
	return err
}

// join starts raft, unless it runs. A node that is new takes on the cluster and the generation in a greeting, and a
// founder gives the first members.
func (r *Replica) join(of greeting, founders []raft.Server) error {
	r.joining.Lock()
	defer r.joining.Unlock()
	if r.raft.Load() != nil || r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if of.Cluster != "" {
		if err := errors.Join(r.Data.SetGeneration(of.Generation), r.log.Set(clusterKey, []byte(of.Cluster))); err != nil {
			return err
		}
		r.Notary.SetGeneration(of.Generation)
	}
	cluster, err := r.log.Get(clusterKey)
	if r.cluster = string(cluster); err != nil {
		return err
	}
	if founders != nil {
		if err := r.log.found(founders, r.link); err != nil {
			return err
		}
	}
	config := raft.DefaultConfig()
	config.LocalID, config.Logger = r.id, hclog.NewNullLogger()
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = heartbeat, heartbeat, heartbeat
	config.BatchApplyCh, config.ShutdownOnRemove, config.NoSnapshotRestoreOnStart = true, false, true
	config.SnapshotThreshold, config.TrailingLogs = 1<<62, 1<<62 // compact goes by bytes
	start := mark{r.Applied(), 0, time.Now()}
	node, err := raft.NewRaft(config, r.machine, r.log, r.log, r.log, r.link)
	if err != nil {
		return err
	}
	r.raft.Store(node)
	r.tasks.Go(func() { r.observe(node) })
	r.tasks.Go(func() { r.tend(node) })
	r.tasks.Go(func() { r.compact(node, start) })
	return nil
}

func (r *Replica) leading() bool {
	node := r.raft.Load()
	return node != nil && node.State() == raft.Leader
}

// observe keeps Leader true.
func (r *Replica) observe(node *raft.Raft) {
	news := make(chan raft.Observation, 1)
	node.RegisterObserver(raft.NewObserver(news, false, nil))
	for {
		leader := Leader{}
		if address, id := node.LeaderWithID(); id != "" {
			leader = Leader{Term: node.CurrentTerm(), Self: id == r.id, server: address}
		}
		r.Leader.Set(leader)
		select {
		case <-news:
		case <-time.After(heartbeat): // a new term with the same leader is no news to raft
		case <-r.ctx.Done():
			return
		}
	}
}

// Address is where the leader is.
func (l Leader) Address() string { return hostOf(l.server) }

// Applied is the index of the last entry that the store shows.
func (r *Replica) Applied() uint64 { return r.machine.applied.Value() }

// Await reports whether the store came to show an entry before stop was closed.
func (r *Replica) Await(stop <-chan struct{}, index uint64) bool {
	_, ok := r.machine.applied.Await(stop, func(applied uint64) bool { return applied >= index })
	return ok
}

// Problem says why the node can take no part in the cluster, if it knows.
func (r *Replica) Problem() string {
	switch waiting := r.waiting.Load(); {
	case r.withdrawn.Load():
		return "its disk has less free space than --min-free, so it has stopped taking the cluster's log"
	case r.raft.Load() == nil && waiting != nil:
		return *waiting
	}
	return ""
}

// Stopped is closed when the replica cannot go on. Close says why.
func (r *Replica) Stopped() <-chan struct{} { return r.ctx.Done() }

// Leave hands over the leadership, if the node has it, and seeks it no more.
func (r *Replica) Leave() {
	r.leaving.Store(true)
	if r.leading() {
		_ = r.transfer(r.raft.Load(), "") // else there will be an election
	}
}

// Close stops the replica, with its store synced so that the next start has nothing to apply again.
func (r *Replica) Close() error {
	failure := context.Cause(r.ctx)
	r.joining.Lock()
	r.stop(net.ErrClosed)
	r.joining.Unlock()
	_ = r.Listener.Close()
	if node := r.raft.Load(); node != nil {
		if failure == nil {
			_ = node.Snapshot().Error() // there may be nothing new
		}
		_ = node.Shutdown().Error()
	}
	_ = r.link.Close()
	r.tasks.Wait()
	return errors.Join(failure, r.log.Close())
}

// pause reports whether a time passed before the replica stopped.
func (r *Replica) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-r.ctx.Done():
		return false
	}
}
