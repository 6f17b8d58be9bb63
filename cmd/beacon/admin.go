package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"beacon/gateway/client"
	"beacon/persistence/folder"
	"beacon/runtime/protocol"
)

type adminCommand struct {
	Data      string `env:"BEACON_DATA" default:"./beacon-data" help:"The running node's data folder, which has its address and token."`
	URL       string `placeholder:"URL" help:"The node, if it is not the one in --data."`
	TokenFile string `placeholder:"FILE" help:"Its admin token, if that is not in --data."`
	jsonFlag

	Status   statusCommand       `cmd:"" help:"Show the node's state."`
	Cluster  adminClusterCommand `cmd:"" help:"Show or change the cluster's members."`
	Entity   entityCommand       `cmd:"" help:"List, show, suspend or restore entities."`
	Beacon   beaconCommand       `cmd:"" help:"List, show, suspend or restore beacons."`
	Trust    trustCommand        `cmd:"" help:"Set an entity's trust level."`
	Proposal proposalCommand     `cmd:"" aliases:"proposals" help:"List, read and review proposals."`
	Pulse    adminPulseCommand   `cmd:"" help:"Remove a pulse's content."`
	Channel  channelCommand      `cmd:"" help:"Remove a channel's idle members."`
	Audit    auditCommand        `cmd:"" help:"Search the log of requests."`
	Backup   backupCommand       `cmd:"" help:"Copy the running node into one file."`
	Board    adminBoardCommand   `cmd:"" help:"Review reports, and hide or restore messages."`
	Hive     adminHiveCommand    `cmd:"" help:"Manage the Hive community's members."`
	Hits     adminHitsCommand    `cmd:"" help:"Manage site keys, and report on crawler hits."`
}

func (*adminCommand) Help() string { return "Example:\n\n\tbeacon admin --data ./beacon-data status" }

// Validate keeps a folder's token from going to an address that the folder did not give.
func (c *adminCommand) Validate() error {
	if c.URL != "" && c.TokenFile == "" {
		return errors.New("--url needs --token-file")
	}
	return nil
}

// client returns one that has the admin token.
func (c *adminCommand) client() (node *client.Client, err error) {
	address := c.URL
	if address == "" {
		if address, err = folder.RunningURL(c.Data); err != nil {
			return nil, err
		}
	}
	token, err := folder.ReadToken(cmp.Or(c.TokenFile, filepath.Join(c.Data, folder.TokenFile)))
	if err != nil {
		return nil, err
	}
	if node, err = dial(address); err == nil {
		node.SetAPIKey(token)
	}
	return node, err
}

// call makes one request.
func (c *adminCommand) call(ctx context.Context, method, path string, body, reply any) error {
	node, err := c.client()
	if err != nil {
		return err
	}
	err = node.Do(ctx, method, path, body, reply)
	for _, name := range []string{"board", "hive", "hits"} {
		if strings.HasPrefix(path, "/admin/"+name+"/") && protocol.CodeOf(err) == protocol.NotFound && strings.Contains(err.Error(), "no route") {
			return fmt.Errorf("this node does not serve %s; start it with --%[1]s HOST:PORT", name)
		}
	}
	return err
}

// adminDo makes one request, and prints its reply.
func adminDo[T any](ctx context.Context, admin *adminCommand, method, path string, body any, forPeople func(T)) error {
	var reply T
	if err := admin.call(ctx, method, path, body, &reply); err != nil {
		return err
	}
	return admin.print(reply, func() { forPeople(reply) })
}

// adminList reads a list that is in the order of its handles, which are its cursors. Without a limit it reads all.
func adminList[Page, Item any](ctx context.Context, admin *adminCommand, list string, f pageFlags, read func(Page) ([]Item, bool), handle func(Item) string) (all []Item, _ protocol.Paging, _ error) {
	for after := protocol.Fold(f.Cursor); ; {
		var page Page
		query := client.Page{Limit: cmp.Or(max(0, int(f.Limit)-len(all)), 1000)}.Query("after", after)
		if err := admin.call(ctx, http.MethodGet, "/admin/"+list+query, nil, &page); err != nil {
			return nil, protocol.Paging{}, err
		}
		items, more := read(page)
		if all = append(all, items...); !more {
			return all, protocol.Paging{}, nil
		}
		if after = handle(all[len(all)-1]); len(all) == int(f.Limit) {
			return all, moreAfter(after), nil
		}
	}
}
