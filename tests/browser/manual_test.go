package browser

import (
	"html"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"beacon/docs"
	"beacon/tests/node"
	"beacon/tests/wire"
)

var reference = regexp.MustCompile(` (?:href|src)="([^"]*)"`)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	n, c := start(t)
	stage(n, c)
	bodies := map[string]string{}
	var visit func(from string, at *url.URL)
	visit = func(from string, at *url.URL) {
		path := at.RequestURI()
		if _, seen := bodies[path]; !seen {
			reply := browsing(c).Get(path)
			if bodies[path] = reply.Body; reply.Status != 200 {
				t.Errorf("%s links to %s, which gives %d", from, path, reply.Status)
			}
			if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html") {
				for _, match := range reference.FindAllStringSubmatch(reply.Body, -1) {
					if target, err := at.Parse(html.UnescapeString(match[1])); err != nil {
						t.Errorf("%s: %v", path, err)
					} else if target.Host == "" {
						visit(path, target)
					}
				}
			}
		}
		if at.Fragment != "" && !strings.Contains(bodies[path], ` id="`+at.Fragment+`"`) {
			t.Errorf("%s links to %s, which has no such place", from, at)
		}
	}
	visit("", &url.URL{Path: "/"})

	chapters, _ := fs.Glob(docs.Files, "*.md")
	for _, file := range chapters {
		has(t, bodies["/docs/"+strings.TrimSuffix(file, ".md")], "<h1 id=")
	}
	has(t, bodies["/docs/performance"], `<img src="/docs/performance.svg`)
	has(t, bodies["/docs/node"], `href="/docs/reference#limits"`)
}

func TestTheGuideIsThisNodes(t *testing.T) {
	t.Parallel()
	c := wire.Connect(t, node.Start(t, "--public-url", "https://relay.example.org", "--limit", "hop_limit=3").URL)
	guide := c.Get("/llms.txt").Body
	has(t, guide, "Address: https://relay.example.org\n", "`relay.example.org|auth|<nonce>`", "`hop_limit` 3:", "`pow_bits` 18:")
	for _, link := range regexp.MustCompile(`\(https://relay.example.org(/[^)]*)\)`).FindAllStringSubmatch(guide, -1) {
		c.Get(link[1]).OK()
	}
	has(t, c.Get("/docs/protocol.md").Body, "# Identity, pulses and streams")
}

func TestTheOperatorReplacesTheCharter(t *testing.T) {
	save := func(content string) string {
		file := filepath.Join(t.TempDir(), "charter.md")
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return file
	}
	_, c := start(t, "--charter", save("\ufeff# Our terms\r\n\r\nBe <b>kind</b>, and *brief*.\r\n"))
	wire.Equal(t, "the text", c.Get("/charter").Body, "# Our terms\n\nBe <b>kind</b>, and *brief*.\n")
	has(t, page(c, "/charter", 200), ">Our terms</h1>", "Be &lt;b&gt;kind&lt;/b&gt;, and <em>brief</em>.")

	for cause, file := range map[string]string{"is empty": save("\n"), "UTF-8": save("caf\xe9"), "longer than": save(strings.Repeat("x", 1<<20)), "absent.md": "absent.md"} {
		result := node.Run(t, nil, "", "serve", "--listen", "127.0.0.1:0", "--data", filepath.Join(t.TempDir(), "data"), "--charter", file)
		wire.Equal(t, "the exit code", result.Code, 1)
		has(t, result.Stderr, "--charter", cause)
	}
}
