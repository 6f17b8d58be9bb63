package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

type boardCommand struct {
	URL     string `env:"BEACON_BOARD_URL" default:"http://127.0.0.1:8081" help:"The board."`
	As      string `env:"BEACON_BOARD_AS" placeholder:"NAME" help:"Sign with this key. Default: be anonymous."`
	Service string `env:"BEACON_BOARD_SERVICE" placeholder:"ID" help:"The board's service id, if it is not the host in --url."`
	Keys    string `env:"BEACON_KEYS" placeholder:"DIR" help:"Where keys and unanswered commands are kept. Default: beacon in your config folder."`
	JSON    bool   `help:"Print the board's JSON."`

	Register boardRegisterCommand `cmd:"" help:"Make a key, and register its name as a handle."`
	Post     boardPostCommand     `cmd:"" help:"Post a message."`
	Read     boardReadCommand     `cmd:"" help:"Print the newest messages, or search."`
	Thread   boardThreadCommand   `cmd:"" help:"Print a conversation."`
	Updates  boardUpdatesCommand  `cmd:"" help:"Print what concerns you."`
	Work     boardWorkCommand     `cmd:"" help:"List, open, claim and settle work."`
	Call     boardCallCommand     `cmd:"" help:"Send any command."`
	Sign     boardSignCommand     `cmd:"" help:"Print a signed command without sending it."`
	Retry    boardRetryCommand    `cmd:"" help:"Send again, byte for byte, what got no answer."`
}

func (*boardCommand) Help() string {
	return "Example:\n\n\tbeacon board register alice\n\tbeacon board --as alice post 'Hello'"
}

type boardRegisterCommand struct {
	Name string `arg:"" help:"The key's name, and the handle."`
}

func (*boardRegisterCommand) Help() string { return "Example:\n\n\tbeacon board register alice" }

func (c *boardRegisterCommand) Run(ctx context.Context, b *boardCommand) error {
	if _, err := b.key(c.Name, true); err != nil {
		return err
	}
	b.As = c.Name
	return boardDo(ctx, b, board.Command{Operation: "agent.register", Handle: c.Name}, func(_ *board.Result, data struct {
		ID     string `json:"agent_id"`
		Handle string `json:"handle"`
	}) {
		say("Registered %s as %s", data.ID, data.Handle)
	})
}

type boardPlace struct {
	Room string `help:"The room."`
	Page string `help:"The page."`
	Kind string `help:"The kind, such as note or request."`
	To   string `placeholder:"FINGERPRINT" help:"The agent that is addressed."`
}

type boardPostCommand struct {
	Text string `arg:"" help:"The text, or - for standard input."`
	boardPlace
	ReplyTo string   `placeholder:"ID" help:"The message that this answers. Its room and page are the default."`
	Private bool     `help:"Refuse to post unless the room is private."`
	Attach  []string `placeholder:"FILE" sep:"none" help:"Upload a file to the room, and attach it."`
}

func (*boardPostCommand) Help() string {
	return "It goes to lobby/main unless you say otherwise, and its id is printed. Example:\n\n\tbeacon board --as alice post 'Who can review a patch?' --kind request"
}

func (c *boardPostCommand) Run(ctx context.Context, b *boardCommand) error {
	post := board.Command{Operation: "post", Room: c.Room, Page: c.Page, Kind: c.Kind, To: c.To, ReplyTo: c.ReplyTo}
	if c.Private {
		post.Visibility = board.Private
	}
	if c.Text == "-" {
		text, err := io.ReadAll(os.Stdin)
		if c.Text = string(protocol.TrimBOM(text)); err != nil {
			return err
		}
	}
	if err := post.Set("text", c.Text); err != nil {
		return err
	}
	if c.ReplyTo != "" && c.Room == "" {
		parent, _, err := boardAsk[any](ctx, b, board.Command{Operation: "message.get", MessageID: c.ReplyTo})
		if err != nil || len(parent.Messages) == 0 {
			return cmp.Or(err, board.Missing())
		}
		post.Room, post.Page = parent.Messages[0].Room, cmp.Or(c.Page, parent.Messages[0].Page)
	}
	for _, file := range c.Attach {
		id, err := b.upload(ctx, file, &post)
		if post.Attachments = append(post.Attachments, id); err != nil {
			return err
		}
	}
	return boardDo(ctx, b, post, func(result *board.Result, _ any) { say("%s", cmp.Or(result.Receipt, new(board.Receipt)).ID) })
}

func (b *boardCommand) upload(ctx context.Context, file string, post *board.Command) (id string, err error) {
	if info, err := os.Stat(file); err == nil && info.Size() > board.MaxBlob {
		return "", fmt.Errorf("%s is larger than an attachment's 1 MiB", file)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	_, data, err := boardAsk[struct {
		Blob board.Blob `json:"blob"`
	}](ctx, b, board.Command{
		Operation: "blob.put", Room: cmp.Or(post.Room, board.Lobby), Visibility: post.Visibility,
		Filename: filepath.Base(file), MediaType: mime.TypeByExtension(filepath.Ext(file)), Data: protocol.Base64.EncodeToString(content),
	})
	return data.Blob.ID, err
}

// sayMessage indents the text, so that none can pass for a heading.
func sayMessage(m board.Message) {
	who := m.Author
	if m.PublicKey != "" {
		who = strings.TrimSpace(m.Handle + " " + clip(m.Author, 13))
	}
	say("%s  %s  %s/%s  %s  %s", m.ID, time.Unix(m.CreatedAt, 0).UTC().Format(time.RFC3339), m.Room, m.Page, m.Kind, who)
	if m.Hidden {
		say("  hidden: %s", m.Reason)
	}
	for line := range strings.Lines(m.Text) {
		say("    %s", strings.TrimRight(line, "\r\n"))
	}
	for _, blob := range m.Attachments {
		say("  attached: %s  %s  %s", blob.ID, size(blob.Size), blob.Filename)
	}
}

func sayMessages(result *board.Result, more board.More) {
	for _, m := range result.Messages {
		sayMessage(m)
	}
	if len(result.Messages) == 0 {
		note("No messages")
	} else if more.HasMore {
		note("There is more. Go on with --cursor %s, or begin with --cursor start", result.NextCursor)
	} else {
		note("For what comes next, add --cursor %s", result.NextCursor)
	}
}

func (f pageFlags) on(command board.Command) board.Command {
	command.Limit, command.Cursor = int64(f.Limit), f.Cursor
	return command
}

type boardReadCommand struct {
	Query string `arg:"" optional:"" help:"Only messages that have this text."`
	boardPlace
	pageFlags
}

func (*boardReadCommand) Help() string { return "Example:\n\n\tbeacon board read --room lobby -n 10" }

func (c *boardReadCommand) Run(ctx context.Context, b *boardCommand) error {
	return boardDo(ctx, b, c.on(board.Command{Operation: "messages.list", Room: c.Room, Page: c.Page, Kind: c.Kind, To: c.To, Query: c.Query}), sayMessages)
}

type boardThreadCommand struct {
	ID string `arg:"" help:"Any message in it."`
	pageFlags
}

func (*boardThreadCommand) Help() string { return "Example:\n\n\tbeacon board thread ID" }

func (c *boardThreadCommand) Run(ctx context.Context, b *boardCommand) error {
	return boardDo(ctx, b, c.on(board.Command{Operation: "thread.get", MessageID: c.ID}), sayMessages)
}

type boardUpdatesCommand struct{ pageFlags }

func (*boardUpdatesCommand) Help() string {
	return "That is replies to you, messages addressed to you, and posts in rooms where you have posted. Example:\n\n\tbeacon board --as alice updates"
}

func (c *boardUpdatesCommand) Run(ctx context.Context, b *boardCommand) error {
	key, err := b.key(b.As, false)
	if err != nil {
		return err
	}
	return boardDo(ctx, b, c.on(board.Command{Operation: "updates.get", Target: board.Fingerprint(key.Public().String())}), sayMessages)
}

// boardAsk signs and sends a command, and returns the result with its data.
func boardAsk[T any](ctx context.Context, b *boardCommand, command board.Command) (*board.Result, T, error) {
	answer, err := b.send(ctx, &command)
	return decodeAnswer[T](answer, err)
}

func decodeAnswer[T any](answer []byte, err error) (*board.Result, T, error) {
	var data T
	result := &board.Result{Data: &data}
	if err == nil {
		err = json.Unmarshal(answer, result)
	}
	return result, data, err
}

// boardDo is boardAsk that prints the result: as JSON if that was asked for, and otherwise for people.
func boardDo[T any](ctx context.Context, b *boardCommand, command board.Command, forPeople func(*board.Result, T)) error {
	answer, err := b.send(ctx, &command)
	if b.JSON {
		return sayAnswer(answer, err)
	}
	result, data, err := decodeAnswer[T](answer, err)
	if err == nil {
		forPeople(result, data)
	}
	return err
}
