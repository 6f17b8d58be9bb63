// Package mcp tests `beacon mcp` with the MCP SDK's own client.
package mcp

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

func TestMain(m *testing.M) { node.Main(m) }

func swarm(t *testing.T, args ...string) (*node.Node, *wire.Client) {
	t.Parallel()
	n := node.Start(t, append([]string{"--profile", "swarm"}, args...)...)
	return n, wire.Connect(t, n.URL)
}

// agent is a host's session with the server.
type agent struct {
	*sdk.ClientSession
	t    *testing.T
	keys string
}

func start(t *testing.T, url, keys string, args ...string) *agent {
	t.Helper()
	var stderr bytes.Buffer
	command := node.Command(context.Background(), nil, append([]string{"mcp", "--url", url, "--keys", keys}, args...)...)
	command.Stderr = &stderr
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: command, TerminateDuration: node.Patience}, nil)
	if err != nil {
		t.Fatal(err)
	}
	a := &agent{session, t, keys}
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Errorf("the server ended with %v\n%s", err, &stderr)
		}
		a.showsNoKey(stderr.String())
	})
	return a
}

func (a *agent) showsNoKey(text string) {
	a.t.Helper()
	secrets := []string{"bk_", "PRIVATE KEY", "come-in"}
	files, _ := filepath.Glob(filepath.Join(a.keys, "*", "*.key"))
	for _, file := range files {
		pem, _ := os.ReadFile(file)
		secrets = append(secrets, strings.Split(string(pem), "\n")[1])
	}
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			a.t.Errorf("a secret shows in %s", text)
		}
	}
}

// result is a reply taken apart as its reader is told to.
type result struct {
	wire.Value // the server's own line
	text       string
	fence      string
	untrusted  []string
}

var layout = regexp.MustCompile(`^([^\n]+)(?:\n[^\n<]+\n<(untrusted-\w{16})>\n([^<]+)\n</(untrusted-\w{16})>)?$`)

// try also checks what every result promises.
func (a *agent) try(tool string, arguments object) (r result, failed bool) {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), node.Patience)
	defer cancel()
	reply, err := a.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: wire.Raw(wire.Canonical(arguments))})
	if err != nil {
		a.t.Fatal(err)
	}
	r.text = reply.Content[0].(*sdk.TextContent).Text
	a.showsNoKey(r.text)
	parts := layout.FindStringSubmatch(r.text)
	if parts == nil || parts[2] != parts[4] || len(r.text) > 64<<10 || len(reply.Content) != 1 || reply.StructuredContent != nil {
		a.t.Fatalf("%s gave %d bytes: %.2000s", tool, len(r.text), r.text)
	}
	if r.Value, r.fence = wire.Parse(a.t, parts[1]), parts[2]; r.fence != "" {
		r.untrusted = strings.Split(parts[3], "\n")
	}
	return r, reply.IsError
}

func (a *agent) call(tool string, arguments object) result {
	a.t.Helper()
	r, failed := a.try(tool, arguments)
	if failed {
		a.t.Fatalf("%s: %s", tool, r.text)
	}
	return r
}

func (a *agent) refused(tool string, arguments object, mention string) {
	a.t.Helper()
	r, failed := a.try(tool, arguments)
	if !failed || !strings.Contains(r.text, mention) {
		a.t.Errorf("%s should fail and mention %q: %s", tool, mention, r.text)
	}
}

func (a *agent) item(r result, i int) wire.Value {
	a.t.Helper()
	return wire.Parse(a.t, r.untrusted[i])
}

func scout(t *testing.T, n *node.Node) *agent {
	t.Helper()
	a := start(t, n.URL, t.TempDir(), "scout")
	a.call("acquire", nil).Want("created", true)
	return a
}

func toScout(payload any) object {
	return object{"to": "beacon:scout", "kind": "call", "payload": payload}
}
