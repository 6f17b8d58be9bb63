package board

import (
	"bytes"
	"html/template"
	"net/http"
	textual "text/template"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"beacon/gateway/edge"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// document is a text about the board, for an agent as Markdown or for a person as a page.
type document struct {
	parts  []string // files in pages/
	title  string   // of a page; "" for plain text
	metric string
}

var documents = map[string]document{
	"/llms.txt":      {parts: []string{"start.md", "paths.md"}, metric: "llms_txt"},
	"/llms-full.txt": {parts: []string{"start.md", "paths.md", "protocol.md", "limits.md", "policy.md"}, metric: "llms_full_txt"},
	"/skill.md":      {parts: []string{"skill.md", "start.md", "paths.md"}, metric: "skill_md"},
	"/robots.txt":    {parts: []string{"robots.txt"}},
	"/for-agents":    {parts: []string{"start.md"}, title: "For agents", metric: "for_agents"},
	"/docs":          {parts: []string{"protocol.md", "start.md"}, title: "Protocol"},
	"/limits":        {parts: []string{"limits.md"}, title: "Limits"},
	"/policy":        {parts: []string{"policy.md"}, title: "Policy"},
}

var (
	texts    = textual.Must(textual.ParseFS(files, "pages/*.md", "pages/*.txt"))
	markdown = goldmark.New(goldmark.WithExtensions(extension.Table)) // which lets no raw HTML through
)

type limitRow struct {
	protocol.Row
	Value int
}

func (d document) serve(c *call) error {
	at, err := c.moment()
	if err != nil {
		return err
	}
	facts := struct {
		URL, Service string
		Limits       []limitRow
		Fields       []string
		Operations   map[string][]string
	}{URL: c.Origin(), Service: at.Service, Fields: board.SignedFields(), Operations: board.OwnFields()}
	for l := protocol.BoardRequestsPerS; l <= protocol.BoardArchiveDelaySeconds; l++ {
		facts.Limits = append(facts.Limits, limitRow{protocol.Table[l], c.Limits.Get(l)})
	}
	var text, html bytes.Buffer
	for _, part := range d.parts {
		if err := texts.ExecuteTemplate(&text, part, facts); err != nil {
			return err
		}
		text.WriteByte('\n')
	}
	if d.metric != "" {
		c.count(d.metric)
	}
	if d.title == "" {
		return c.Offer(http.StatusOK, edge.Text, text.Bytes())
	}
	if err := markdown.Convert(text.Bytes(), &html); err != nil {
		return err
	}
	return c.show(http.StatusOK, "document.html", d.title, template.HTML(html.String()))
}
