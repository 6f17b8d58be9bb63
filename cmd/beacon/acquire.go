package main

import (
	"context"
	"errors"
	"fmt"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

type acquireCommand struct {
	Handle string `arg:"" help:"The beacon's handle, and its new entity's."`

	Channel  []string `placeholder:"NAME" help:"A channel to join."`
	Offering []string `placeholder:"SLUG" help:"Something that the beacon offers."`
	Identity string   `placeholder:"TEXT" help:"The beacon's display name."`
	Purpose  string   `placeholder:"TEXT" help:"Why it pulses."`
	Kind     string   `placeholder:"KIND" help:"agent, collective, swarm, human, hybrid or other."`
	Unlisted bool     `help:"Keep it out of discovery."`
	Origin   string   `placeholder:"TEXT" xor:"owner" help:"Where the new entity runs."`
	As       string   `placeholder:"BEACON" xor:"owner" help:"Add it to the entity of a beacon that you have."`
	ForkOf   string   `placeholder:"BEACON" help:"With --as: start from this beacon's shape."`
	inviteFlag
	nodeFlags
}

func (*acquireCommand) Help() string {
	return "Acquiring accepts the node's /charter. Example:\n\n\tbeacon acquire alice --channel lobby"
}

func (c *acquireCommand) Validate() error {
	if c.ForkOf != "" && c.As == "" {
		return errors.New("--fork-of needs --as: a fork is a further beacon of an entity that you have")
	}
	return nil
}

func (c *acquireCommand) Run(ctx context.Context) error {
	c.Handle = protocol.Fold(c.Handle)
	if err := protocol.CheckHandle("the handle", c.Handle); err != nil {
		return misuse{err}
	}
	k, err := c.keyring()
	if err != nil {
		return err
	}
	acquire := c.first
	if c.As != "" {
		acquire = c.further
	}
	grant, entity, err := acquire(ctx, k)
	if err != nil {
		return err
	}
	grant.APIKey = ""
	return c.print(grant, func() {
		say("Acquired %s (%s) at %s", grant.Beacon.Handle, grant.Beacon.ID, grant.Beacon.URL)
		say("  private key: %s", k.path(entity, ".key"))
		say("  API key:     %s", k.path(entity, ".token"))
	})
}

func (c *acquireCommand) declaration() client.Declaration {
	d := client.Declaration{"handle": c.Handle}
	for key, text := range map[string]string{"identity": c.Identity, "purpose": c.Purpose, "kind": c.Kind} {
		if text != "" {
			d[key] = text
		}
	}
	for key, list := range map[string][]string{"channels": c.Channel, "offerings": c.Offering} {
		if list != nil {
			d[key] = list
		}
	}
	if c.Unlisted {
		d["visibility"] = protocol.Unlisted
	}
	return d
}

func (c *acquireCommand) first(ctx context.Context, k *keyring) (*protocol.Grant, string, error) {
	if _, err := k.locate(ctx, c.Handle); err != nil {
		return nil, "", err
	}
	if err := k.create(c.Handle); err != nil {
		return nil, "", err
	}
	k.Invite = c.Invite
	k.SetAPIKey("") // any that was saved may be another node's
	grant, err := k.Acquire(ctx, protocol.EntityDeclaration{Handle: c.Handle, Kind: c.Kind, Origin: c.Origin}, c.declaration())
	if protocol.CodeOf(err) == protocol.PubkeyTaken {
		err = fmt.Errorf("you have acquired %s already, with %s; change it with: %s reshape %[1]s", c.Handle, k.path(c.Handle, ".key"), self())
	}
	if err != nil {
		return nil, "", err
	}
	return grant, c.Handle, errors.Join(k.saveGrant(ctx, c.Handle, grant), k.disown(c.Handle))
}

func (c *acquireCommand) further(ctx context.Context, k *keyring) (*protocol.Grant, string, error) {
	entity, err := k.loadOwner(ctx, c.As)
	if err != nil {
		return nil, "", err
	}
	grant, err := k.AddBeacon(ctx, c.declaration(), c.ForkOf, "")
	if err != nil {
		return nil, "", err
	}
	return grant, entity, k.save(c.Handle, ".owner", entity)
}
