package main

import (
	"context"
	"errors"

	"beacon/runtime/canon"
	"beacon/runtime/lineage"
)

type lineageCommand struct {
	Beacon string `arg:"" help:"A beacon's handle or id."`

	Full bool `help:"With --json: include each revision's snapshot."`
	readerFlags
}

func (*lineageCommand) Help() string {
	return "With --json it prints what `beacon verify` checks. Example:\n\n\tbeacon lineage alice --json > alice.json"
}

func (c *lineageCommand) Validate() error {
	if c.Full && !c.JSON {
		return errors.New("--full goes with --json")
	}
	return nil
}

func (c *lineageCommand) Run(ctx context.Context) error {
	node, err := c.reader(ctx, c.Beacon)
	if err != nil {
		return err
	}
	page, err := node.Lineage(ctx, c.Beacon, c.Full)
	if err != nil {
		return err
	}
	return c.print(page, func() {
		for i := range page.Revisions {
			sayRevision(&page.Revisions[i])
		}
	})
}

func sayRevision(r *lineage.Revision) {
	reason := ""
	if r.Reason != nil {
		reason = ": " + *r.Reason
	}
	say("rev %d  %s  %.12s  %s by %s%s", r.Rev, r.TS, r.Hash, r.ChangeKind, r.Actor, reason)
	diff, _ := canon.Of(r.Diff)
	for step := range canon.Elements(diff) {
		op, _ := canon.Text(canon.Member(step, "op"))
		path, _ := canon.Text(canon.Member(step, "path"))
		value := canon.Member(step, "value")
		if unset := canon.IsNull(value) || len(value) == 2 && (value[0] == '"' || value[0] == '['); r.Rev > 0 || !unset {
			say("    %-7s %s %s", op, path, value)
		}
	}
}
