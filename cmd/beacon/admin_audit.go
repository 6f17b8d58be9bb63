package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"beacon/runtime/protocol"
)

type auditCommand struct {
	Since   *moment `placeholder:"TIME" help:"From this time, or this long ago."`
	Until   *moment `placeholder:"TIME" help:"Up to this time, or this long ago."`
	Entity  string  `placeholder:"HANDLE" help:"Only this entity, by handle or id."`
	Address string  `placeholder:"IP" help:"Only this address."`
	Outcome string  `placeholder:"OUTCOME" help:"Only ok, rejected, or one error code."`
	Top     uint    `placeholder:"N" help:"Show no entries, but the N callers with the most requests."`
	pageFlags
}

func (*auditCommand) Help() string {
	return "Entries come oldest first. Example:\n\n\tbeacon admin audit --since 1h --outcome rejected"
}

func (c *auditCommand) Validate() error {
	if c.Top > 0 && c.pageFlags != (pageFlags{}) {
		return errors.New("--top sums every entry, so it takes no --limit or --cursor")
	}
	if _, err := strconv.ParseUint(cmp.Or(c.Cursor, "0"), 10, 53); err != nil {
		return fmt.Errorf("--cursor is an entry's position, not %q", c.Cursor)
	}
	return nil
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
	if c.Cursor != "" {
		query.Set("after", c.Cursor)
	} else if c.Since != nil {
		query.Set("after", fmt.Sprint(max(0, c.Since.UnixMicro()-1)))
	}
	return query, nil
}

// each visits the entries that match, up to the limit.
func (c *auditCommand) each(ctx context.Context, admin *adminCommand, visit func(protocol.AuditEntry) error) (rest protocol.Paging, _ error) {
	query, err := c.query(ctx, admin)
	if err != nil {
		return rest, err
	}
	line := newProgress()
	defer line.clear()
	var read uint64
	for page := (protocol.AuditPage{HasMore: true}); page.HasMore; query.Set("after", fmt.Sprint(page.Next)) {
		if err := admin.call(ctx, http.MethodGet, "/admin/audit?"+query.Encode(), nil, &page); err != nil {
			return rest, err
		}
		if c.Top == 0 && len(page.Entries) > 0 {
			line.clear()
		}
		for i, e := range page.Entries {
			if err := visit(e); err != nil {
				return rest, err
			}
			more := page.HasMore
			if i+1 < len(page.Entries) {
				more = page.Entries[i+1].Position > e.Position // a request and a pulse can share one, and a cursor cannot part them
			}
			if read++; more && c.Limit > 0 && read >= uint64(c.Limit) {
				return moreAfter(fmt.Sprint(e.Position)), nil
			}
		}
		line.update("Searched up to %s", protocol.Time(page.Next/1000))
	}
	return rest, nil
}

func (c *auditCommand) Run(ctx context.Context, admin *adminCommand) error {
	if c.Top > 0 {
		return c.top(ctx, admin)
	}
	const row = "%-24s  %-15s  %-24s  %-20s  %5v  %s"
	shown := 0
	rest, err := c.each(ctx, admin, func(e protocol.AuditEntry) error {
		return admin.print(e, func() {
			if shown++; shown == 1 {
				say(row, "TIME", "ADDRESS", "ENTITY", "OUTCOME", "COUNT", "ACTION")
			}
			say(row, e.TS, cmp.Or(e.Address, "-"), cmp.Or(e.Entity, "-"), e.Outcome, e.Count, strings.TrimSpace(e.Action+" "+e.Target+" "+e.Pulse))
		})
	})
	if err != nil || admin.JSON {
		return err
	}
	if noteMore(rest); shown == 0 {
		noteNone()
	}
	return nil
}
