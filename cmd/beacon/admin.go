package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"beacon/gateway/client"
	"beacon/persistence/folder"
)

type adminCommand struct {
	Data      string `env:"BEACON_DATA" default:"./beacon-data" help:"The running node's data folder, which has its address and token."`
	URL       string `placeholder:"URL" help:"The node, if it is not the one in --data."`
	TokenFile string `placeholder:"FILE" help:"Its admin token, if that is not in --data."`
	JSON      bool   `help:"Print JSON."`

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
	if node, err = client.New(address); err == nil {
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
	return node.Do(ctx, method, path, body, reply)
}

// print prints a reply as JSON if that was asked for, and otherwise for people.
func (c *adminCommand) print(reply any, forPeople func()) error {
	if c.JSON {
		return sayJSON(reply)
	}
	forPeople()
	return nil
}
