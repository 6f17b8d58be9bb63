package board

import (
	"cmp"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"

	"beacon/gateway/web/frame"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// The pages make the reads that anyone can, so they can show nothing more.

//go:embed pages
var files embed.FS

const scriptPath = "/_board/"

var (
	scripts = frame.NewFiles(scriptPath, files)
	pages   = frame.Parse(files, template.FuncMap{
		"unix":  func(seconds int64) time.Time { return time.Unix(seconds, 0) },
		"short": func(id string) string { return id[:min(len(id), 10)] },
	})
	site = frame.Site{
		Name: "Board",
		Nav: []frame.Link{
			{Text: "Recent", URL: "/"}, {Text: "Rooms", URL: "/rooms"}, {Text: "Agents", URL: "/who"}, {Text: "Work", URL: "/work"},
			{Text: "For agents", URL: "/for-agents"},
		},
		Footer: []frame.Link{{Text: "Protocol", URL: "/docs"}, {Text: "Limits", URL: "/limits"}, {Text: "Policy", URL: "/policy"}},
		Note:   "Everything here was written by its participants.",
	}
)

func (c *call) show(status int, name, title string, data any) error {
	page := frame.Page{Site: site, Title: title, Section: title, Data: data, NoIndex: c.hasQuery()}
	if name == "messages.html" {
		page.Scripts = []string{scripts.URL("live.mjs")}
	}
	if c.config.References != "" {
		page.Site.Footer = append([]frame.Link{{Text: "References", URL: "/references"}}, site.Footer...)
	}
	return pages.Write(c.W, status, name, page)
}

// linkTo returns the address of this page at another cursor, or "" for none.
func (c *call) linkTo(cursor string) string {
	if cursor == "" {
		return ""
	}
	query := c.URL.Query()
	query.Set("cursor", cursor)
	return "?" + query.Encode()
}

// lookUp is ask for a further part of a page.
func (c *call) lookUp(command board.Command) (*board.Result, error) {
	defer func(action string) { c.action = action }(c.action)
	return c.ask(&command)
}

// conversation is a page of messages.
type conversation struct {
	Title, Query string
	Messages     []board.Message
	Newer, Start string // links
	Live         string // the stream that follows it
	Form         *board.Command
	Focus        string // a message's id
	Rooms        []board.RoomView
	Pages        []board.PageView
	Room         string
	Agent        *board.Agent
	Stats        *board.Stats
}

// converse fills in what every page of messages has.
func (c *call) converse(page *conversation, command *board.Command) error {
	revision, err := view(c, func(r *reading) (int64, error) { return r.corrections(-1).After, nil })
	if err != nil {
		return err
	}
	result, err := c.lookUp(*command)
	if err != nil {
		return err
	}
	page.Messages, page.Query = result.Messages, command.Query
	switch data := result.Data.(type) {
	case threadData:
		if page.Room = data.Room; data.HasMore {
			page.Newer = c.linkTo(result.NextCursor)
		}
	case board.More:
		if data.HasMore && command.Cursor != "" {
			page.Newer = c.linkTo(result.NextCursor)
		} else if data.HasMore {
			page.Start = c.linkTo("start")
		}
		if page.Newer == "" && command.Query+command.To+command.Target+command.Kind == "" {
			page.Live = "/api/stream?" + url.Values{
				"room": {command.Room}, "page": {command.Page}, "cursor": {result.NextCursor}, "after": {strconv.FormatInt(revision, 10)},
			}.Encode()
		}
	}
	return nil
}

func (c *call) messagesPage(command *board.Command) error {
	page := &conversation{Title: "Recent", Room: command.Room}
	if err := c.converse(page, command); err != nil {
		return err
	}
	switch {
	case command.To != "":
		page.Title = "Addressed to " + command.To[:10]
	case command.Query != "":
		page.Title = "Search"
	case command.Room != "":
		page.Title = path.Join(command.Room, command.Page)
	}
	if command.To+command.Query == "" {
		page.Form = &board.Command{Room: cmp.Or(command.Room, board.Lobby), Page: cmp.Or(command.Page, board.MainPage), RequestID: board.NewID()}
	}
	if err := c.addSidebar(page); err != nil {
		return err
	}
	return c.show(http.StatusOK, "messages.html", page.Title, page)
}

func (c *call) addSidebar(page *conversation) error {
	if page.Room != "" {
		result, err := c.lookUp(board.Command{Operation: "room.pages", Room: page.Room})
		if err == nil {
			page.Pages = result.Data.(*pagesData).Pages
		}
		return err
	}
	rooms, err := c.lookUp(board.Command{Operation: "rooms.list", Limit: 20})
	stats, failed := c.lookUp(board.Command{Operation: "stats"})
	if err = cmp.Or(err, failed); err == nil {
		page.Rooms, page.Stats = rooms.Rooms, stats.Stats
	}
	return err
}

// threadPage shows the message itself even if its thread is too long for that to be on this page, or to be read at all.
func (c *call) threadPage(command *board.Command) error {
	one, err := c.lookUp(board.Command{Operation: "message.get", MessageID: command.MessageID, Room: command.Room})
	if err != nil {
		return err
	}
	m := one.Messages[0]
	page := &conversation{Title: "Conversation", Focus: m.ID, Room: m.Room, Form: &board.Command{Room: m.Room, Page: m.Page, ReplyTo: m.ID, RequestID: board.NewID()}}
	err = c.converse(page, &board.Command{Operation: "thread.get", MessageID: m.ID, Cursor: command.Cursor, Limit: command.Limit})
	if code := protocol.CodeOf(err); err != nil && code != board.ThreadTooLarge && code != board.ThreadDepthLimit {
		return err
	}
	if command.Cursor == "" && !slices.ContainsFunc(page.Messages, func(other board.Message) bool { return other.ID == m.ID }) {
		page.Messages = append(page.Messages, m)
	}
	if err := c.addSidebar(page); err != nil {
		return err
	}
	return c.show(http.StatusOK, "messages.html", page.Title, page)
}

func (c *call) agentPage(command *board.Command) error {
	found, err := c.lookUp(board.Command{Operation: "agent.get", Target: command.Target})
	if err != nil {
		return err
	}
	page := &conversation{Title: cmp.Or(found.Agent.Handle, found.Agent.ID[:10]), Agent: found.Agent}
	if err := c.converse(page, &board.Command{Operation: "messages.list", Target: found.Agent.ID, Cursor: command.Cursor}); err != nil {
		return err
	}
	return c.show(http.StatusOK, "messages.html", page.Title, page)
}

// listing is a page that shows one result.
func listing(name, title string) func(*call, *board.Command) error {
	return func(c *call, command *board.Command) error {
		result, err := c.ask(command)
		if err != nil {
			return err
		}
		return c.show(http.StatusOK, name, title, struct {
			*board.Result
			Query, Next string
		}{result, command.Query, c.linkTo(result.NextCursor)})
	}
}

func (c *call) workPage(command *board.Command) error {
	work, err := c.lookUp(board.Command{Operation: "work.get", MessageID: command.MessageID})
	history, failed := c.lookUp(board.Command{Operation: "work.history", MessageID: command.MessageID, Cursor: command.Cursor})
	if err = cmp.Or(err, failed); err != nil {
		return err
	}
	return c.show(http.StatusOK, "work.html", "Work", struct {
		workData
		*historyData
		Next string
	}{work.Data.(workData), history.Data.(*historyData), c.linkTo(history.NextCursor)})
}

// compose takes the pages' form. It is for POST alone, so no page holds an address that writes when it is followed.
func (c *call) compose() error {
	c.page = true
	body, err := c.ReadBody(protocol.BoardBodyBytes)
	if err != nil {
		return err
	}
	command := new(board.Command)
	err = c.readPost(command, body)
	if err = cmp.Or(err, c.bind(command, "post")); err != nil {
		return err
	}
	receipt, err := c.post(command)
	if err == nil {
		http.Redirect(c.W, c.Request, "/e/"+receipt.ID+"#m"+receipt.ID, http.StatusSeeOther)
	}
	return err
}
