package main

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"beacon/persistence/replica"
	"beacon/runtime/protocol"
)

type adminClusterCommand struct {
	Status   membersCommand  `cmd:"" default:"1" help:"List the members, with their roles and lag."`
	Add      addCommand      `cmd:"" help:"Add a node that is running with the cluster's secrets."`
	Remove   removeCommand   `cmd:"" help:"Remove a member, running or not."`
	Transfer transferCommand `cmd:"" help:"Hand the leadership over."`
}

func (*adminClusterCommand) Help() string {
	return "Example:\n\n\tbeacon admin cluster add 10.0.0.4:7000"
}

type (
	membersCommand struct{}
	memberArgument struct {
		Address string `arg:"" help:"The node's --cluster-listen."`
	}
	addCommand      memberArgument
	removeCommand   memberArgument
	transferCommand struct {
		Address string `arg:"" optional:"" help:"The --cluster-listen of the node to lead. Default: any other."`
	}
)

func (membersCommand) Help() string {
	return "Example:\n\n\tbeacon admin cluster status"
}

func (membersCommand) Run(ctx context.Context, admin *adminCommand) error {
	return admin.members(ctx, http.MethodGet, "", nil)
}

func (addCommand) Help() string {
	return "Example:\n\n\tbeacon admin cluster add 10.0.0.4:7000"
}

func (c addCommand) Run(ctx context.Context, admin *adminCommand) error {
	return admin.members(ctx, http.MethodPost, "/"+replica.Add, protocol.MemberRequest(c))
}

func (removeCommand) Help() string {
	return "Example:\n\n\tbeacon admin cluster remove 10.0.0.2:7000"
}

func (c removeCommand) Run(ctx context.Context, admin *adminCommand) error {
	return admin.members(ctx, http.MethodPost, "/"+replica.Remove, protocol.MemberRequest(c))
}

func (transferCommand) Help() string {
	return "Example:\n\n\tbeacon admin cluster transfer 10.0.0.3:7000"
}

func (c transferCommand) Run(ctx context.Context, admin *adminCommand) error {
	return admin.members(ctx, http.MethodPost, "/"+replica.Transfer, protocol.MemberRequest(c))
}

// members makes a request that is answered with the members, and prints them.
func (c *adminCommand) members(ctx context.Context, method, path string, body any) error {
	return adminDo(ctx, c, method, "/admin/cluster"+path, body, func(cluster protocol.Cluster) {
		rows := [][]string{{"ADDRESS", "ROLE", "LAG", "VERSION", "URL", ""}}
		for _, m := range cluster.Members {
			lag := strconv.FormatUint(m.Lag, 10)
			if m.Role == protocol.Unreachable {
				lag = "-"
			}
			rows = append(rows, []string{m.Address, m.Role, lag, cmp.Or(m.Version, "-"), cmp.Or(m.URL, "-"), m.Problem})
		}
		sayTable(rows)
		say("The certificate authority expires at %s", cluster.AuthorityExpires)
	})
}
