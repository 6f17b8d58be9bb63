// Package presets_test checks trace, discovery, harmonics, the channel list and proposals on a running node.
package presets_test

import (
	"net/url"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

func TestMain(m *testing.M) { node.Main(m) }

func start(t *testing.T, flags ...string) (*node.Node, *wire.Client) {
	t.Parallel()
	n := node.Start(t, append([]string{"--profile", "swarm"}, flags...)...)
	return n, wire.Connect(t, n.URL)
}

// crash kills a node and starts it again.
func crash(n *node.Node, c *wire.Client) {
	n.Kill()
	n.Restart()
	c.HangUp()
}

func admin(t *testing.T, n *node.Node, args ...string) node.Result {
	t.Helper()
	return node.Run(t, nil, "", append([]string{"admin", "--data", n.Data}, args...)...)
}

func succeed(t *testing.T, result node.Result) string {
	t.Helper()
	if result.Code != 0 {
		t.Fatalf("exit code %d: %s", result.Code, result.Stderr)
	}
	return result.Stdout
}

// all follows a list's cursors, one item at a time.
func all(c *wire.Client, path, list string) []wire.Value {
	c.T.Helper()
	if !strings.Contains(path, "?") {
		path += "?"
	}
	items := []wire.Value{}
	for cursor := ""; ; {
		page := c.Get(path + "&limit=1&cursor=" + url.QueryEscape(cursor)).OK()
		if items = append(items, page.List(list)...); page.Is("has_more", false) {
			page.Want("next_cursor", nil)
			wire.Equal(c.T, path+" in pages", items, c.Get(path).OK().Get(list))
			return items
		}
		cursor = page.Str("next_cursor")
	}
}

func wantHandles(t *testing.T, what string, got []wire.Value, want ...*wire.Beacon) {
	t.Helper()
	handles := []string{}
	for _, b := range want {
		handles = append(handles, b.Handle)
	}
	wire.Equal(t, what, wire.Pluck(got, "handle"), handles)
}

func inbound(steps ...object) object { return object{"inbound": steps} }

func TestClientsAreServedEvenWithoutTheInvite(t *testing.T) {
	n, c := start(t, "--invite", "a-long-enough-invite")
	for _, name := range []string{"beacon.mjs", "beacon.py"} {
		if reply := c.Get("/client/" + name); reply.Status != 200 || !strings.Contains(reply.Body, n.URL) {
			t.Errorf("%s: status %d, or no %s in it", name, reply.Status, n.URL)
		}
	}
	c.Get("/client/beacon.rb").Refused(404, "not_found")
	for _, path := range []string{"discover", "harmonics", "channels", "proposals", "pulses/pls_0/trace"} {
		c.Get("/v1/"+path).Refused(401, "unauthorized")
	}
	succeed(t, admin(t, n, "proposal"))
}
