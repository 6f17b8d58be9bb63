package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"beacon/runtime/protocol"
)

// caller is the sum of the audit entries with one address and entity.
type caller struct {
	Address  string `json:"address,omitempty"`
	Entity   string `json:"entity,omitempty"`
	Handle   string `json:"handle,omitempty"`
	Requests int    `json:"requests"`
	Rejected int    `json:"rejected"`
}

func (c *auditCommand) top(ctx context.Context, admin *adminCommand) error {
	sums := map[[2]string]caller{}
	err := c.each(ctx, admin, func(e protocol.AuditEntry) (bool, error) {
		who := [2]string{e.Address, e.Entity}
		sum := sums[who]
		if sum.Address, sum.Entity, sum.Requests = e.Address, e.Entity, sum.Requests+e.Count; e.Outcome != protocol.Accepted {
			sum.Rejected += e.Count
		}
		sums[who] = sum
		return true, nil
	})
	if err != nil {
		return err
	}
	busiest := slices.SortedFunc(maps.Values(sums), func(a, b caller) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Address, b.Address), cmp.Compare(a.Entity, b.Entity))
	})
	rows := [][]string{{"REQUESTS", "REJECTED", "ADDRESS", "ENTITY", "HANDLE"}}
	for _, who := range busiest[:min(uint(len(busiest)), c.Top)] {
		if strings.HasPrefix(who.Entity, protocol.EntityPrefix) { // the board's signers are not entities
			var shown protocol.Me
			if err := admin.call(ctx, http.MethodGet, subject{who.Entity}.path("entities"), nil, &shown); err != nil {
				return err
			}
			who.Handle = shown.Entity.Handle
		}
		if !admin.JSON {
			rows = append(rows, []string{fmt.Sprint(who.Requests), fmt.Sprint(who.Rejected), cmp.Or(who.Address, "-"), cmp.Or(who.Entity, "-"), cmp.Or(who.Handle, "-")})
		} else if err := sayJSON(who); err != nil {
			return err
		}
	}
	if !admin.JSON {
		sayTable(rows)
	}
	return nil
}
