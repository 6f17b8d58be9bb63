package main

import (
	"context"
	"fmt"
	"net/http"

	"beacon/runtime/protocol"
)

type statusCommand struct{}

func (*statusCommand) Help() string {
	return "Example:\n\n\tbeacon admin status --json"
}

func (*statusCommand) Run(ctx context.Context, admin *adminCommand) error {
	return adminDo(ctx, admin, http.MethodGet, "/admin/status", nil, sayStatus)
}

func sayStatus(s protocol.Status) {
	state := "ready"
	if s.StorageFull {
		state = "disk full: it takes no writes"
	} else if s.CutOff {
		state = "cut off from its cluster"
	} else if !s.Ready {
		state = "not ready"
	}
	rows := [][]string{
		{"State", fmt.Sprintf("%s, up since %s", state, s.StartedAt)},
		{"Node", fmt.Sprintf("version %s, data format %d, domain %s, profile %s", s.Version, s.Format, s.Domain, s.Profile)},
		{"Holds", fmt.Sprintf("%s and %s, up to seq %d", plural(s.Entities, "entity", "entities"), plural(s.Beacons, "beacon", "beacons"), s.Seq)},
		{"Disk", fmt.Sprintf("%s used, %s free; writes stop below %s", size(s.DiskUsed), size(s.DiskFree), size(s.MinFree))},
		{"Streams", fmt.Sprintf("%d open, %s catching up", s.Connections, plural(s.Lagging, "subscription", "subscriptions"))},
		{"Actors", fmt.Sprintf("%d awake, with %s queued; %s pending", s.Actors, plural(s.MailboxDepth, "message", "messages"), plural(s.Pending, "request", "requests"))},
	}
	for _, gap := range s.Gaps {
		from := "the start"
		if gap.From > 1 {
			from = protocol.Time(gap.From / 1000).String()
		}
		rows = append(rows, []string{"Gap", fmt.Sprintf("from %s to %s", from, protocol.Time(gap.To/1000))})
	}
	sayTable(rows)
}
