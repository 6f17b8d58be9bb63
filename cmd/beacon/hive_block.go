package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"beacon/persistence/folder"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// blocklist reads the file that has a public key on each line.
func (c *hiveCommand) blocklist() (blocked map[string]bool, file string, err error) {
	blocked = map[string]bool{}
	if file, err = c.path("blocked"); err != nil {
		return blocked, file, err
	}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return blocked, file, nil
	}
	for i, line := range strings.Split(string(protocol.TrimBOM(text)), "\n") {
		for word := range strings.FieldsSeq(line) {
			key, bad := nostr.ParsePubkey(word)
			if bad != nil {
				return blocked, file, fmt.Errorf("line %d of %s is not a public key of 64 hex digits, in UTF-8", i+1, file)
			}
			blocked[key] = true
		}
	}
	return blocked, file, err
}

type hiveBlockCommand struct {
	Pubkey hivePubkey `arg:"" help:"The public key."`
}

func (*hiveBlockCommand) Help() string {
	return "A running bee takes note within a tick. Examples:\n\n\tbeacon hive block PUBKEY\n\tbeacon hive unblock PUBKEY"
}

func (c *hiveBlockCommand) Run(h *hiveCommand, invoked *kong.Context) error {
	blocked, file, err := h.blocklist()
	if err != nil {
		return err
	}
	if blocked[string(c.Pubkey)] = true; invoked.Selected().Name == "unblock" {
		delete(blocked, string(c.Pubkey))
	}
	keys := slices.Sorted(maps.Keys(blocked))
	if err := folder.Replace(file, []byte(strings.Join(keys, "\n")+"\n")); err != nil {
		return err
	}
	return h.print(keys, func() { say("%s in %s", plural(len(keys), "key is blocked", "keys are blocked"), file) })
}
