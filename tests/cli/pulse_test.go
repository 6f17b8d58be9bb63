package cli

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestPulseSendsOneSignedPulse(t *testing.T) {
	_, c, u := swarm(t)
	u.run("acquire", "alice")
	bob := c.Acquire("bob", nil)
	const payload = `{"nanos": 1798884138123456789, "ratio": 1.50}`
	args := []string{"pulse", "alice", payload, "--to", bob.Handle, "--kind", "call", "--phase", "0", "--tag", "a", "--tag", "b", "--private", "--idempotency-key", "k"}
	said := u.run(args...)
	ack := wire.Parse(t, u.run(append(args, "--json")...)).Want("duplicate", true)
	mentions(t, said, ack.Str("pulse.id"))
	c.Attested(ack.Get("receipt"), "pulse-receipt").Want("payload_hash", wire.Hash(wire.Raw(payload)))
	wire.Equal(t, "bob's inbox", bob.Inbox(), []any{ack.Get("pulse").Want(
		"payload", wire.Raw(payload), "to", bob.To(), "kind", "call", "phase", 0, "tags", []string{"a", "b"}, "private", true, "sig_verified", true)})

	for _, payload := range []string{`null`, `""`, `0`, `[]`} {
		wire.Parse(t, u.run("pulse", "alice", "--kind", "empty", payload, "--json")).Want("pulse.payload", wire.Raw(payload))
	}
}

func TestPulseSaysWhyItSentNothing(t *testing.T) {
	_, c, u := swarm(t)
	u.run("acquire", "alice")
	failed(t, u.try("", "pulse", "alice", "--kind", "a", "not json"), "JSON")
	failed(t, u.try("", "pulse", "alice", "--kind", "a", "--to", "nobody"), "nobody")
	failed(t, u.try("", "pulse", "alice", "--kind", "a", "--private"), "private")
	failed(t, u.try("", "pulse", "alice", "{}"), "kind")
	failed(t, u.try("", "pulse", "carol", "--kind", "a"), "acquire carol")
	wire.Equal(t, "the exit code for a mistyped flag", u.try("", "pulse", "alice", "--kind", "a", "--privat").Code, 2)
	wire.Equal(t, "the firehose", c.Pulses("/v1/firehose"), []any{})
}

func TestPulseSendsEveryGoodLineAndNamesTheOthers(t *testing.T) {
	_, c, u := swarm(t, "--limit", "message_bytes=65536")
	u.run("acquire", "alice")
	input := strings.Join([]string{
		"\ufeff" + `{"payload":0}` + "\r",
		"\r",
		`{"payload":1,"kind":"own","to":"*"}`,
		`not json`,
		" \t",
		`{"payload":"typo","privat":true}`,
		`{"payload":"lost","to":"beacon:nobody"}`,
		`{"payload":"` + strings.Repeat("x", 50_000) + `"}`,
		`{"payload":"` + strings.Repeat("x", 100_000) + `"}`,
		`[2]`,
		`{"payload":2}`,
	}, "\n")
	result := u.try(input, "pulse", "alice", "--kind", "reading", "--to", "channel:lobby", "--json", "-")
	wire.Equal(t, "the exit code", result.Code, 1)
	var named []int
	for line := 1; line <= 11; line++ {
		if strings.Contains(result.Stderr, fmt.Sprintf("line %d:", line)) {
			named = append(named, line)
		}
	}
	wire.Equal(t, "the lines named", named, []int{4, 6, 7, 8, 9, 10})

	stored := c.Pulses("/v1/firehose")
	counted(t, stored, 3)
	wire.Equal(t, "the acknowledged pulses", wire.Pluck(jsonLines(t, result.Stdout), "pulse"), stored)
	wire.Equal(t, "kinds", wire.Pluck(stored, "kind"), []string{"reading", "own", "reading"})
	wire.Equal(t, "addresses", wire.Pluck(stored, "to"), []string{"channel:lobby", "*", "channel:lobby"})
	wire.Equal(t, "signatures", wire.Pluck(stored, "sig_verified"), []bool{true, true, true})
}

func feed(t *testing.T, input io.Writer, from, to int) {
	t.Helper()
	for i := from; i < to; i++ {
		_, err := fmt.Fprintf(input, `{"kind":"count","payload":%d}`+"\n", i)
		check(t, err)
	}
}

func TestLinesAreStoredOnceAndInOrderAcrossAKill(t *testing.T) {
	n, c, u := swarm(t)
	u.run("acquire", "alice")
	p := u.start("pulse", "alice", "-")
	feed(t, p.input, 0, 1)
	node.Eventually(t, "a line to go without waiting for more", func() bool { return len(c.Pulses("/v1/firehose")) == 1 })
	feed(t, p.input, 1, 500)
	n.Kill()
	feed(t, p.input, 500, 600)
	check(t, p.input.Close())
	n.Restart()
	mentions(t, p.succeed(), "600")
	c.HangUp()
	counted(t, c.Pulses("/v1/firehose"), 600)
}

func TestLinesWaitOutARateLimit(t *testing.T) {
	_, c, u := swarm(t, "--limit", "ws_messages_per_s=5")
	u.run("acquire", "alice")
	var input strings.Builder
	feed(t, &input, 0, 9)
	wire.Equal(t, "the exit code", u.try(input.String(), "pulse", "alice", "-").Code, 0)
	counted(t, c.Pulses("/v1/firehose"), 9)
}
