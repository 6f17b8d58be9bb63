package data

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func (s server) awaitReadiness(status int) {
	s.t.Helper()
	node.Eventually(s.t, "a change in /readyz", func() bool { return s.Get("/readyz").Status == status })
}

// fill sends from four connections until each is told that the disk is full, and returns how many pulses were taken.
func fill(b *wire.Beacon, batch []object) int {
	var taken atomic.Int64
	var senders sync.WaitGroup
	for range 4 {
		senders.Go(func() {
			for range 2000 {
				reply := b.Batch(batch...)
				if reply.Status != http.StatusOK {
					reply.Refused(http.StatusInsufficientStorage, "storage_full")
					return
				}
				taken.Add(int64(len(batch)))
			}
			b.T.Error("the disk never filled")
		})
	}
	senders.Wait()
	return int(taken.Load())
}

func TestRetentionFreesADiskThatPulsesFilled(t *testing.T) {
	t.Parallel()
	for name, batch := range map[string][]object{"value log": bulk("*"), "tables": bulk("*")[:1]} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startIn(t, filepath.Join(node.SmallDisk(t), "data"), "--min-free", "24MB")
			alice := s.Acquire("alice", nil)
			taken := fill(alice, batch)
			alice = alice.Login()
			s.node.Kill()
			wire.Parse(t, succeeds(t, "check", "--json", "--data", s.node.Data)).Want("pulses", taken)

			s = startIn(t, s.node.Data, "--min-free", "40MB", "--retain-bytes", "1MB")
			s.awaitReadiness(http.StatusOK)
			s.moved(alice).Pulse(call("*")).OK()
		})
	}
}

func TestANodeOutlivesAnotherFileThatTakesTheLastByte(t *testing.T) {
	t.Parallel()
	disk := node.SmallDisk(t)
	s := startIn(t, filepath.Join(disk, "data"), "--min-free", "8MB")
	alice, hog := s.Acquire("alice", nil), filepath.Join(disk, "hog")
	takeAll := func() {
		if err := os.WriteFile(hog, make([]byte, 48<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("the disk did not fill: %v", err)
		}
	}
	takeAll()
	// The node may not have noticed yet, and then it is the commit that refuses.
	if reply := alice.Batch(bulk("*")...); reply.Status != http.StatusServiceUnavailable {
		reply.Refused(http.StatusInsufficientStorage, "storage_full")
	}
	node.Eventually(t, "the node to notice", func() bool { return s.admin().Get("/admin/status").OK().Is("storage_full", true) })
	alice.Pulse(call("*")).Refused(http.StatusInsufficientStorage, "storage_full")
	s.Get("/v1/firehose").OK().Want("pulses", []any{})
	must(t, os.Remove(hog))
	s.awaitReadiness(http.StatusOK)
	sent := alice.Pulse(call("*")).OK().Get("pulse")

	takeAll()
	s.stop()
	wantDamage(t, s.node.Data, "free")
	must(t, os.Remove(hog))
	startIn(t, s.node.Data).Get("/v1/firehose").OK().Want("pulses", []any{sent})
}
