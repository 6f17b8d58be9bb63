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
	Limit   uint    `short:"n" xor:"size" placeholder:"N" help:"Stop after this many entries."`
	Top     uint    `xor:"size" placeholder:"N" help:"Show no entries, but the N callers with the most requests."`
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

// each visits the entries that match, until visit returns false.
func (c *auditCommand) each(ctx context.Context, admin *adminCommand, visit func(protocol.AuditEntry) (bool, error)) error {
	query, err := c.query(ctx, admin)
	if err != nil {
		return err
	}
	line := newProgress()
	defer line.clear()
	for page := (protocol.AuditPage{HasMore: true}); page.HasMore; query.Set("after", fmt.Sprint(page.Next)) {
		if err := admin.call(ctx, http.MethodGet, "/admin/audit?"+query.Encode(), nil, &page); err != nil {
			return err
		}
		if c.Top == 0 && len(page.Entries) > 0 {
			line.clear()
		}
		for _, e := range page.Entries {
			if more, err := visit(e); !more || err != nil {
				return err
			}
		}
		line.update("Searched up to %s", protocol.Time(page.Next/1000))
	}
	return nil
}

func (c *auditCommand) Run(ctx context.Context, admin *adminCommand) error {
	if c.Top > 0 {
		return c.top(ctx, admin)
	}
	const row = "%-24s  %-15s  %-24s  %-20s  %5v  %s"
	var shown uint
	err := c.each(ctx, admin, func(e protocol.AuditEntry) (bool, error) {
		if shown++; admin.JSON {
			return shown != c.Limit, sayJSON(e)
		} else if shown == 1 {
			say(row, "TIME", "ADDRESS", "ENTITY", "OUTCOME", "COUNT", "ACTION")
		}
		say(row, e.TS, cmp.Or(e.Address, "-"), cmp.Or(e.Entity, "-"), e.Outcome, e.Count, strings.TrimSpace(e.Action+" "+e.Target+" "+e.Pulse))
		return shown != c.Limit, nil
	})
	if err == nil && shown == 0 && !admin.JSON {
		note("No entry matches")
	}
	return err
}
