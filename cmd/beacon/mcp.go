package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"beacon/gateway/client"
	"beacon/gateway/mcp"
	"beacon/runtime/protocol"
)

type mcpCommand struct {
	Beacon string `arg:"" optional:"" help:"The one beacon that the agent may acquire and act as. Default: any that it acquires itself."`

	inviteFlag
	keyFlags
}

func (*mcpCommand) Help() string {
	return "An MCP host starts this command. The agent never sees its key. Example:\n\n\tbeacon mcp scout --url http://127.0.0.1:8080"
}

func (c *mcpCommand) Validate() error {
	if c.Beacon = protocol.Fold(c.Beacon); c.Beacon == "" {
		return nil
	}
	return protocol.CheckHandle("the beacon's handle", c.Beacon)
}

func (c *mcpCommand) Run(ctx context.Context) error {
	k, err := c.keyring()
	if err != nil {
		return err
	}
	server := mcp.New(mcp.Config{Version: version, Beacon: c.Beacon, Stranger: k.Client, Owner: c.owner, Acquire: c.acquire})
	if err := server.Run(ctx, &sdk.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil
}

// ownMark is beside the key of each entity that an agent acquired. The person's other keys are in the same folder, and
// an agent that has been talked into something must not be able to sign with those.
const ownMark = ".mcp"

const inboxCursor = ".inbox"

// keyringFor refuses any beacon but the one that the command was started for.
func (c *mcpCommand) keyringFor(beacon string) (*keyring, error) {
	if c.Beacon != "" && beacon != c.Beacon {
		return nil, fmt.Errorf("this server acts only as %s", c.Beacon)
	}
	return c.keyring()
}

func (c *mcpCommand) allows(k *keyring, entity string) bool {
	_, err := os.Stat(k.path(entity, ownMark))
	return c.Beacon != "" || err == nil
}

func (c *mcpCommand) owner(ctx context.Context, beacon string) (*client.Client, string, error) {
	k, err := c.keyringFor(beacon)
	if err != nil {
		return nil, "", err
	}
	entity, err := k.loadOwner(ctx, beacon)
	if _, none := errors.AsType[errNoKey](err); none {
		return nil, "", mcp.ErrNoKey
	}
	if err == nil && !c.allows(k, entity) {
		return nil, "", fmt.Errorf("%s was not acquired by an agent; its owner can lend it by starting this server as: beacon mcp %[1]s", beacon)
	}
	return k.Client, k.path(beacon, inboxCursor), err
}

// acquire is reached only for a beacon that owner allows, or that has no key.
func (c *mcpCommand) acquire(ctx context.Context, handle string, shape mcp.Shape) error {
	k, err := c.keyringFor(handle)
	if err != nil {
		return err
	}
	if _, err := k.locate(ctx, handle); err != nil {
		return err
	}
	// The cursor comes first, since the node's reply may be lost and the next acquire finds the beacon there.
	if err := errors.Join(os.MkdirAll(k.dir, 0o700), k.save(handle, inboxCursor, "0")); err != nil {
		return err
	}
	if _, err := os.Stat(k.path(handle, ".key")); errors.Is(err, fs.ErrNotExist) && c.Beacon == "" {
		if err := k.save(handle, ownMark, ""); err != nil {
			return err
		}
	}
	command := acquireCommand{
		Handle: handle, inviteFlag: c.inviteFlag,
		Identity: shape.Identity, Purpose: shape.Purpose, Offering: shape.Offerings, Channel: shape.Channels, Unlisted: shape.Unlisted,
	}
	_, _, err = command.first(ctx, k)
	return err
}
