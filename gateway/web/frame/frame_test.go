package frame_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"beacon/gateway/web/frame"
)

func TestAPageIsEscapedInsideTheLayout(t *testing.T) {
	pages := frame.Parse(fstest.MapFS{
		"t/a.html":      {Data: []byte(`<p>{{template "quoted" .}} {{plural 1200 "reply" "replies"}} {{plural 1 "room"}}</p>`)},
		"t/b.html":      {Data: []byte(`{{.Missing}}`)},
		"t/part.q.html": {Data: []byte(`{{define "quoted"}}<q>{{clip 4 .}}</q>{{end}}`)},
	}, nil)
	page := frame.Page{Site: frame.Site{Name: "Board"}, Title: "<i>", Data: "<b>éé"}
	w := httptest.NewRecorder()
	if err := pages.Write(w, http.StatusOK, "b.html", page); err == nil || w.Body.Len() > 0 {
		t.Errorf("a failed page gave %v and wrote %q", err, w.Body)
	}
	if err := pages.Write(w, http.StatusOK, "a.html", page); err != nil || w.Header().Get("Content-Security-Policy") != frame.Policy {
		t.Fatal(err, w.Header())
	}
	for _, want := range []string{"<title>&lt;i&gt; · Board</title>", "<p><q>&lt;b&gt;é…</q> 1,200 replies 1 room</p>"} {
		if !strings.Contains(w.Body.String(), want) {
			t.Errorf("no %s in %s", want, w.Body)
		}
	}
	style := httptest.NewRecorder()
	frame.Assets.ServeHTTP(style, httptest.NewRequest(http.MethodGet, regexp.MustCompile(`/_frame/frame.css[^"]*`).FindString(w.Body.String()), nil))
	if header := style.Header(); !strings.HasPrefix(header.Get("Content-Type"), "text/css") || !strings.Contains(header.Get("Cache-Control"), "immutable") {
		t.Errorf("the stylesheet has %v", header)
	}
}

func TestOnlyBrowsersGetPages(t *testing.T) {
	for accept, want := range map[string]bool{
		"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8": true,
		"application/json;q=0.5, TEXT/HTML":                               true,
		"":                                                                false,
		"*/*":                                                             false,
		"application/json, text/html":                                     false,
		"text/html;q=0.2, text/plain":                                     false,
		"text/html;q=0":                                                   false,
	} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Accept", accept)
		if got := frame.Wanted(httptest.NewRecorder(), r); got != want {
			t.Errorf("Accept: %s gives %t", accept, got)
		}
	}
}
