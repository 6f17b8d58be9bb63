package main

import (
	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

// How every list is paged and printed.

type pageFlags struct {
	Limit  uint32 `short:"n" placeholder:"N" help:"Print at most this many."`
	Cursor string `placeholder:"CURSOR" help:"Go on from where an earlier page ended."`
}

func (f pageFlags) page() client.Page { return client.Page{Limit: int(f.Limit), Cursor: f.Cursor} }

// printPage prints a page as one object, which has its paging; or for people, and then says whether there is more.
func (f jsonFlag) printPage(page any, paging protocol.Paging, forPeople func()) error {
	return f.print(page, func() {
		forPeople()
		noteMore(paging)
	})
}

func moreAfter(cursor string) protocol.Paging {
	return protocol.Paging{HasMore: true, NextCursor: &cursor}
}

func noteMore(paging protocol.Paging) {
	if paging.NextCursor != nil {
		note("There is more: add --cursor %s", *paging.NextCursor)
	}
}

func noteNone() { note("There is nothing to list") }

// sayList is sayTable for a heading and a row for each item.
func sayList(rows [][]string) {
	if len(rows) == 1 {
		noteNone()
		return
	}
	sayTable(rows)
}
