package replica

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/hashicorp/raft"

	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Every connection between nodes opens with mutual TLS, and then a greeting each way.
type greeting struct {
	// The caller's.
	Purpose string        `json:"purpose,omitempty"`
	To      raft.ServerID `json:"to,omitempty"`     // the node that it means, if it knows one
	Target  string        `json:"target,omitempty"` // the address that an order is about
	Index   uint64        `json:"index,omitzero"`   // of the snapshot that a copy is for

	// Each side's.
	ID         raft.ServerID  `json:"id"`
	Address    string         `json:"address"`
	Format     int            `json:"format"`
	Domain     signing.Domain `json:"domain"`
	KeyID      string         `json:"key_id"`
	Cluster    string         `json:"cluster,omitempty"` // only a member has one
	Generation string         `json:"generation"`
	Peers      []string       `json:"peers"`
	HasData    bool           `json:"has_data,omitzero"`
	Leading    bool           `json:"leading,omitzero"`
	Applied    uint64         `json:"applied"`
	Problem    string         `json:"problem,omitempty"`
	Details

	Refusal *protocol.Error `json:"refusal,omitempty"`
}

// The purposes of a connection, beside the operator's orders.
const (
	forHello = "hello"
	forRaft  = "raft"
	forCopy  = "copy"
)

const (
	greetingTime = 2 * time.Second
	// mismatch is the code of a refusal that no retry will mend.
	mismatch = protocol.Forbidden
)

func (r *Replica) greeting() greeting {
	g := greeting{
		ID: r.id, Address: r.Address, Format: r.Format, Domain: r.Notary.Domain, KeyID: r.Notary.ServerKey().KeyID, Peers: r.Peers,
		Leading: r.Leader.Value().Self, Applied: r.Applied(), Problem: r.Problem(), Details: r.Details,
	}
	if r.raft.Load() != nil {
		g.Cluster, g.Generation = r.cluster, r.Notary.Generation()
	} else {
		g.HasData = r.hasData()
	}
	return g
}

func (r *Replica) hasData() bool {
	writes, err := store.Read(r.Store, func(view *store.View) (writes []store.Write, err error) {
		writes, _, err = view.Export(nil, 1)
		return writes, err
	})
	return err != nil || len(writes) > 0
}

// differs says why two nodes cannot be in one cluster, in words that are true on either.
func differs(a, b greeting) *protocol.Error {
	switch {
	case a.Format != b.Format:
		return mismatch.Errorf("one node has data format %d and the other %d; run the same version on both", a.Format, b.Format)
	case a.Domain != b.Domain:
		return mismatch.Errorf("one node has the domain %s and the other %s; give every node the same --domain, on an empty --data folder", a.Domain, b.Domain)
	case a.KeyID != b.KeyID:
		return mismatch.Errorf("the nodes have different secrets: one has the server key %s and the other %s", a.KeyID, b.KeyID)
	case a.Cluster != "" && b.Cluster != "" && a.Cluster != b.Cluster:
		return mismatch.Errorf("the nodes belong to two clusters; to move one, empty its --data folder")
	case a.HasData && b.Cluster != "" || b.HasData && a.Cluster != "":
		return mismatch.Errorf("one node is in a cluster, and the other has data of its own that joining would destroy; a new node needs an empty --data folder")
	}
	return nil
}

// dial opens a connection and exchanges greetings. A refusal comes with the other's greeting.
func (r *Replica) dial(ctx context.Context, address string, request func(*greeting)) (_ net.Conn, theirs greeting, err error) {
	if _, limited := ctx.Deadline(); !limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, greetingTime)
		defer cancel()
	}
	dialer := tls.Dialer{NetDialer: r.Dialer(), Config: r.tls}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, theirs, mismatch.Errorf("the nodes have different secrets, or a wrong clock; copy one --cluster-secrets folder to every node (%v)", bad.Err)
	}
	if err != nil {
		return nil, theirs, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	mine := r.greeting()
	request(&mine)
	if err = cmp.Or(sendJSON(conn, mine), receiveJSON(conn, &theirs)); theirs.Refusal != nil {
		err = theirs.Refusal
	}
	if err != nil {
		_ = conn.Close()
		return nil, theirs, cmp.Or(ctx.Err(), err)
	}
	return conn, theirs, nil
}

// Dialer connects from the address that the node listens on, so that a firewall knows each node by one address.
func (r *Replica) Dialer() *net.Dialer {
	return &net.Dialer{LocalAddr: &net.TCPAddr{IP: r.Listener.Addr().(*net.TCPAddr).IP}}
}

// ask greets a node for a purpose that its greeting answers.
func (r *Replica) ask(ctx context.Context, address, purpose, target string) (greeting, error) {
	conn, theirs, err := r.dial(ctx, address, func(g *greeting) { g.Purpose, g.Target = purpose, target })
	if err == nil {
		_ = conn.Close()
	}
	return theirs, err
}

// Meet returns the leader's details.
func (r *Replica) Meet(ctx context.Context, leader Leader) (Details, error) {
	theirs, err := r.ask(ctx, leader.Address(), forHello, "")
	return theirs.Details, err
}

func (r *Replica) accept() {
	for {
		conn, err := r.Listener.Accept()
		if err == nil {
			r.tasks.Go(func() { r.welcome(tls.Server(conn, r.tls)) })
		} else if !r.pause(retryAfter) {
			return
		}
	}
}

func (r *Replica) welcome(conn net.Conn) {
	keep := context.AfterFunc(r.ctx, func() { _ = conn.Close() })
	defer keep()
	var theirs greeting
	_ = conn.SetDeadline(time.Now().Add(greetingTime))
	if receiveJSON(conn, &theirs) != nil {
		_ = conn.Close()
		return
	}
	_ = conn.SetDeadline(time.Time{})
	refusal := r.judge(theirs)
	mine := r.greeting()
	mine.Refusal = refusal
	switch sent := sendJSON(conn, mine) == nil && refusal == nil; {
	case sent && theirs.Purpose == forRaft:
		r.link.arrive(conn)
		return
	case sent && theirs.Purpose == forCopy:
		r.receiveCopy(conn, theirs.Index)
	}
	_ = conn.Close()
}

// judge refuses a caller, or does what must come before the answer.
func (r *Replica) judge(theirs greeting) *protocol.Error {
	if refusal := differs(theirs, r.greeting()); refusal != nil {
		return refusal
	}
	switch theirs.Purpose {
	case forHello:
		return nil
	case forRaft, forCopy:
		if theirs.To != r.id {
			return protocol.Retry("another node has this address now")
		}
		if r.withdrawn.Load() {
			return protocol.Retry(r.Problem())
		}
		return refusalOf(r.join(theirs, nil))
	}
	return refusalOf(r.obey(theirs.Purpose, theirs.Target))
}

func refusalOf(err error) *protocol.Error {
	if refusal, ok := errors.AsType[*protocol.Error](err); ok || err == nil {
		return refusal
	}
	return protocol.Retry(err.Error())
}
