package browser

import (
	"context"
	_ "embed"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestPagesFollowTheNode(t *testing.T) {
	n, c := start(t)
	sender := join(c, "sender", object{"channels": list("lobby")})
	home, channel, beacon := open(t, n), open(t, n), open(t, n)
	home.visit("/")
	channel.visit("/c/lobby")
	beacon.visit("/b/sender")
	home.shoot("home-quiet.png")
	sender.Pulse(object{"to": "beacon:sender", "kind": "secret", "private": true}).OK()
	sender.Pulse(object{"to": "channel:lobby", "kind": "<b>news</b>", "phase": 0.25}).OK()
	for _, b := range list(home, channel, beacon) {
		b.until("document.getElementById('pulses').innerText.includes('<b>news</b>')")
		lacks(t, b.text(), "secret")
	}
	channel.until(`document.querySelector('.dot[cx="100"]') !== null`)
	home.until("document.getElementById('minute').textContent !== '0'")
	home.until("document.getElementById('traffic').innerText.includes('Beacons\\n1')")
	wire.Equal(t, "the public pulses of the last minute", eval[string](home, "document.getElementById('minute').textContent"), "1")

	// The other tabs show that there was time for a paused one to change.
	run(beacon, chromedp.Click(chromedp.CSS("#pause")))
	for _, kind := range list("later", "final") {
		sender.Pulse(object{"kind": kind}).OK()
		home.until("document.body.innerText.includes('" + kind + "')")
	}
	lacks(t, beacon.text(), "later")
	run(beacon, chromedp.KeyEvent(" "))
	beacon.until("document.body.innerText.includes('final')")
}

func TestAFloodCostsATabNoMoreThanATrickle(t *testing.T) {
	n, c := start(t)
	b, sender := open(t, n), join(c, "flood", object{})
	b.visit("/")
	ctx, stop := context.WithCancel(t.Context())
	var flooding sync.WaitGroup
	defer flooding.Wait()
	defer stop()
	flooding.Go(func() {
		batch := slices.Repeat(list(object{"kind": "drop", "payload": object{"n": 1}}), 1000)
		for range 500 {
			if _, err := sender.Try("POST", sender.Path("/pulses"), object{"pulses": batch}); err != nil || ctx.Err() != nil {
				return
			}
		}
	})
	b.until("+document.getElementById('minute').textContent.replaceAll(',', '') >= 10000")
	run(b, chromedp.SendKeys(chromedp.CSS("[name=q]"), "flood"))
	wire.Equal(t, "what was typed", eval[string](b, "document.querySelector('[name=q]').value"), "flood")
	wire.Equal(t, "the pulses shown", eval[int](b, "document.querySelectorAll('#pulses li').length"), 12)
	const updates = "performance.getEntriesByType('resource').filter(r => r.name.includes('live='))"
	if !eval[bool](b, updates+".length <= performance.now() / 1000 && "+updates+".every(r => r.decodedBodySize < 20000)") {
		t.Errorf("the tab took more than one small update a second: %s", eval[string](b, "JSON.stringify("+updates+")"))
	}
}

func TestAnInvitedVisitorSignsIn(t *testing.T) {
	n, c := start(t, "--invite", "a-long-enough-invite")
	c.Invite = "a-long-enough-invite"
	b, member := open(t, n), join(c, "member", object{"purpose": "for the invited only"})
	b.visit("/b/member")
	lacks(t, b.text(), "for the invited only")
	b.shoot("sign-in.png")
	run(b, chromedp.Focus(chromedp.CSS("[name=key]")))
	run(b, chromedp.SetValue(chromedp.CSS("[name=key]"), member.APIKey))
	b.press(kb.Enter)
	has(t, b.text(), "for the invited only")
	member.Pulse(object{"kind": "welcome"}).OK()
	b.until("document.body.innerText.includes('welcome')")

	b.visit("/")
	run(b, chromedp.Focus(chromedp.CSS(`[action="/session"] button`)))
	b.press(kb.Enter)
	has(t, b.text(), "Sign in")
	lacks(t, b.text(), "welcome")
	b.shoot("home-invited.png")
}

//go:embed tour.mjs
var tour string

func TestTheJavaScriptClientWorksInABrowser(t *testing.T) {
	t.Parallel()
	n, elsewhere := node.Start(t, "--limit", "pow_bits=8"), node.Start(t, "--profile", "swarm")
	b := open(t, elsewhere)
	b.visit("/llms.txt") // a document of another origin, with no policy against reaching the first node
	result := wire.Parse(t, eval[string](b, "import(URL.createObjectURL(new Blob([`"+tour+"`], {type: 'text/javascript'}))).then(m => m.tour('"+n.URL+"'))"))
	result.Want(
		"signed", true, "receipt", true, "lineage", true, "streamed", "9007199254740993", "socket", "ack", "refusal", "not_found", "me", "in-a-tab",
	)
	wire.Connect(t, n.URL).Get("/v1/beacons/in-a-tab").OK().Want("beacon.purpose", "lives in a browser")
}
