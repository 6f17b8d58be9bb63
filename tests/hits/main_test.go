// Package hits tries crawler-hit ingest as sites and the operator use it.
package hits

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

func TestMain(m *testing.M) { node.Main(m) }

const gptBot = "Mozilla/5.0 (compatible; GPTBot/1.2)"

var hitsOn = []string{"--hits", "127.0.0.1:0"}

// site is a node that takes hits, with a key for example.com.
type site struct {
	*node.Node
	t   *testing.T
	key string
}

func serve(t *testing.T, flags ...string) *site {
	t.Helper()
	s := &site{Node: node.Start(t, append(flags, hitsOn...)...), t: t}
	s.key = s.addKey("example.com")
	return s
}

func (s *site) try(args ...string) node.Result {
	s.t.Helper()
	return node.Run(s.t, nil, "", append([]string{"admin", "--data", s.Data, "hits"}, args...)...)
}

func (s *site) admin(args ...string) string {
	s.t.Helper()
	return succeeded(s.t, s.try(args...))
}

func succeeded(t *testing.T, result node.Result) string {
	t.Helper()
	if result.Code != 0 {
		t.Fatalf("exit %d: %s%s", result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

func (s *site) addKey(args ...string) string {
	s.t.Helper()
	return s.admin(append([]string{"add-key"}, args...)...)
}

func (s *site) token() string {
	text, _ := os.ReadFile(filepath.Join(s.Data, "admin.token"))
	return strings.TrimSpace(string(text))
}

type reply struct {
	*http.Response
	t    *testing.T
	text string
}

// do sends a request to the hits listener, with headers as names and values.
func (s *site) do(method, path, body string, headers ...string) reply {
	s.t.Helper()
	request, _ := http.NewRequestWithContext(s.t.Context(), method, s.Neighbour("hits")+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	return read(s.t, response)
}

func read(t *testing.T, response *http.Response) reply {
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return reply{response, t, string(text)}
}

func (r reply) expect(status int) wire.Value {
	r.t.Helper()
	if r.StatusCode != status {
		r.t.Fatalf("want %d, got %d %.500s", status, r.StatusCode, r.text)
	}
	return wire.Parse(r.t, r.text)
}

func (r reply) refused(status int, code string) {
	r.t.Helper()
	if r.expect(status).Want("code", code).Str("error") == "" || (status == 429 || status == 503) && r.Header.Get("Retry-After") == "" {
		r.t.Errorf("%s lacks a message or Retry-After", r.text)
	}
}

func (s *site) post(key, body string) reply {
	s.t.Helper()
	return s.do(http.MethodPost, "/beacon/hits", body, "X-Beacon-Key", key)
}

func batch(host string, hits ...object) string {
	text, _ := json.Marshal(object{"host": host, "hits": hits})
	return string(text)
}

// send has example.com report hits that must all be accepted.
func (s *site) send(hits ...object) {
	s.t.Helper()
	s.post(s.key, batch("example.com", hits...)).expect(200).Want("accepted", len(hits))
}

// hit takes further fields as names and values.
func hit(path, userAgent string, fields ...any) object {
	h := object{"path": path, "userAgent": userAgent}
	for i := 0; i < len(fields); i += 2 {
		h[fields[i].(string)] = fields[i+1]
	}
	return h
}

func (s *site) report(args ...string) wire.Value {
	s.t.Helper()
	return wire.Parse(s.t, s.admin(append([]string{"report", "--json"}, args...)...))
}

// by returns a report's hits by name.
func by(report wire.Value, dimension string) map[string]int64 {
	counts := map[string]int64{}
	for _, row := range report.List("by." + dimension) {
		counts[row.Str("name")] = row.Int("hits")
	}
	return counts
}

// stored returns the last hit on each path.
func (s *site) stored() map[string]wire.Value {
	s.t.Helper()
	hits := map[string]wire.Value{}
	for line := range strings.Lines(s.admin("export")) {
		h := wire.Parse(s.t, line)
		hits[h.Str("path")] = h
	}
	return hits
}

// check stops the node, and has its data pass the offline check.
func (s *site) check() {
	s.t.Helper()
	s.Signal(os.Interrupt)
	succeeded(s.t, node.Run(s.t, nil, "", "check", "--data", s.Data))
}

// holds reports whether any file of a stopped node has a text in it.
func (s *site) holds(text string) (found bool) {
	_ = filepath.Walk(s.Data, func(path string, _ os.FileInfo, _ error) error {
		if f, err := os.Open(path); err == nil {
			defer f.Close()
			content, _ := io.ReadAll(io.LimitReader(f, 4<<20)) // Badger's logs are far longer, and empty from there on
			found = found || bytes.Contains(content, []byte(text))
		}
		return nil
	})
	return found || strings.Contains(s.Output(), text)
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func directory(key wire.Key) string {
	return `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"k1","x":"` + key.Public() + `"}]}`
}

// signed returns a hit of GPTBot on example.com, signed by a key that is published at a URL.
func signed(path string, key wire.Key, url string, fields ...any) object {
	agent := `"` + url + `"`
	params := fmt.Sprintf(`("@authority" "@path" "signature-agent");created=%d;keyid="k1";tag="web-bot-auth"`, time.Now().Unix())
	base := fmt.Sprintf("\"@authority\": example.com\n\"@path\": %s\n\"signature-agent\": %s\n\"@signature-params\": %s", path, agent, params)
	signature := base64.StdEncoding.EncodeToString(ed25519.Sign(ed25519.PrivateKey(key), []byte(base)))
	return hit(path, gptBot, append(fields, "rawPath", path+"?q", "signature", "s=:"+signature+":", "signatureInput", "s="+params, "signatureAgent", agent)...)
}
