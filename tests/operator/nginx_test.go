package operator

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// documented returns the nginx block of the operator's page, with pairs of texts replaced.
func documented(t *testing.T, replacements ...string) string {
	_, block, _ := strings.Cut(read(t, "../../docs/operations.md"), "```nginx\n")
	block, _, _ = strings.Cut(block, "```")
	for i := 0; i < len(replacements); i += 2 {
		has(t, block, replacements[i])
	}
	return strings.NewReplacer(replacements...).Replace(block)
}

// startNginx runs one in front of three nodes, and returns its URL and the folder of its logs.
func startNginx(t *testing.T, nodes []*node.Node) (url, dir string) {
	binary, err := exec.LookPath("nginx")
	if err != nil {
		if binary, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			node.Lacks(t, "nginx")
		}
	}
	certFile, keyFile, _ := certify(t)
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address, dir := probe.Addr().String(), t.TempDir()
	config := "daemon off; master_process off; pid nginx.pid; events {}\nhttp {\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += fmt.Sprintf("%s_temp_path %[1]s;\n", kind)
	}
	local := []string{"listen 443", "listen " + address, "/var/log/nginx", dir, "/etc/ssl/relay/fullchain.pem", certFile, "/etc/ssl/relay/privkey.pem", keyFile}
	for i, n := range nodes {
		for port, url := range map[int]string{8080: n.URL, 8081: n.Neighbour("board"), 7447: n.Neighbour("hive"), 8083: n.Neighbour("hits")} {
			local = append(local, fmt.Sprintf("10.0.0.%d:%d", i+1, port), strings.TrimPrefix(url, "http://"))
		}
	}
	config += documented(t, local...) + "}\n"
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600))
	check(t, probe.Close())
	nginx := exec.CommandContext(t.Context(), binary, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = os.Stderr
	check(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() })
	node.Eventually(t, "nginx to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "https://" + address, dir
}

func TestThroughNginxAsDocumented(t *testing.T) {
	t.Parallel()
	nodes := node.StartCluster(t, 3, append(quick, "--profile", "swarm", "--invite", "welcome", "--trusted-proxy", "127.0.0.1",
		"--board", "127.0.0.1:0", "--hive", "127.0.0.1:0", "--hits", "127.0.0.1:0")...)
	leader, followers := node.Leader(t, nodes...)
	s := serverOf(t, leader)
	url, logs := startNginx(t, nodes)
	c := wire.Connect(t, url)
	c.Invite = "welcome"
	c.Get("/").OK().Want("base_url", url)
	a := c.Acquire("a", nil)
	token := converse(a)

	batch := `{"pulses":[{"kind":"k"}]`
	batch += strings.Repeat(" ", 4<<20-len(batch)-1) + "}"
	a.Post(a.Path("/pulses"), wire.Raw(batch)).OK()

	// The caller has an address that is not the proxy's, and claims a third.
	caller := &http.Transport{DisableKeepAlives: true, DialContext: (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IP{127, 0, 0, 2}}}).DialContext}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/v1/me", nil)
	check(t, err)
	request.Header.Set("X-Forwarded-For", "203.0.113.66")
	response, err := caller.RoundTrip(request)
	check(t, err)
	check(t, response.Body.Close())
	node.Eventually(t, "the caller's address in the audit log", func() bool {
		return strings.Contains(s.admin("audit", "--outcome", "unauthorized"), " 127.0.0.2 ")
	})

	board, hive := c.With("Host", "board.example.org"), c.With("Host", "hive.example.org").With("Accept", "application/nostr+json")
	hits := c.With("Host", "hits.example.org").With("X-Beacon-Key", strings.TrimSpace(s.admin("hits", "add-key", "example.com")))
	const post = "aW4gdGhlIHBhdGg" // "in the path"
	board.Get("/w64/lobby/main/" + post).OK()
	board.With("X-Text", strings.Repeat("a", 16<<10)).Post("/w/lobby/main", wire.Raw("")).OK()

	followers[0].Kill()
	for range nodes { // nginx takes them in turn
		a.Pulse(hello).OK()
		has(t, board.Get("/recent").Body, "in the path")
		has(t, hive.Get("/").Body, `"supported_nips"`)
		hits.Post("/beacon/hits", object{"host": "example.com", "hits": []object{{"path": "/", "userAgent": "GPTBot"}}}).OK().Want("accepted", 1)
	}

	leader.Kill()
	followers[1].Kill() // nginx quotes the request when its upstream fails
	c.Get(a.Path("/inbox?token=" + token)).Expect(http.StatusBadGateway)
	access := filepath.Join(logs, "beacon.log")
	node.Eventually(t, "the access log", func() bool { return strings.Contains(read(t, access), `/inbox" 502`) })
	hasNone(t, read(t, access)+read(t, filepath.Join(logs, "beacon-error.log")), token, a.APIKey, post)
}
