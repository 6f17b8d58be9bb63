package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

type hitsReportCommand struct {
	Site  string   `arg:"" optional:"" help:"One site. Default: all."`
	Days  *uint    `xor:"start" placeholder:"N" help:"So many days, in UTC. Default: 30."`
	Since *moment  `xor:"start" placeholder:"DATE" help:"From this day, or this long ago."`
	Until *moment  `placeholder:"DATE" help:"Up to and including this day."`
	By    []string `placeholder:"WHAT" help:"Only some of site, day, provider, agent, category, verification, signer and path."`
	Top   *uint    `placeholder:"N" help:"List this many, and sum the rest as (other); 0 lists all. Default: 25 in a table, otherwise all."`
	CSV   bool     `help:"Print CSV."`
}

func (*hitsReportCommand) Help() string {
	return "Example:\n\n\tbeacon admin hits report example.com --days 7 --by agent,path"
}

func (c *hitsReportCommand) Validate() error {
	for i, by := range c.By {
		if c.By[i] = protocol.Fold(strings.TrimSpace(by)); !slices.Contains(hits.Dimensions, c.By[i]) {
			return fmt.Errorf("--by takes %s, not %q", strings.Join(hits.Dimensions, ", "), by)
		}
	}
	if len(c.By) == 0 {
		c.By = hits.Dimensions
	}
	return nil
}

func (c *hitsReportCommand) query(forPeople bool) string {
	query := url.Values{"site": {c.Site}}
	if !forPeople {
		query.Set("top", "0")
	}
	for name, n := range map[string]*uint{"days": c.Days, "top": c.Top} {
		if n != nil {
			query.Set(name, fmt.Sprint(*n))
		}
	}
	for name, day := range map[string]*moment{"since": c.Since, "until": c.Until} {
		if day != nil {
			query.Set(name, day.UTC().Format(time.DateOnly))
		}
	}
	return query.Encode()
}

func (c *hitsReportCommand) Run(ctx context.Context, admin *adminCommand) error {
	if c.CSV && admin.JSON {
		return misuse{errors.New("choose one of --csv and --json")}
	}
	var report hits.Report
	if err := admin.call(ctx, http.MethodGet, "/admin/hits/report?"+c.query(!c.CSV && !admin.JSON), nil, &report); err != nil {
		return err
	}
	maps.DeleteFunc(report.By, func(dimension string, _ []hits.Row) bool { return !slices.Contains(c.By, dimension) })
	if c.CSV {
		return c.sayCSV(&report)
	}
	return admin.print(report, func() { c.sayTables(&report) })
}

func hitCells(name string, row hits.Row) []string {
	cells := []string{name, fmt.Sprint(row.Hits)}
	for _, n := range row.Counts() {
		cells = append(cells, fmt.Sprint(n))
	}
	return cells
}

func (c *hitsReportCommand) sayTables(report *hits.Report) {
	site := report.Site
	if site == "" {
		site = "all sites"
	}
	if say("%s on %s, %s to %s", plural(int(report.Total.Hits), "hit", "hits"), site, report.Since, report.Until); report.Total.Hits == 0 {
		return
	}
	var rows [][]string
	for _, dimension := range c.By {
		if len(report.By[dimension]) > 0 {
			rows = append(rows, nil, []string{strings.ToUpper(dimension), "HITS", "SIGNED", "VERIFIED", "UNVERIFIED", "SPOOFED"})
		}
		for _, row := range report.By[dimension] {
			rows = append(rows, hitCells(clip(row.Name, 70), row))
		}
	}
	if sayTable(rows); len(report.Advice) > 0 {
		say("")
	}
	for _, advice := range report.Advice {
		say("%s", advice)
	}
}

func (c *hitsReportCommand) sayCSV(report *hits.Report) error {
	rows := [][]string{{"by", "name", "hits", "signed", "verified", "unverified", "spoofed_suspected"}}
	for _, dimension := range c.By {
		for _, row := range report.By[dimension] {
			// Visitors choose paths, and a spreadsheet would run one that looks like a formula.
			name := inert(row.Name)
			if strings.IndexAny(strings.TrimSpace(name), "=+-@") == 0 {
				name = "'" + name
			}
			rows = append(rows, append([]string{dimension}, hitCells(name, row)...))
		}
	}
	return csv.NewWriter(os.Stdout).WriteAll(rows)
}

type hitsExportCommand struct {
	Site  string  `arg:"" optional:"" help:"One site. Default: all."`
	Since *moment `placeholder:"TIME" help:"Only hits that arrived from this time, or this long ago."`
}

func (*hitsExportCommand) Help() string {
	return "Hits come in the order that they arrived. Example:\n\n\tbeacon admin hits export example.com --since 1h"
}

func (c *hitsExportCommand) Run(ctx context.Context, admin *adminCommand) error {
	page := hits.Page{HasMore: true}
	if c.Since != nil {
		page.Next = uint64(max(0, c.Since.UnixMicro()-1))
	}
	for page.HasMore {
		query := url.Values{"site": {c.Site}, "after": {fmt.Sprint(page.Next)}}
		page = hits.Page{}
		if err := admin.call(ctx, http.MethodGet, "/admin/hits/log?"+query.Encode(), nil, &page); err != nil {
			return err
		}
		for _, hit := range page.Hits {
			if err := sayJSON(hit); err != nil {
				return err
			}
		}
	}
	return nil
}
