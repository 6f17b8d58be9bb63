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
	_, err := c.each(ctx, admin, func(e protocol.AuditEntry) error {
		who := [2]string{e.Address, e.Entity}
		sum := sums[who]
		if sum.Address, sum.Entity, sum.Requests = e.Address, e.Entity, sum.Requests+e.Count; e.Outcome != protocol.Accepted {
			sum.Rejected += e.Count
		}
		sums[who] = sum
		return nil
	})
	if err != nil {
		return err
	}
	busiest := slices.SortedFunc(maps.Values(sums), func(a, b caller) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Address, b.Address), cmp.Compare(a.Entity, b.Entity))
	})
	busiest = busiest[:min(uint(len(busiest)), c.Top)]
	for i, who := range busiest {
		if strings.HasPrefix(who.Entity, protocol.EntityPrefix) { // the board's signers are not entities
			var shown protocol.Me
			if err := admin.call(ctx, http.MethodGet, subject{who.Entity}.path("entities"), nil, &shown); err != nil {
				return err
			}
			busiest[i].Handle = shown.Entity.Handle
		}
	}
	return admin.print(map[string][]caller{"callers": busiest}, func() {
		rows := [][]string{{"REQUESTS", "REJECTED", "ADDRESS", "ENTITY", "HANDLE"}}
		for _, who := range busiest {
			rows = append(rows, []string{fmt.Sprint(who.Requests), fmt.Sprint(who.Rejected), cmp.Or(who.Address, "-"), cmp.Or(who.Entity, "-"), cmp.Or(who.Handle, "-")})
		}
		sayList(rows)
	})
}
