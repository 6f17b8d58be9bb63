package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"

	"beacon/gateway/client"
	"beacon/persistence/folder"
	"beacon/runtime/protocol"
)

type adminCommand struct {
	Data      string `env:"BEACON_DATA" default:"./beacon-data" help:"The running node's data folder, which has its address and token."`
	URL       string `placeholder:"URL" help:"The node, if it is not the one in --data."`
	TokenFile string `placeholder:"FILE" help:"Its admin token, if that is not in --data."`
	JSON      bool   `help:"Print JSON."`

	Trust    trustCommand    `cmd:"" help:"Set an entity's trust level."`
	Proposal proposalCommand `cmd:"" help:"List, read and review proposals."`
}

// Validate keeps a folder's token from going to an address that the folder did not give.
func (c *adminCommand) Validate() error {
	if c.URL != "" && c.TokenFile == "" {
		return errors.New("--url needs --token-file")
	}
	return nil
}

// call makes one request with the admin token.
func (c *adminCommand) call(ctx context.Context, method, path string, body, reply any) (err error) {
	address := c.URL
	if address == "" {
		if address, err = folder.RunningURL(c.Data); err != nil {
			return err
		}
	}
	token, err := folder.ReadToken(cmp.Or(c.TokenFile, filepath.Join(c.Data, folder.TokenFile)))
	if err != nil {
		return err
	}
	node, err := client.New(address)
	if err != nil {
		return err
	}
	node.SetAPIKey(token)
	return node.Do(ctx, method, path, body, reply)
}

type trustCommand struct {
	Handle string  `arg:"" help:"The entity's handle or id."`
	Level  string  `arg:"" help:"new, established, trusted, quarantined or banned."`
	Reason *string `placeholder:"TEXT" help:"Why. It goes into the public lineage of the entity's beacons."`
}

func (*trustCommand) Help() string {
	return "Example:\n\n\tbeacon admin --data ./beacon-data trust alice trusted"
}

func (c *trustCommand) Run(ctx context.Context, admin *adminCommand) error {
	var reply protocol.Grant
	request := protocol.TrustRequest{Trust: protocol.Trust(protocol.Fold(c.Level)), Reason: c.Reason}
	if err := admin.call(ctx, http.MethodPost, "/admin/entities/"+url.PathEscape(c.Handle)+"/trust", request, &reply); err != nil {
		return err
	}
	if admin.JSON {
		return sayJSON(reply)
	}
	say("%s is %s", reply.Entity.Handle, reply.Entity.Trust)
	return nil
}
