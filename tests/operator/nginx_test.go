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

// startNginx runs one in front of a node, and returns its URL and the folder of its logs.
func startNginx(t *testing.T, upstream string) (url, dir string) {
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
	config += documented(t, "listen 443", "listen "+address, "http://127.0.0.1:8080", upstream, "/var/log/nginx", dir,
		"/etc/ssl/relay/fullchain.pem", certFile, "/etc/ssl/relay/privkey.pem", keyFile) + "}\n"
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
	s := start(t, "--profile", "swarm", "--invite", "welcome", "--trusted-proxy", "127.0.0.1")
	url, logs := startNginx(t, s.URL)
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
	s.values("audit", "--outcome", "unauthorized")[0].Want("address", "127.0.0.2")

	s.node.Kill() // nginx quotes the request when its upstream fails
	c.Get(a.Path("/inbox?token=" + token)).Expect(http.StatusBadGateway)
	access := filepath.Join(logs, "beacon.log")
	node.Eventually(t, "the access log", func() bool { return strings.Contains(read(t, access), `/inbox" 502`) })
	hasNone(t, read(t, access)+read(t, filepath.Join(logs, "beacon-error.log")), token, a.APIKey)
}
