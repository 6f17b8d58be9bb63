package api

import (
	"cmp"
	_ "embed"
	"net/http"
	"net/url"
	"strings"

	"beacon/gateway/edge"
	"beacon/gateway/web/frame"
	"beacon/gateway/web/manual"
	"beacon/gateway/web/pages"
	"beacon/persistence/journal"
	"beacon/runtime/protocol"
)

// PageConfig is what the operator chose for the pages.
type PageConfig struct {
	Charter string // text or Markdown; "" for the standard one
}

//go:embed charter.txt
var standardCharter string

// pageState is what the pages keep.
type pageState struct{ traffic pages.Meter }

func (s *Server) startPages() {
	s.Follow(func(b *journal.Batch) {
		public, at := 0, protocol.Time(0)
		for _, r := range b.Records {
			if !r.Private {
				public, at = public+1, r.TS
			}
		}
		s.pages.traffic.Add(at, public)
	})
}

// browsing reports whether a call is to be answered with a page.
func (c *call) browsing() bool {
	f := &c.route.form
	return f.page && (f.reply == nil && f.media == "" || frame.Wanted(c.W, c.Request))
}

// orPage answers a browser with one handler, and a program with the other.
func orPage(data, page handle) handle {
	return func(s *Server, c *call) error {
		if c.browsing() {
			return page(s, c)
		}
		return data(s, c)
	}
}

func serve(files *frame.Files) handle {
	return func(_ *Server, c *call) error {
		if !files.Has(c.PathValue("file")) {
			return protocol.NotFound.Errorf("there is no file %.64q", c.PathValue("file"))
		}
		files.ServeHTTP(c.W, c.Request)
		return nil
	}
}

// show answers with a page, unless the queries behind it failed.
func (c *call) show(view pages.View, failures ...error) error {
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	return c.showAs(http.StatusOK, view)
}

func (c *call) showAs(status int, view pages.View) error {
	body, err := pages.Render(pages.Node{Domain: string(c.server.domain()), Version: c.server.Version}, view)
	if err != nil {
		return err
	}
	frame.SetHeaders(c.W.Header())
	return c.Answer(status, c.W.Header()["Content-Type"], body)
}

func (c *call) showRefusal(refusal *protocol.Error) {
	view := pages.Refusal{Status: refusal.Code.Status(), Error: refusal}
	if view.Status == http.StatusUnauthorized {
		view.SignIn = &pages.SignIn{Back: c.URL.EscapedPath()}
		if c.PostForm.Has("key") {
			view.SignIn = &pages.SignIn{Back: c.PostForm.Get("back"), Refused: true}
		}
	}
	_ = c.showAs(view.Status, view) // it is too small to be shed
}

// link returns the address of this page with one parameter changed. A stream token stays out of it.
func (c *call) link(name, value string) string {
	query := url.Values{}
	for _, kept := range strings.Fields(c.route.form.query) {
		if text := c.Param(kept); text != "" {
			query.Set(kept, text)
		}
	}
	query.Set(name, value)
	return "?" + query.Encode()
}

// next is the address of a list's next page, if it has one.
func (c *call) next(paging protocol.Paging) string {
	if !paging.HasMore {
		return ""
	}
	return c.link("cursor", *paging.NextCursor)
}

func (c *call) sendText(text []byte) error { return c.Answer(http.StatusOK, edge.Text, text) }

func (s *Server) charterText() []byte { return []byte(cmp.Or(s.config.Charter, standardCharter)) }

func (s *Server) charter(c *call) error { return c.sendText(s.charterText()) }

func (s *Server) charterPage(c *call) error {
	return c.show(pages.Charter{Chapter: manual.Convert(s.charterText())})
}

func (s *Server) llms(c *call) error {
	guide := pages.Guide{Discovery: s.about(c)}
	if s.mayRead(c) {
		guide.Limits = s.Limits
	}
	text, err := guide.Text()
	if err != nil {
		return err
	}
	return c.sendText(text)
}

func (*Server) manualPage(c *call) error {
	file := c.PathValue("file")
	if manual.Images.Has(file) {
		return serve(manual.Images)(c.server, c)
	}
	name, wantsSource := strings.CutSuffix(protocol.Fold(file), ".md")
	chapter := manual.Find(name)
	switch {
	case chapter == nil && file != "":
		return protocol.NotFound.Errorf("the manual has no page %.64q", file)
	case wantsSource:
		return c.sendText(chapter.Source)
	}
	return c.show(pages.Manual{Chapters: manual.Chapters(), Open: chapter})
}
