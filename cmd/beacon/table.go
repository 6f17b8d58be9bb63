package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

// pageFlags are shared by the commands that print one page of a list.
type pageFlags struct {
	Limit  int    `short:"n" placeholder:"N" help:"Print at most this many."`
	Cursor string `placeholder:"CURSOR" help:"Go on from where an earlier page ended."`
}

func (f pageFlags) page() client.Page { return client.Page(f) }

func noteMore(paging protocol.Paging) {
	if paging.NextCursor != nil {
		note("There is more: add --cursor %s", *paging.NextCursor)
	}
}

// sayTable prints rows in columns. Each cell is made inert first, so a tab or a newline in one moves nothing.
func sayTable(rows [][]string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = inert(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // as say does
}

// clip shortens a text to fit a column.
func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}
