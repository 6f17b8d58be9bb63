package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"beacon/persistence/backup"
	"beacon/runtime/protocol"
)

type restoreCommand struct {
	File string `arg:"" help:"A file from beacon admin backup."`
	Data string `env:"BEACON_DATA" default:"./beacon-data" help:"An empty or absent folder."`
	jsonFlag
}

func (*restoreCommand) Help() string {
	return "Stop the old node for good first. Example:\n\n\tbeacon restore beacon.backup --data ./restored"
}

func (c *restoreCommand) Run(ctx context.Context) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	read := &counter{progress: newProgress(), doing: "Restoring"}
	lost, err := backup.Restore(io.TeeReader(interruptible(ctx, file), read), c.Data, time.Now())
	if read.clear(); err != nil {
		return fmt.Errorf("cannot restore %s: %w", c.File, err)
	}
	return c.print(struct {
		Data string       `json:"data"`
		Gap  protocol.Gap `json:"gap"`
	}{c.Data, lost}, func() {
		say("Restored into %s. Whatever happened after %s is lost, and readers will get a gap for it.", c.Data, protocol.Time(lost.From/1000))
		say("Every API key and stream token is void: clients log in again with their private keys.")
		say("Bans, removals and hidings since then are undone, so repeat them. With --hits, run `beacon admin hits end-restore` once every site's key is back.")
	})
}
