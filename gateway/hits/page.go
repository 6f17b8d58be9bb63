package hits

import (
	"embed"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"beacon/gateway/edge"
	"beacon/gateway/web/frame"
	"beacon/runtime/chart"
	"beacon/runtime/hits"
)

//go:embed report.html
var templates embed.FS

var pages = frame.Parse(templates, nil)

// browse is the page for a browser, which can be asked for a password but not for a bearer token.
func (s *Server) browse(c *call) error {
	_, token, basic := c.BasicAuth()
	if !basic {
		token = edge.Bearer(c.Request)
	}
	if !edge.SameSecret(strings.TrimSpace(token), s.AdminToken) {
		c.W.Header().Set("WWW-Authenticate", `Basic realm="Any name, and the admin token as the password"`)
		return s.stranger(c, "this needs the admin token as the password, from admin.token in the data folder")
	}
	if err := s.Fresh(); err != nil {
		return err
	}
	return s.page(&c.Call)
}

// section is one dimension of the page.
type section struct {
	Dimension string
	Chart     template.HTML
	Rows      []hits.Row
}

func (s *Server) page(c *edge.Call) error {
	report, err := s.report(c)
	if err != nil {
		return err
	}
	var sections []section
	for _, dimension := range hits.Dimensions {
		if rows := report.By[dimension]; len(rows) > 0 && report.Total.Hits > 0 {
			sections = append(sections, section{dimension, draw(dimension, report), rows})
		}
	}
	return pages.Write(c.W, http.StatusOK, "report.html", frame.Page{
		Site:  frame.Site{Name: "Crawler hits", Home: "?", Note: "Days are in UTC."},
		Title: report.Site, NoIndex: true,
		Data: struct {
			*hits.Report
			Sections []section
			Other    string
		}{report, sections, hits.Other},
	})
}

// The charts show so many rows; the tables have the rest.
const (
	chartedRows = 10
	chartedDays = 366
)

func draw(dimension string, report *hits.Report) template.HTML {
	bars := chart.Bars{Title: "Hits by " + dimension, Value: chart.Axis{Label: "hits", Whole: true}, Stacked: true, Horizontal: true, Width: 1100}
	rows := report.By[dimension]
	if dimension == "day" {
		rows, bars.Horizontal, bars.Height = everyDay(report), false, 300
	} else {
		rows = rows[:min(len(rows), chartedRows)]
	}
	for _, row := range rows {
		bars.Categories = append(bars.Categories, frame.Clip(40, row.Name))
	}
	// In this order the palette makes verified green and unverified amber.
	for _, state := range []hits.State{hits.Signed, hits.Unverified, hits.Verified, hits.Spoofed} {
		series := chart.Series{Name: state.String()}
		for _, row := range rows {
			series.Values = append(series.Values, float64(row.Counts()[state]))
		}
		bars.Series = append(bars.Series, series)
	}
	return bars.Draw().Inline()
}

// everyDay adds the days without hits, which a report leaves out and a time axis must not.
func everyDay(report *hits.Report) (rows []hits.Row) {
	first, _ := hits.ParseDay("", report.Since) // the report wrote both
	last, _ := hits.ParseDay("", report.Until)
	counted := report.By["day"]
	for day := max(first, last+1-chartedDays); day <= last; day++ {
		row := hits.Row{Name: day.String()}
		if at, found := slices.BinarySearchFunc(counted, row, func(a, b hits.Row) int { return strings.Compare(a.Name, b.Name) }); found {
			row = counted[at]
		}
		rows = append(rows, row)
	}
	return rows
}
