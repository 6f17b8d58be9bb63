package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/alecthomas/kong"

	"beacon/runtime/hive"
	"beacon/runtime/protocol"
)

type adminHiveCommand struct {
	AddMember    addHiveMemberCommand   `cmd:"" help:"Let a key into a members-only community."`
	RemoveMember actOnHiveMemberCommand `cmd:"" help:"Take a key out, and end its subscriptions."`
	ListMembers  listHiveMembersCommand `cmd:"" aliases:"members" help:"List the keys that have been added."`
	Unmute       actOnHiveMemberCommand `cmd:"" help:"End the relay's mute of a key."`
}

func (*adminHiveCommand) Help() string {
	return "Example:\n\n\tbeacon admin hive add-member $(beacon hive key) --name alice"
}

const (
	hiveMembers = "/admin/hive/members"
	hiveIsOpen  = "This community is open to any key on this machine, so the list does not apply yet."
)

type addHiveMemberCommand struct {
	Pubkey hivePubkey `arg:"" help:"The public key, which beacon hive key prints. A bee has its own."`
	Name   string     `placeholder:"TEXT" help:"Whose it is, for your list."`
}

func (*addHiveMemberCommand) Help() string { return (*adminHiveCommand).Help(nil) }

func (c *addHiveMemberCommand) Run(ctx context.Context, admin *adminCommand) error {
	return admin.orderHive(ctx, c.Pubkey, "add?name="+url.QueryEscape(c.Name), "Added")
}

type actOnHiveMemberCommand struct {
	Pubkey hivePubkey `arg:"" help:"The public key."`
}

func (*actOnHiveMemberCommand) Help() string {
	return "Example:\n\n\tbeacon admin hive remove-member 9a1b…07\n\tbeacon admin hive unmute 9a1b…07"
}

func (c *actOnHiveMemberCommand) Run(ctx context.Context, admin *adminCommand, invoked *kong.Context) error {
	if invoked.Selected().Name == "unmute" {
		return admin.orderHive(ctx, c.Pubkey, "unmute", "Unmuted")
	}
	return admin.orderHive(ctx, c.Pubkey, "remove", "Removed")
}

func (c *adminCommand) orderHive(ctx context.Context, key hivePubkey, order, done string) error {
	var reply hive.Done
	if err := c.callHive(ctx, http.MethodPost, "/"+string(key)+"/"+order, &reply); err != nil {
		return err
	}
	return c.print(reply, func() {
		if say("%s %s", done, reply.Pubkey); reply.Open && order != "unmute" {
			note(hiveIsOpen)
		}
	})
}

func (c *adminCommand) callHive(ctx context.Context, method, path string, reply any) error {
	err := c.call(ctx, method, hiveMembers+path, nil, reply)
	if protocol.CodeOf(err) == protocol.NotFound && strings.Contains(err.Error(), hiveMembers) {
		return errors.New("this node serves no Hive community; start it with --hive HOST:PORT")
	}
	return err
}

type listHiveMembersCommand struct{}

func (listHiveMembersCommand) Help() string { return "Example:\n\n\tbeacon admin hive list-members" }

func (listHiveMembersCommand) Run(ctx context.Context, admin *adminCommand) error {
	var reply hive.Membership
	if err := admin.callHive(ctx, http.MethodGet, "", &reply); err != nil {
		return err
	}
	return admin.print(reply, func() {
		rows := [][]string{{"PUBKEY", "ADDED", "NAME"}}
		for _, member := range reply.Members {
			rows = append(rows, []string{member.Pubkey, member.AddedAt.String(), member.Name})
		}
		if sayTable(rows); reply.Open {
			note(hiveIsOpen)
		}
	})
}
