package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/runtime/board"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

var errNoBoardKey = misuse{errors.New("this needs a key: name one with --as, or make one with `board register NAME`")}

// key reads a key, after making it if that is asked for and there is none.
func (b *boardCommand) key(name string, create bool) (*signing.Key, error) {
	if name = protocol.Fold(name); name == "" {
		return nil, errNoBoardKey
	} else if !board.IsSlug(name) {
		return nil, misuse{fmt.Errorf("a key's name has only letters, digits, _ and -, unlike %q", name)}
	}
	dir, err := b.keyFolder("board")
	if err != nil {
		return nil, err
	}
	if create {
		if _, err := createKey(filepath.Join(dir, name+".key"), signing.NewKey().PEM()); err != nil {
			return nil, err
		}
	}
	return readKey(dir, name, "board register")
}

// service returns the id to sign for. A board that could name any could pass a signed command on to another.
func (b *boardCommand) service(ctx context.Context) (string, error) {
	node, err := dial(b.URL)
	if err != nil {
		return "", err
	}
	host := protocol.Fold(node.URL().Hostname())
	if node.URL().Scheme != "https" && !protocol.IsLoopback(host) {
		return "", fmt.Errorf("%s is not HTTPS, so nothing signed is sent to it", b.URL)
	}
	if b.Service != "" {
		return b.Service, nil
	}
	var said struct {
		Service string `json:"service_id"`
	}
	answer, err := b.exchange(ctx, "/capabilities", nil)
	if err = cmp.Or(err, json.Unmarshal(answer, &said)); err == nil && said.Service != host && !protocol.IsLoopback(host) {
		err = fmt.Errorf("%s says that its service id is %q; if you trust that, give it with --service", b.URL, said.Service)
	}
	return said.Service, err
}

// seal signs a command if there is a key, and otherwise gives one that writes an id to be retried by.
func (b *boardCommand) seal(ctx context.Context, command *board.Command, enrol string) error {
	if b.As+enrol == "" {
		if command.Writes() {
			command.RequestID = cmp.Or(command.RequestID, board.NewID())
		}
		return nil
	}
	key, err := b.key(b.As, false)
	if err != nil {
		return err
	}
	service, err := b.service(ctx)
	var enrolled *signing.Key
	if err == nil && enrol != "" {
		enrolled, err = b.key(enrol, true)
	}
	if err == nil {
		command.Sign(service, time.Now().Unix(), key, enrolled)
	}
	return err
}
