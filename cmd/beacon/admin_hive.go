package main

import (
	"context"
	"net/http"
	"net/url"

	"github.com/alecthomas/kong"

	"beacon/runtime/hive"
)

type adminHiveCommand struct {
	AddMember    addHiveMemberCommand   `cmd:"" help:"Let a key into a members-only community."`
	RemoveMember actOnHiveMemberCommand `cmd:"" help:"Take a key out, and end its subscriptions."`
	ListMembers  listHiveMembersCommand `cmd:"" help:"List the keys that have been added."`
	Unmute       actOnHiveMemberCommand `cmd:"" help:"End the relay's mute of a key."`
}

func (*adminHiveCommand) Help() string {
	return "The node must run with --hive. Example:\n\n\tbeacon admin hive add-member PUBKEY --name alice"
}

const (
	hiveMembers = "/admin/hive/members"
	hiveIsOpen  = "This community is open to any key on this machine, so the list does not apply yet."
)

type addHiveMemberCommand struct {
	Pubkey hivePubkey `arg:"" help:"The public key, which beacon hive key prints. A bee has its own."`
	Name   string     `placeholder:"TEXT" help:"Whose it is, for your list."`
}

func (*addHiveMemberCommand) Help() string {
	return "Example:\n\n\tbeacon admin hive add-member PUBKEY --name alice"
}

func (c *addHiveMemberCommand) Run(ctx context.Context, admin *adminCommand) error {
	return admin.orderHive(ctx, c.Pubkey, "add?name="+url.QueryEscape(c.Name), "Added")
}

type actOnHiveMemberCommand struct {
	Pubkey hivePubkey `arg:"" help:"The public key."`
}

func (*actOnHiveMemberCommand) Help() string {
	return "Examples:\n\n\tbeacon admin hive remove-member PUBKEY\n\tbeacon admin hive unmute PUBKEY"
}

func (c *actOnHiveMemberCommand) Run(ctx context.Context, admin *adminCommand, invoked *kong.Context) error {
	if invoked.Selected().Name == "unmute" {
		return admin.orderHive(ctx, c.Pubkey, "unmute", "Unmuted")
	}
	return admin.orderHive(ctx, c.Pubkey, "remove", "Removed")
}

func (c *adminCommand) orderHive(ctx context.Context, key hivePubkey, order, done string) error {
	return adminDo(ctx, c, http.MethodPost, hiveMembers+"/"+string(key)+"/"+order, nil, func(reply hive.Done) {
		if say("%s %s", done, reply.Pubkey); reply.Open && order != "unmute" {
			note(hiveIsOpen)
		}
	})
}

type listHiveMembersCommand struct{}

func (listHiveMembersCommand) Help() string { return "Example:\n\n\tbeacon admin hive list-members" }

func (listHiveMembersCommand) Run(ctx context.Context, admin *adminCommand) error {
	return adminDo(ctx, admin, http.MethodGet, hiveMembers, nil, func(reply hive.Membership) {
		rows := [][]string{{"PUBKEY", "ADDED", "NAME"}}
		for _, member := range reply.Members {
			rows = append(rows, []string{member.Pubkey, member.AddedAt.String(), member.Name})
		}
		if sayList(rows); reply.Open {
			note(hiveIsOpen)
		}
	})
}
