package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/gateway/client"
	"beacon/persistence/folder"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// How `beacon board` signs and sends. A command that writes is on disk before it is sent, and stays there until the
// board has given its verdict, so that it can be sent again exactly.

var errNoBoardKey = errors.New("this needs a key: name one with --as, or make one with `board register NAME`")

// dir returns a folder under that of the board's keys.
func (b *boardCommand) dir(parts ...string) (string, error) {
	root := b.Keys
	if root == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return "", fmt.Errorf("%w; say where keys go with --keys", err)
		}
		root = filepath.Join(config, "beacon")
	}
	dir := filepath.Join(append([]string{root, "board"}, parts...)...)
	return dir, os.MkdirAll(dir, 0o700)
}

// key reads a key, after making it if that is asked for and there is none.
func (b *boardCommand) key(name string, create bool) (*signing.Key, error) {
	if name = protocol.Fold(name); name == "" {
		return nil, errNoBoardKey
	} else if !board.IsSlug(name) {
		return nil, fmt.Errorf("a key's name has only letters, digits, _ and -, unlike %q", name)
	}
	dir, err := b.dir()
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, name+".key")
	if create {
		if err := folder.WriteNew(file, signing.NewKey().PEM()); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	pem, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no key for %s in %s; run: %s board register %[1]s", name, dir, self())
	} else if err != nil {
		return nil, err
	}
	key, err := signing.ParseKey(pem)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", file, err)
	}
	return key, nil
}

// service returns the id to sign for. A board that could name any could pass a signed command on to another.
func (b *boardCommand) service(ctx context.Context) (string, error) {
	node, err := client.New(b.URL)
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

func (b *boardCommand) send(ctx context.Context, command *board.Command) ([]byte, error) {
	if err := b.seal(ctx, command, ""); err != nil {
		return nil, err
	}
	return b.deliver(ctx, command)
}

func (b *boardCommand) outbox() (string, error) {
	return b.dir("outbox", url.QueryEscape(protocol.Fold(strings.TrimRight(b.URL, "/"))))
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

// exchange makes one request, which is a POST if it has a body. A refusal is a *protocol.Error.
func (b *boardCommand) exchange(ctx context.Context, path string, body []byte) ([]byte, error) {
	node, err := client.New(b.URL)
	if err != nil {
		return nil, err
	}
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, node.URL().String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := node.HTTP.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach a board at %s (a node serves one with --board): %w", b.URL, errors.Unwrap(err))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 16<<20))
	if err != nil || response.StatusCode == http.StatusOK {
		return answer, err
	}
	var refused struct {
		OK    *bool           `json:"ok"`
		Error *protocol.Error `json:"error"`
	}
	if json.Unmarshal(answer, &refused) != nil || refused.OK == nil || refused.Error == nil {
		return nil, fmt.Errorf("%s answered %s, and not as a board; give the address of --board with --url", b.URL, response.Status)
	}
	return nil, refused.Error
}
