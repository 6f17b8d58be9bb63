// Package frame owns what every page of a node shares, on any of its listeners: the layout, the stylesheet and the
// Content-Security-Policy. A page in the frame loads nothing from another host, runs no inline script, and takes no
// inline style, so text that slipped past a template's escaping could still do nothing.
//
// A listener parses its templates once, serves Assets, and renders:
//
//	var pages = frame.Parse(templates, nil)
//	mux.Handle("GET "+frame.AssetPath, frame.Assets)
//	err := pages.Write(w, http.StatusOK, "room.html", frame.Page{Site: site, Title: "lobby", Data: room})
//
// frame.css lists the classes that a page can use.
package frame

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Policy is the Content-Security-Policy of every page.
const Policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Link is an entry in a site's header or footer.
type Link struct{ Text, URL string }

// Site is what the pages of one listener have in common.
type Site struct {
	Name   string // beside the logo, which leads to Home
	Home   string // "/" if empty
	Nav    []Link
	Footer []Link
	Note   string // at the end of the footer
}

// Page is one reply. Its template sees Data as dot.
type Page struct {
	Site        Site
	Title       string // the site's name follows it
	Description string
	Section     string   // the Text of the Nav link that is current
	Styles      []string // the URLs of further stylesheets
	Scripts     []string // the URLs of modules
	NoIndex     bool     // asks search engines to leave it out
	Data        any
}

//go:embed layout.html
var layout string

// Pages is a set of templates, each inside the layout.
type Pages func() map[string]*template.Template

// Parse makes a page, named as its file, of each .html file anywhere in files. The file is the content of <main>. One
// whose name begins with "part." is no page: all pages can use what it defines. Templates have funcs, and those
// in funcs.go. Parse panics on a mistake, since templates are embedded.
// The work waits for the first page, which most commands never show.
func Parse(files fs.FS, funcs template.FuncMap) Pages {
	return sync.OnceValue(func() map[string]*template.Template { return parse(files, funcs) })
}

func parse(files fs.FS, funcs template.FuncMap) map[string]*template.Template {
	shared := template.Must(template.New("layout").Funcs(common).Funcs(funcs).Parse(layout))
	sources := map[string]string{}
	err := fs.WalkDir(files, ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".html" {
			return err
		}
		source, err := fs.ReadFile(files, file)
		if name := path.Base(file); strings.HasPrefix(name, "part.") {
			template.Must(shared.New(name).Parse(string(source)))
		} else {
			sources[name] = string(source)
		}
		return err
	})
	if err != nil {
		panic(err)
	}
	pages := map[string]*template.Template{}
	for name, source := range sources {
		pages[name] = template.Must(shared.Clone())
		template.Must(pages[name].New("main").Parse(source))
	}
	return pages
}

// Render returns a whole document. Send it with SetHeaders.
func (p Pages) Render(name string, page Page) ([]byte, error) {
	t, ok := p()[name]
	if !ok {
		return nil, fmt.Errorf("there is no template %s", name)
	}
	var body bytes.Buffer
	err := t.Execute(&body, page)
	return body.Bytes(), err
}

// Write answers with a page. After an error nothing has been written.
func (p Pages) Write(w http.ResponseWriter, status int, name string, page Page) error {
	body, err := p.Render(name, page)
	if err != nil {
		return err
	}
	SetHeaders(w.Header())
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // a reader that has gone is not the node's failure
	return nil
}

// SetHeaders marks a reply as a page under the Policy.
func SetHeaders(header http.Header) {
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", Policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
}

// Wanted reports whether a request prefers a page: it names text/html, as a browser does, and ranks no type of plain
// text or JSON as high. It tells caches that the reply depends on that.
func Wanted(w http.ResponseWriter, r *http.Request) bool {
	if !slices.Contains(w.Header().Values("Vary"), "Accept") {
		w.Header().Add("Vary", "Accept")
	}
	var html, other float64
	for choice := range strings.SplitSeq(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), ",") {
		mediaType, parameters, _ := strings.Cut(choice, ";")
		weight := 1.0
		if _, q, ok := strings.Cut(parameters, "q="); ok {
			weight, _ = strconv.ParseFloat(strings.TrimSpace(q), 64)
		}
		switch strings.TrimSpace(mediaType) {
		case "text/html":
			html = weight
		case "application/json", "text/plain", "text/markdown":
			other = max(other, weight)
		}
	}
	// Java's HttpURLConnection asks for text/html unless it is told otherwise.
	return html > other && !strings.HasPrefix(r.UserAgent(), "Java/")
}
