package main

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

type beaconCommand struct {
	List    listBeaconsCommand `cmd:"" default:"withargs" help:"List the beacons, unlisted ones too."`
	Show    showBeaconCommand  `cmd:"" help:"Show a beacon."`
	Suspend beaconActCommand   `cmd:"" help:"Stop one beacon from sending, relaying and reshaping."`
	Restore beaconActCommand   `cmd:"" help:"End a beacon's suspension."`
}

func (*beaconCommand) Help() string {
	return "Example:\n\n\tbeacon admin beacon list"
}

type listBeaconsCommand struct{ pageFlags }

func (*listBeaconsCommand) Help() string {
	return "Example:\n\n\tbeacon admin beacon list"
}

func (c *listBeaconsCommand) Run(ctx context.Context, admin *adminCommand) error {
	all, paging, err := adminList(ctx, admin, "beacons", c.pageFlags,
		func(page protocol.Beacons) ([]protocol.Beacon, bool) { return page.Beacons, page.HasMore },
		func(b protocol.Beacon) string { return b.Handle })
	if err != nil {
		return err
	}
	return admin.printPage(struct {
		Beacons []protocol.Beacon `json:"beacons"`
		protocol.Paging
	}{all, paging}, paging, func() { sayBeacons(all...) })
}

func sayBeacons(beacons ...protocol.Beacon) {
	rows := [][]string{{"BEACON", "OWNER", "STATUS", "TRUST", "VISIBILITY", "REV", "CHANNELS"}}
	for _, b := range beacons {
		rows = append(rows, []string{b.Handle, b.EntityID, b.Status, string(b.Trust), b.Visibility, strconv.Itoa(b.Rev), strings.Join(b.Channels, ",")})
	}
	sayList(rows)
}

type showBeaconCommand struct{ subject }

func (*showBeaconCommand) Help() string {
	return "Example:\n\n\tbeacon admin beacon show alice"
}

func (c *showBeaconCommand) Run(ctx context.Context, admin *adminCommand) error {
	var reply protocol.Grant
	if err := admin.call(ctx, http.MethodGet, c.path("beacons"), nil, &reply); err != nil {
		return err
	}
	fields, err := canon.Of(reply.Beacon)
	if err != nil {
		return err
	}
	var rows [][]string
	for name, value := range canon.Members(fields) {
		text, _ := canon.Text(value)
		rows = append(rows, []string{string(name), cmp.Or(text, string(value))})
	}
	return admin.print(reply, func() { sayTable(rows) })
}

type beaconActCommand struct {
	subject
	reasoned
}

func (*beaconActCommand) Help() string {
	return "Examples:\n\n\tbeacon admin beacon suspend alice --reason 'loops'\n\tbeacon admin beacon restore alice"
}

func (c *beaconActCommand) Run(ctx context.Context, admin *adminCommand, invoked *kong.Context) error {
	return adminDo(ctx, admin, http.MethodPost, c.path("beacons")+"/"+invoked.Selected().Name, protocol.Reasoned(c.reasoned), func(reply protocol.Grant) {
		say("%s is %s", reply.Beacon.Handle, reply.Beacon.Status)
	})
}
