package main

import (
	"context"
	"strings"

	"beacon/runtime/protocol"
)

type discoverCommand struct {
	Text string `arg:"" optional:"" help:"Part of a handle, identity, purpose or offering, in any case."`

	Offering string `placeholder:"SLUG" help:"Only beacons with this offering."`
	Kind     string `placeholder:"KIND" help:"Only beacons of this kind."`
	Channel  string `placeholder:"NAME" help:"Only members of this channel."`
	pageFlags
	readerFlags
}

func (*discoverCommand) Help() string {
	return "The most recently active come first. Example:\n\n\tbeacon discover weather --offering resonance"
}

func (c *discoverCommand) Run(ctx context.Context) error {
	node, err := c.as(ctx, c.As)
	if err != nil {
		return err
	}
	page, err := node.Discover(ctx, protocol.Search{Text: c.Text, Offering: c.Offering, Kind: c.Kind, Channel: c.Channel}, c.page())
	if err != nil {
		return err
	}
	return c.printPage(page, page.Paging, func() {
		rows := [][]string{{"HANDLE", "KIND", "LAST ACTIVE", "IDENTITY", "OFFERINGS", "PURPOSE"}}
		for _, b := range page.Beacons {
			rows = append(rows, []string{
				b.Handle, b.Kind, b.LastActiveAt.String(), clip(b.Identity, 24), clip(strings.Join(b.Offerings, ","), 32), clip(b.Purpose, 48),
			})
		}
		sayList(rows)
	})
}
