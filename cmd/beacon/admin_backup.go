package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"beacon/persistence/backup"
	"beacon/persistence/folder"
	"beacon/persistence/store"
)

type backupCommand struct {
	File string `arg:"" help:"The file to make. It holds the server key, so it gets mode 0600."`
}

func (*backupCommand) Help() string {
	return "The node goes on running. Example:\n\n\tbeacon admin backup beacon-$(date +%F).backup"
}

func (c *backupCommand) Run(ctx context.Context, admin *adminCommand) error {
	if _, err := os.Lstat(c.File); err == nil {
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
		return fmt.Errorf("cannot back up to %s: %w", c.File, err)
	}
	return admin.print(struct {
		File  string `json:"file"`
		Bytes int64  `json:"bytes"`
		Seq   uint64 `json:"seq"`
	}{c.File, int64(copied.bytes), header.Seq}, func() {
		say("Wrote %s (%s), with everything up to seq %d", c.File, copied.bytes, header.Seq)
	})
}
