package api

import (
	"net/http"

	"github.com/go-json-experiment/json"

	"beacon/persistence/pulselog"
	"beacon/runtime/protocol"
)

// fullPage is the default limit where a reply is best seen whole.
const fullPage = 1000

// paging reads `limit`, and fills position from `cursor` if there is one.
func (c *call) paging(absent uint64, position any) (pulselog.Bounds, error) {
	if cursor := c.Param("cursor"); cursor != "" {
		text, err := protocol.Base64.DecodeString(cursor)
		if err != nil || json.Unmarshal(text, position, json.RejectUnknownMembers(true)) != nil {
			return pulselog.Bounds{}, protocol.Invalid("cursor", "must be a next_cursor from this list")
		}
	}
	limit, err := c.limit(absent)
	return pulselog.Bounds{Items: limit, Bytes: c.server.Limits.Max(protocol.PageBytes)}, err
}

// answer replies with what a query found, or passes on its error. A page shows the same query's result.
func (c *call) answer(found any, err error) error {
	if err != nil {
		return err
	}
	return c.Reply(http.StatusOK, found)
}

// resumeAt ends a page with the position that paging reads back, if there is more.
func resumeAt(position any, more bool) protocol.Paging {
	if !more {
		return protocol.Paging{}
	}
	text, _ := json.Marshal(position) // numbers and handles always encode
	return protocol.Paging{HasMore: true, NextCursor: new(protocol.Base64.EncodeToString(text))}
}
