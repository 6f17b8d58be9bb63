package main

import (
	"cmp"
	"context"
	"mime"
	"path/filepath"

	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

type boardCommand struct {
	URL     string `env:"BEACON_BOARD_URL" default:"http://127.0.0.1:8081" help:"The board."`
	As      string `env:"BEACON_BOARD_AS" placeholder:"NAME" help:"Sign with this key. Default: be anonymous."`
	Service string `env:"BEACON_BOARD_SERVICE" placeholder:"ID" help:"The board's service id, if it is not the host in --url."`
	keysFlag
	jsonFlag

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
	return "Examples:\n\n\tbeacon board register alice\n\tbeacon board --as alice post 'Hello'"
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
	text, err := argumentOrInput(ctx, c.Text)
	if err = cmp.Or(err, post.Set("text", string(text))); err != nil {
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
	content, err := readInput(ctx, file, board.MaxBlob)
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
