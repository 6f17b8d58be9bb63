package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// sayTable prints rows in columns. Each cell is made inert first, so a tab or a newline in one moves nothing.
func sayTable(rows [][]string) {
	table := tabwriter.NewWriter(&stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = inert(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // stdout remembers
}

// clip shortens a text to fit a column.
func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}
