package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/persistence/folder"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// A board command that writes is on disk before it is sent, and stays there until the board has given its verdict,
// so that it can be sent again exactly.

func (b *boardCommand) send(ctx context.Context, command *board.Command) ([]byte, error) {
	if err := b.seal(ctx, command, ""); err != nil {
		return nil, err
	}
	return b.deliver(ctx, command)
}

func (b *boardCommand) outbox() (string, error) {
	return b.keyFolder("board", "outbox", url.QueryEscape(protocol.Fold(strings.TrimRight(b.URL, "/"))))
}

// waiting lists the saved commands, oldest first.
func (b *boardCommand) waiting() (files []string, err error) {
	dir, err := b.outbox()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files, err
}

func (b *boardCommand) deliver(ctx context.Context, command *board.Command) ([]byte, error) {
	envelope, err := json.Marshal(command)
	if err != nil {
		return nil, err
	}
	if !command.Writes() {
		return b.exchange(ctx, "/v1/command", envelope)
	}
	dir, err := b.outbox()
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, fmt.Sprintf("%d-%.8s.json", time.Now().UnixNano(), board.NewID()))
	if err := folder.WriteNew(file, envelope); err != nil {
		return nil, err
	}
	return b.deliverSaved(ctx, file)
}

func (b *boardCommand) deliverSaved(ctx context.Context, file string) ([]byte, error) {
	envelope, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	answer, err := b.exchange(ctx, "/v1/command", envelope)
	if err != nil && !isFinal(err) {
		return nil, fmt.Errorf("%w; the command is saved, and `%s board retry` sends it again", err, self())
	}
	_ = os.Remove(file) // if it stays, a retry gets the same answer
	return answer, err
}

// isFinal reports whether an error is the board's verdict on a command, and not a failure to get one.
func isFinal(err error) bool {
	code := protocol.CodeOf(err)
	return code != "" && code != board.RequestRate && board.Status(code) < http.StatusInternalServerError
}
