package presets_test

import (
	"strings"
	"testing"
	"time"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestCommandsKeepTextInert(t *testing.T) {
	n, c := start(t)
	const escape = "\x1b[2J\t\u202e"
	target := c.Acquire("target", object{"processors": inbound(object{"op": "echo"})})
	b := c.Acquire("loud", object{"identity": escape, "purpose": "noise" + escape})
	pulse := b.Pulse(object{"to": target.To(), "kind": escape, "payload": escape}).OK().Str("pulse.id")
	proposal, path := proposed(b, object{"title": escape, "body": escape, "spec": escape})
	b.Post(path+"/comment", object{"body": escape}).Expect(201)
	env := []string{"BEACON_URL=" + n.URL, "BEACON_DATA=" + n.Data, "BEACON_KEYS=" + t.TempDir()}
	for _, args := range [][]string{{"discover", "NOISE"}, {"trace", pulse}, {"admin", "proposal", "list"}, {"admin", "proposal", "show", proposal}} {
		table, encoded := succeed(t, node.Run(t, env, "", args...)), succeed(t, node.Run(t, env, "", append(args, "--json")...))
		wire.Parse(t, encoded)
		if !strings.Contains(table, b.Handle) || !strings.Contains(encoded, b.Handle) || strings.ContainsAny(table+encoded, "\x1b\t\u202e") {
			t.Errorf("%v printed %q and %q", args, table, encoded)
		}
		t.Log("\n" + table)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheGoClient(t *testing.T) {
	n, c := start(t)
	ctx, all := t.Context(), client.Page{}
	b := c.Acquire("author", object{"channels": []string{"alpha", "beta"}})
	b.Pulse(object{"kind": "a"}).OK()
	author, friend := must(client.New(n.URL)), must(client.New(n.URL))
	author.SetAPIKey(b.APIKey)
	friend.SetAPIKey(c.Acquire("friend", nil).APIKey)

	cursor := *must(friend.Channels(ctx, client.Page{Limit: 1})).NextCursor
	wire.Equal(t, "the second channel", must(friend.Channels(ctx, client.Page{Cursor: cursor})).Channels[0].Name, "beta")
	wire.Equal(t, "the rhythm", must(friend.Harmonics(ctx, "alpha", time.Hour, all)).Beacons[0].Handle, b.Handle)
	if clock, _, err := friend.Time(ctx); err != nil || clock.T0 == nil {
		t.Errorf("the clock is %+v, %v", clock, err)
	}

	id := must(author.Propose(ctx, protocol.ProposalRequest{Category: "bug", Title: "A title", Body: "A body"})).ID
	wire.Equal(t, "endorsements", must(friend.Endorse(ctx, id, "")).Endorsements, 1)
	wire.Equal(t, "comments", must(friend.Comment(ctx, id, "hello")).Comments, 1)
	wire.Equal(t, "status", must(author.Withdraw(ctx, id, "")).Status, "withdrawn")
	wire.Equal(t, "posts", len(must(friend.Thread(ctx, id, all)).Posts), 3)
	wire.Equal(t, "the list", must(friend.Proposals(ctx, "withdrawn", "bug", all)).Proposals[0].ID, id)
}
