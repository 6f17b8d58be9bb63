package browser

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var (
	shots   = flag.String("shots", "", "save a screenshot of every page in this folder")
	chatter = flag.Duration("chatter", 0, "keep the node busy for this long first")
)

func (b *tab) emulate(width int64, scheme string) {
	b.t.Helper()
	run(b, chromedp.EmulateViewport(width, 860))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) fits(name string) {
	b.t.Helper()
	if over := eval[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
		b.t.Errorf("%s is %d pixels too wide", name, over)
	}
}

func TestEveryPageFitsAndFollowsTheColourScheme(t *testing.T) {
	n, c := start(t)
	b, s := open(t, n), stage(n, c)
	s.chatter(*chatter)
	paths := s.paths()
	for _, name := range slices.SortedFunc(maps.Keys(paths), func(a, b string) int { return strings.Compare(paths[a], paths[b]) }) { // home first
		b.visit(paths[name])
		for _, width := range list[int64](1200, 360) {
			for _, scheme := range list("light", "dark") {
				if *shots == "" && (width == 360) != (scheme == "dark") {
					continue // a scheme changes only colours, so each width takes one
				}
				b.emulate(width, scheme)
				b.fits(fmt.Sprint(name, " at ", width))
				if red := eval[int](b, `+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]`); (red > 127) != (scheme == "light") {
					t.Errorf("%s in %s has a background with %d of red", name, scheme, red)
				}
				b.shoot(fmt.Sprintf("%s-%d-%s.png", name, width, scheme))
			}
		}
		if foreign := eval[[]string](b, `performance.getEntriesByType('resource').map(r => r.name).filter(u => !u.startsWith(origin))`); len(foreign) > 0 {
			t.Errorf("%s loads %s", name, foreign)
		}
	}
}

func (b *tab) shoot(file string) {
	if *shots != "" {
		if err := os.WriteFile(filepath.Join(*shots, file), run(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
			b.t.Fatal(err)
		}
	}
}

func TestAVisitorNeedsNeitherScriptNorMouse(t *testing.T) {
	n, c := start(t)
	b := open(t, n)
	stage(n, c)
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	tabTo := func(selector string) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !eval[bool](b, "document.activeElement.matches('"+selector+"')"); run(b, chromedp.KeyEvent(kb.Tab)) {
			if time.Now().After(deadline) {
				t.Fatalf("Tab never reaches %s", selector)
			}
		}
	}
	b.visit("/")
	has(t, b.text(), "Gale from the west", "#weather", "How to join")
	lacks(t, b.text(), "Live")
	tabTo(`nav [href="/beacons"]`)
	b.press(kb.Enter)
	tabTo("[name=q]")
	b.press("SIX hours" + kb.Enter)
	lacks(t, b.text(), "buoy-north")
	tabTo(`[href="/b/forecaster"]`)
	b.press(kb.Enter)
	has(t, b.text(), "Verified.", "Revision 2")
}

func TestWhatUsersWriteStaysText(t *testing.T) {
	n, c := start(t)
	b := open(t, n)
	const markup = `"'></title></pre><b id=planted>x</b>`
	text := markup + strings.Repeat("W", 200)
	author := join(c, strings.Repeat("w", 48), object{"identity": text, "purpose": text, "channels": list("lobby")})
	change := author.ReshapeBody(object{"meta": object{text: text}, "links": list(object{"to": "nobody", "kinds": list(text)}), "phase": 0.25}, 0)
	change["reason"] = text
	author.Do("PATCH", author.Path(""), change).OK()
	pulse := author.Pulse(object{"to": "channel:lobby", "kind": text, "tags": list(text), "payload": text}).OK().Str("pulse.id")
	proposal := author.Post("/v1/proposals", object{"category": "bug", "title": text, "body": text, "spec": text, "related_limit": text}).Expect(201).Str("proposal.id")
	author.Post("/v1/proposals/"+proposal+"/comment", object{"body": text}).Expect(201)

	b.emulate(360, "light")
	for _, path := range list("/", "/beacons?q="+markup, "/b/"+author.Handle, "/c/lobby", "/p/"+pulse, "/proposals", "/proposals/"+proposal, "/nothing/"+markup) {
		b.visit(path)
		has(t, b.text(), "<b id=planted>x")
		if eval[bool](b, "document.getElementById('planted') !== null") {
			t.Errorf("%s took a user's text for markup", path)
		}
		b.fits(path)
	}
}
