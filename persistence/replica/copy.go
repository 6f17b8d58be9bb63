package replica

import (
	"cmp"
	"context"
	"encoding/binary"
	"log/slog"
	"net"
	"time"

	"github.com/hashicorp/raft"

	"beacon/persistence/journal"
	"beacon/persistence/store"
)

// A copy brings a node whose entries are gone from the log up to a snapshot. It is a view of the leader's store, in
// the order of its keys, and is merged into the follower's. One that is cut short does no harm, for the reason that
// applying the log again does none.

const (
	copyBytes = 1 << 20 // in one frame
	copyTime  = 30 * time.Second
	// pinAfter is how long the log is kept after a copy, for the node to take what was written meanwhile.
	pinAfter = 30 * time.Second
)

// The follower's word, before a copy and after it.
const (
	wanted byte = iota
	had
)

func (r *Replica) sendCopy(to raft.ServerAddress, index uint64) error {
	conn, err := r.dialMember(to, forCopy, index)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(r.ctx, func() { _ = conn.Close() })()
	r.pinned.Add(1)
	defer time.AfterFunc(pinAfter, func() { r.pinned.Add(-1) })
	if word, err := hear(conn); err != nil || word == had {
		return err
	}
	view, err := r.Store.LongView()
	if err != nil {
		return err
	}
	defer view.Close()
	slog.Info("copying the data to a node", "node", hostOf(to))
	if err := stream(conn, view, copyBytes); err != nil {
		return err
	}
	_, err = hear(conn)
	return err
}

// stream sends frames, each with the view's seq, the key that the next begins at, and the writes up to there.
func stream(conn net.Conn, view *store.View, frameBytes int) (err error) {
	for from, more := store.Key(nil), true; more && err == nil; more = from != nil {
		var writes []store.Write
		if writes, from, err = view.Export(from, frameBytes); err == nil {
			_ = conn.SetDeadline(time.Now().Add(copyTime))
			err = send(conn, store.AppendWrites(store.AppendField(binary.AppendUvarint(nil, view.Seq), []byte(from)), writes))
		}
	}
	return err
}

func hear(conn net.Conn) (word byte, err error) {
	_ = conn.SetDeadline(time.Now().Add(10 * copyTime)) // for a sync of the whole copy
	err = binary.Read(conn, binary.BigEndian, &word)
	return word, err
}

func (r *Replica) receiveCopy(conn net.Conn, index uint64) {
	m := r.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.applied.Value() < index {
		_, _ = conn.Write([]byte{wanted})
		m.spread(&journal.Batch{Head: r.Store.Head(), Jump: true})
		if err := r.merge(conn); err != nil {
			slog.Warn("a copy of the leader's data was cut short, and will be sent again", "cause", err)
			return
		}
		m.spread(&journal.Batch{Head: r.Store.Head(), Jump: true})
		m.partial, m.parts = nil, 0
		m.applied.Set(index)
	}
	_, _ = conn.Write([]byte{had})
}

func (r *Replica) merge(conn net.Conn) error {
	old, err := r.Store.LongView()
	if err != nil {
		return err
	}
	defer old.Close()
	for from, more := store.Key(nil), true; more; more = from != nil {
		_ = conn.SetDeadline(time.Now().Add(copyTime))
		frame, err := receive(conn)
		f := store.Fields{Rest: frame}
		seq, until, writes := f.Number(), store.Key(f.Bytes()), f.Writes()
		if err = cmp.Or(err, f.Err); err != nil {
			return err
		}
		if r.withdrawn.Load() {
			return errWithdrawn
		}
		if len(until) == 0 {
			until = nil
		}
		if err := r.Store.Commit(store.Head{Version: r.Store.Head().Version + 1, Seq: seq}, old.Differences(from, until, writes)); err != nil {
			r.stop(err)
			return err
		}
		from = until
	}
	return r.Store.Sync() // here, since raft would give up waiting for it
}
