package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"beacon/persistence/backup"
	"beacon/persistence/folder"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

type backupCommand struct {
	File string `arg:"" help:"The file to make. It holds the server key, so it gets mode 0600."`
}

func (*backupCommand) Help() string {
	return "The node goes on running. Example:\n\n\tbeacon admin backup beacon-$(date +%F).backup"
}

func (c *backupCommand) Run(ctx context.Context, admin *adminCommand) error {
	if _, err := os.Lstat(c.File); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is there already, and a backup replaces nothing", c.File)
	}
	node, err := admin.client()
	if err != nil {
		return err
	}
	body, err := node.Download(ctx, "/admin/backup")
	if err != nil {
		return err
	}
	defer body.Close()
	copied := &counter{progress: newProgress(), doing: "Copying"}
	var header backup.Header
	// It is checked as it arrives, and gets its name only if it is whole.
	err = folder.WriteNewWith(c.File, func(file io.Writer) (err error) {
		header, err = backup.Read(io.TeeReader(body, io.MultiWriter(file, copied)), func([]store.Write) error { return nil })
		return err
	})
	if copied.clear(); err != nil {
		return err
	}
	if admin.JSON {
		return sayJSON(struct {
			File  string `json:"file"`
			Bytes int64  `json:"bytes"`
			Seq   uint64 `json:"seq"`
		}{c.File, int64(copied.bytes), header.Seq})
	}
	say("Wrote %s (%s), with everything up to seq %d", c.File, copied.bytes, header.Seq)
	return nil
}

type restoreCommand struct {
	File string `arg:"" help:"A file from beacon admin backup."`
	Data string `env:"BEACON_DATA" default:"./beacon-data" help:"An empty or absent folder."`
	JSON bool   `help:"Print JSON."`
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
	if c.JSON {
		return sayJSON(struct {
			Data string       `json:"data"`
			Gap  protocol.Gap `json:"gap"`
		}{c.Data, lost})
	}
	say("Restored into %s. Whatever happened after %s is lost, and readers will get a gap for it.", c.Data, protocol.Time(lost.From/1000))
	say("Every API key and stream token is void: clients log in again with their private keys.")
	return nil
}
