//go:build unix

package cli

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"beacon/tests/wire"
)

func TestTailPrintsEachTopic(t *testing.T) {
	_, c, u := swarm(t)
	u.run("acquire", "bob", "--channel", "lobby")
	alice := c.Acquire("alice", nil)
	var sent []wire.Value
	for i := range 3 {
		sent = append(sent, alice.Pulse(object{"to": "channel:lobby", "kind": "count", "payload": i}).OK().Get("pulse"))
	}
	for _, topic := range []string{"bob", "inbox:bob", "emissions:" + alice.Handle, "channel:lobby", "firehose"} {
		wire.Equal(t, topic, jsonLines(t, u.run("tail", topic, "--json", "--since", fmt.Sprint(sent[0].Int("seq")), "-n", "1")), sent[1:2])
	}
	failed(t, u.try("", "tail", "emissions:nobody"), "nobody")
}

func TestTailResumesAcrossRestartsAndStopsOnAnInterrupt(t *testing.T) {
	n, c, u := swarm(t)
	u.run("acquire", "bob")
	alice := c.Acquire("alice", nil)
	alice.Pulse(object{"to": "beacon:bob", "kind": "earlier", "payload": -1}).OK()
	p := u.start("tail", "bob", "--json")
	p.await("Listening")

	// The first restart comes before any pulse. The command is held still until it has missed one.
	for i, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL} {
		check(t, p.Process.Signal(syscall.SIGSTOP))
		n.Signal(signal)
		n.Restart()
		c.HangUp()
		id := alice.Pulse(object{"to": "beacon:bob", "kind": "count", "payload": i}).OK().Str("pulse.id")
		check(t, p.Process.Signal(syscall.SIGCONT))
		p.await(id)
	}
	check(t, p.Process.Signal(os.Interrupt))
	counted(t, jsonLines(t, p.succeed()), 3)
}

func TestTailKeepsControlCharactersInert(t *testing.T) {
	_, c, u := swarm(t)
	const active = "\x1b\a\r\b\x7f\u009b\u0085\u202e\u2066\u2028"
	hostile := "é😀" + active + "[2J\nforged line"
	pulse := c.Acquire("mallory", nil).Pulse(object{"kind": hostile, "tags": []string{hostile}, "payload": object{hostile: hostile}}).OK().Get("pulse")
	plain, asJSON := u.run("tail", "firehose", "--since", "0", "-n", "1"), u.run("tail", "firehose", "--since", "0", "-n", "1", "--json")
	for _, printed := range []string{plain, asJSON} {
		if strings.ContainsAny(printed, active) || strings.Count(printed, "\n") != 1 {
			t.Errorf("printed %q", printed)
		}
		mentions(t, printed, "é😀", `\u001b`)
	}
	wire.Parse(t, asJSON).Want("", pulse)
}
