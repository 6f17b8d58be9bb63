package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"beacon/runtime/protocol"
)

type auditCommand struct {
	Since   *moment `placeholder:"TIME" help:"From this time, or this long ago."`
	Until   *moment `placeholder:"TIME" help:"Up to this time, or this long ago."`
	Entity  string  `placeholder:"HANDLE" help:"Only this entity, by handle or id."`
	Address string  `placeholder:"IP" help:"Only this address."`
	Outcome string  `placeholder:"OUTCOME" help:"Only ok, rejected, or one error code."`
	Limit   uint    `short:"n" placeholder:"N" help:"Stop after this many entries."`
}

func (*auditCommand) Help() string {
	return "Entries come oldest first. Example:\n\n\tbeacon admin audit --since 1h --outcome rejected"
}

// query fixes the end first, by the node's clock, or a busy node's log would grow as fast as it is read.
func (c *auditCommand) query(ctx context.Context, admin *adminCommand) (url.Values, error) {
	var end protocol.AuditPage
	if err := admin.call(ctx, http.MethodGet, fmt.Sprint("/admin/audit?after=", uint64(1<<53-1)), nil, &end); err != nil {
		return nil, err
	}
	if c.Until != nil {
		end.Next = min(end.Next, uint64(max(0, c.Until.UnixMicro())))
	}
	query := url.Values{"entity": {c.Entity}, "address": {c.Address}, "outcome": {c.Outcome}, "until": {fmt.Sprint(end.Next)}}
	if c.Since != nil {
		query.Set("after", fmt.Sprint(max(0, c.Since.UnixMicro()-1)))
	}
	return query, nil
}

func (c *auditCommand) Run(ctx context.Context, admin *adminCommand) error {
	query, err := c.query(ctx, admin)
	if err != nil {
		return err
	}
	const row = "%-24s  %-15s  %-24s  %-20s  %5v  %s"
	line, shown := newProgress(), uint(0)
	defer line.clear()
	for page := (protocol.AuditPage{HasMore: true}); page.HasMore; query.Set("after", fmt.Sprint(page.Next)) {
		if err := admin.call(ctx, http.MethodGet, "/admin/audit?"+query.Encode(), nil, &page); err != nil {
			return err
		}
		for _, e := range page.Entries {
			if line.clear(); shown == 0 && !admin.JSON {
				say(row, "TIME", "ADDRESS", "ENTITY", "OUTCOME", "COUNT", "ACTION")
			}
			if !admin.JSON {
				say(row, e.TS, cmp.Or(e.Address, "-"), cmp.Or(e.Entity, "-"), e.Outcome, e.Count, strings.TrimSpace(e.Action+" "+e.Target+" "+e.Pulse))
			} else if err := sayJSON(e); err != nil {
				return err
			}
			if shown++; shown == c.Limit {
				return nil
			}
		}
		line.update("Searched up to %s", protocol.Time(page.Next/1000))
	}
	if line.clear(); shown == 0 && !admin.JSON {
		note("No entry matches")
	}
	return nil
}
