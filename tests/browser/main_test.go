// Package browser reads a node's pages as a visitor would: over plain HTTP, and in Chromium.
package browser

import (
	"context"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"beacon/tests/node"
	"beacon/tests/wire"
)

type object = wire.Object

func TestMain(m *testing.M) {
	node.Main(m)
	closeChromium()
}

func start(t *testing.T, flags ...string) (*node.Node, *wire.Client) {
	t.Parallel()
	n := node.Start(t, append([]string{"--profile", "swarm"}, flags...)...)
	return n, wire.Connect(t, n.URL)
}

func operator(n *node.Node, c *wire.Client) *wire.Client {
	return c.Bearer(n.AdminToken())
}

// browsing returns a client that asks as a browser does.
func browsing(c *wire.Client) *wire.Client {
	return c.With("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
}

// page returns the HTML at a path, having checked its status and policy.
func page(c *wire.Client, path string, status int) string {
	c.T.Helper()
	reply := browsing(c).Get(path)
	reply.Expect(status)
	if !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html") || !strings.HasPrefix(reply.Header.Get("Content-Security-Policy"), "default-src 'none'") {
		c.T.Errorf("%s is not a page under the policy: %v", path, reply.Header)
	}
	return reply.Body
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %q in:\n%.6000s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q shows, in: %.300s", part, text[max(0, at-150):])
		}
	}
}

var closeChromium = func() {}

// chromium is one browser for all the tests. It can resolve no name, so it reaches only loopback.
var chromium = sync.OnceValues(func() (context.Context, error) {
	program, _ := exec.LookPath("chromium")
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], // which add --no-sandbox for root only
		chromedp.ExecPath(program), chromedp.StartTimeout(node.Patience), chromedp.DisableGPU,
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("hide-scrollbars", true),
	)...)
	browser, _ := chromedp.NewContext(allocator)
	closeChromium = func() {
		_ = chromedp.Cancel(browser)
		release()
	}
	return browser, chromedp.Do(browser)
})

// tab is a window with cookies of its own. Its test fails if a page throws, or breaks the policy.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

func open(t *testing.T, n *node.Node) *tab {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		node.Lacks(t, "chromium")
	}
	browser, err := chromium()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == "error" && message.Source != "network" { // a test may want a 401
				t.Errorf("the console says: %s", message)
			}
		}
	})
	t.Cleanup(func() {
		cancel()
		reading.Wait()
	})
	return &tab{t, ctx, n.URL}
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, node.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func (b *tab) visit(path string) {
	b.t.Helper()
	run(b, chromedp.Navigate(b.url+path))
}

// press types keys that lead to another page, and waits for that.
func (b *tab) press(keys string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, node.Patience)
	defer cancel()
	if response, err := chromedp.RunResponse(ctx, chromedp.KeyEvent(keys)); err != nil || response.Status != http.StatusOK {
		b.t.Fatalf("after %q: %v, %+v", keys, err, response)
	}
}

func eval[T any](b *tab, expression string) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func (b *tab) text() string {
	b.t.Helper()
	return eval[string](b, "document.body.innerText")
}

func (b *tab) until(expression string) {
	b.t.Helper()
	node.Eventually(b.t, expression, func() bool { return eval[bool](b, expression) })
}
