package data

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"beacon/gateway/client"
	"beacon/persistence/backup"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestABackupUnderLoadIsOneMoment(t *testing.T) {
	t.Parallel()
	s := start(t)
	alice, bob := s.Acquire("alice", nil), s.Acquire("bob", nil)
	before := flood(alice, "*", 5) // more than one part of the file
	var done atomic.Bool
	var load sync.WaitGroup
	load.Go(func() {
		for turn := 0; turn < 5000 && !done.Load(); turn++ {
			bob.Reshape(object{"channels": [][]string{{"east"}, {"west"}}[turn%2]}).OK()
			alice.Pulse(call("channel:east")).OK()
		}
	})
	file := filepath.Join(t.TempDir(), "node.backup")
	result := node.Run(t, nil, "", "admin", "--data", s.node.Data, "--json", "backup", file)
	done.Store(true)
	load.Wait()
	seq := wire.Parse(t, result.Stdout).Int("seq")
	if info, err := os.Stat(file); err != nil || seq < before || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Fatalf("a backup up to %d, after %d: %v, %v", seq, before, info, err)
	}

	data := restore(t, file)
	succeeds(t, "check", "--data", data)
	want := slices.DeleteFunc(s.Pulses("/v1/firehose"), func(p wire.Value) bool { return p.Int("seq") > seq })
	wire.Equal(t, "the restored pulses", wire.Pluck(startIn(t, data).Pulses("/v1/firehose"), "id"), wire.Pluck(want, "id"))
}

func TestBackupAndRestoreOverwriteNothing(t *testing.T) {
	t.Parallel()
	s, dir := start(t), t.TempDir()
	precious := filepath.Join(dir, "precious")
	must(t, os.WriteFile(precious, []byte("mine"), 0o600))
	for text, args := range map[string][]string{
		"there already": {"admin", "--data", s.node.Data, "backup", precious}, "not empty": {"restore", s.backUp(), "--data", dir},
	} {
		result := node.Run(t, nil, "", args...)
		content, _ := os.ReadFile(precious)
		if entries, _ := os.ReadDir(dir); result.Code != 1 || !strings.Contains(result.Stderr, text) || string(content) != "mine" || len(entries) != 1 {
			t.Errorf("%q gave %+v, and left %v with %q", args, result, entries, content)
		}
	}
}

func TestADamagedBackupLeavesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.Acquire("alice", nil).Pulse(call("*")).OK()
	file := s.backUp()
	whole, err := os.ReadFile(file)
	must(t, err)
	wantRefused(t, file, append(slices.Clone(whole), 0))
	// Every place is tried on the reader, and a few through the command.
	for at := range whole {
		altered := slices.Clone(whole)
		altered[at] ^= 1
		for _, damaged := range [][]byte{whole[:at], altered} {
			if _, err := backup.Read(bytes.NewReader(damaged), func([]store.Write) error { return nil }); err == nil {
				t.Fatalf("damage at %d of %d went unseen", at, len(whole))
			}
			if at%(len(whole)/3) == 0 || at == len(whole)-1 {
				wantRefused(t, file, damaged)
			}
		}
	}
}

func wantRefused(t *testing.T, file string, content []byte) {
	t.Helper()
	must(t, os.WriteFile(file, content, 0o600))
	parent := t.TempDir()
	if result := node.Run(t, nil, "", "restore", file, "--data", filepath.Join(parent, "data")); result.Code != 1 {
		t.Errorf("a damaged backup gave %+v", result)
	}
	wantEmpty(t, parent)
}

// replace ends the node, and starts one from a backup at the same address.
func (s server) replace(file string) (lost wire.Value) {
	s.t.Helper()
	s.stop()
	must(s.t, os.RemoveAll(s.node.Data))
	lost = wire.Parse(s.t, succeeds(s.t, "restore", file, "--json", "--data", s.node.Data)).Get("gap")
	s.node.Restart()
	return lost
}

func TestARestoreIsNotSilent(t *testing.T) {
	t.Parallel()
	s := start(t)
	alice := s.Acquire("alice", nil)
	kept := alice.Pulse(call(alice.To())).OK().Get("pulse")
	token := alice.Post("/v1/stream-token", object{"beacon": alice.Handle}).OK().Str("token")
	s.Get(alice.Path("/inbox?token=" + token)).OK()
	challenge := s.AuthBody(alice.Key)
	file := s.backUp()
	cursor := alice.Pulse(call(alice.To())).OK().Int("pulse.seq")
	newest := alice.Pulse(call(alice.To())).OK().Int("pulse.seq")

	lost := s.replace(file)
	alice.Get("/v1/me").Refused(http.StatusUnauthorized, "unauthorized")
	s.Get(alice.Path("/inbox?token="+token)).Refused(http.StatusUnauthorized, "unauthorized")
	s.Post("/v1/auth", challenge).Refused(http.StatusBadRequest, "bad_challenge")
	alice = alice.Login()
	ack := alice.Pulse(call(alice.To())).OK()
	s.Attested(ack.Get("receipt"), "pulse-receipt") // by the key from before
	fresh := ack.Get("pulse")
	if lost.Int("from") > cursor || lost.Int("to") < newest || fresh.Int("seq") <= lost.Int("to") {
		t.Errorf("%d to %d were lost, the gap is %s, and then came %s", cursor, newest, lost, fresh)
	}
	wantFirst(t, alice, alice.Path("/inbox"), object{"beacon": alice.Handle, "inbox": true}, cursor, object{"from": cursor + 1, "to": lost.Int("to")}, fresh.Str("id"))
	wire.Equal(t, "the inbox", alice.Inbox(), []any{kept, fresh})
}

func TestPagesTellOfEveryGap(t *testing.T) {
	t.Parallel()
	s := start(t)
	alice := s.Acquire("alice", nil)
	var want, got []any
	for range 2 {
		before := alice.Pulse(call("*")).OK().Get("pulse")
		want = append(want, s.replace(s.backUp()), before)
		alice = alice.Login()
	}
	after := alice.Pulse(call("*")).OK().Get("pulse")
	for since, more := int64(0), true; more; {
		page := s.Get(fmt.Sprint("/v1/firehose?since=", since)).OK()
		got = append(got, page.Get("gap"))
		for _, pulse := range page.List("pulses") {
			got = append(got, pulse)
		}
		since, more = page.Int("next_since"), page.Is("has_more", true)
	}
	// The first page goes on through its gap, and ends before the second.
	wire.Equal(t, "what the pages held", got, []any{want[0], want[1], want[3], want[2], after})
}

func TestClientsLogInAgainAfterARestore(t *testing.T) {
	t.Parallel()
	s, keys := start(t), []string{"BEACON_KEYS=" + filepath.Join(t.TempDir(), "keys")}
	cli := func(args ...string) {
		if result := node.Run(t, keys, "", append(args, "--url", s.URL)...); result.Code != 0 {
			t.Fatalf("beacon %q: %+v", args, result)
		}
	}
	cli("acquire", "alice")
	bob, err := client.New(s.URL)
	must(t, err)
	bob.Key = signing.NewKey()
	bob.Renew = func(ctx context.Context, _ string) (string, error) {
		_, err := bob.Login(ctx)
		return bob.APIKey(), err
	}
	_, err = bob.Acquire(t.Context(), protocol.EntityDeclaration{Handle: "bob"}, client.Declaration{})
	must(t, err)

	s.replace(s.backUp())
	cli("pulse", "alice", "--kind", "hello")
	_, err = bob.Send(t.Context(), "bob", call("*"))
	must(t, err)
	wire.Equal(t, "the senders", wire.Pluck(s.Pulses("/v1/firehose"), "from_handle"), []string{"alice", "bob"})
}
