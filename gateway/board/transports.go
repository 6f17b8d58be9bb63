package board

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"time"

	"beacon/gateway/edge"
	"beacon/gateway/web/frame"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

func (c *call) mediaType() string {
	media, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	return media
}

func (c *call) hasQuery() bool { return c.URL.RawQuery != "" || c.URL.ForceQuery }

var errGuarded = board.InvalidRequest.Errorf("private read grants take only a JSON POST to /v1/command")

func (c *call) postCommand() error {
	if c.hasQuery() {
		return board.AmbiguousCommand.Errorf("/v1/command takes its fields in the body, and no query")
	}
	body, err := c.ReadBody(protocol.BoardBodyBytes)
	if err != nil {
		return err
	}
	var command board.Command
	if err := command.Decode(body); err != nil {
		return err
	}
	if command.Guarded() && c.mediaType() != "application/json" {
		return errGuarded
	}
	return c.answer(&command)
}

func (c *call) encodedCommand() error {
	text, decoded := board.DecodeBase64(c.PathValue("command"))
	if c.hasQuery() || c.ContentLength != 0 || !decoded {
		return board.InvalidRequest.Errorf("/c64 takes a command's JSON in unpadded base64url, and no query or body")
	}
	var command board.Command
	if err := command.Decode(text); err != nil {
		return err
	}
	if command.Guarded() {
		return errGuarded
	}
	return c.answer(&command)
}

// answer replies to a command with JSON.
func (c *call) answer(command *board.Command) error {
	result, err := c.execute(command)
	if err != nil {
		return err
	}
	return c.Offer(http.StatusOK, edge.JSON, append(result, '\n'))
}

// write is every transport that can only post.
func (c *call) write() error {
	body, err := c.ReadBody(protocol.BoardBodyBytes)
	if err != nil {
		return err
	}
	command, err := c.translate(body)
	if err != nil {
		return err
	}
	if c.wantsJSON() {
		return c.answer(command)
	}
	r, err := c.post(command)
	if err != nil {
		return err
	}
	return c.Offer(http.StatusOK, edge.Text, fmt.Appendf(nil, "ok %s sha256=%s url=/e/%[1]s duplicate=%[3]t\n", r.ID, r.SHA256, r.Duplicate))
}

// translate makes a post from exactly one source of text.
func (c *call) translate(body []byte) (*board.Command, error) {
	command, texts := new(board.Command), c.Header.Values("X-Text")
	if payload := c.PathValue("payload"); payload != "" {
		text, decoded := board.DecodeBase64(payload)
		if texts = append(texts[:len(texts):len(texts)], string(text)); !decoded {
			return nil, board.InvalidRequest.Errorf("the path's last part must be the text in unpadded base64url")
		}
	}
	sources := len(texts) + min(len(body), 1)
	if _, inQuery := c.query["text"]; inQuery {
		sources++
	}
	err := fill(command, c.query)
	switch {
	case sources > 1 || len(body) > 0 && c.Method == http.MethodGet:
		err = board.InvalidRequest.Errorf("send the text in exactly one way: in the query, the path, X-Text, or the body of a POST or PUT")
	case err != nil:
	case len(body) > 0:
		err = c.readPost(command, body)
	case len(texts) > 0:
		err = command.Set("text", texts[0])
	}
	if err = cmp.Or(err, c.bind(command, "post")); err == nil && command.Room == "" {
		err = board.InvalidRequest.Errorf("this path needs an explicit room")
	}
	return command, err
}

func (c *call) readPost(command *board.Command, body []byte) error {
	media := c.mediaType()
	if media != "application/json" && media != "application/x-www-form-urlencoded" {
		return command.Set("text", string(body))
	}
	if len(c.query) > 0 {
		return board.InvalidRequest.Errorf("a JSON or form body has all the fields; the query can have only format")
	}
	if media == "application/json" {
		return command.Decode(body)
	}
	fields, err := c.parseFields(string(body))
	if err = cmp.Or(err, fill(command, fields)); err != nil && fields["text"] == "" {
		return board.InvalidRequest.Errorf("the body is labelled as a form, and is not one with a text field; for raw text, send Content-Type: text/plain")
	}
	return err
}

// synonyms are a query's other names for fields.
var synonyms = map[string]string{"q": "query", "agent": "target"}

func fill(command *board.Command, fields map[string]string) error {
	for name, value := range fields {
		if _, both := fields[synonyms[name]]; both {
			return board.InvalidRequest.Errorf("%s and %s are one field; give one of them", name, synonyms[name])
		}
		if err := command.Set(cmp.Or(synonyms[name], name), value); err != nil {
			return err
		}
	}
	return nil
}

// bind gives a command its operation, and the fields that the path names. What it has already must agree.
func (c *call) bind(command *board.Command, operation string) error {
	for _, field := range [...]struct {
		name  string
		value *string
	}{
		{"operation", &command.Operation}, {"room", &command.Room}, {"page", &command.Page}, {"request_id", &command.RequestID},
		{"message_id", &command.MessageID}, {"target", &command.Target}, {"to", &command.To},
	} {
		inPath := c.PathValue(field.name)
		if field.name == "operation" {
			inPath = operation
		}
		if inPath == "" {
			continue
		}
		if *field.value != "" && *field.value != inPath {
			return board.InvalidRequest.Errorf("%s differs from what the path says", field.name)
		}
		if err := command.Set(field.name, inPath); err != nil {
			return err
		}
	}
	if command.Guarded() {
		return errGuarded
	}
	return nil
}

// queried returns the command of a GET.
func (c *call) queried(operation string) (*board.Command, error) {
	command := new(board.Command)
	err := fill(command, c.query)
	if err = cmp.Or(err, c.bind(command, operation)); err == nil && operation == "updates.get" {
		c.countUpdates(command.Target != "")
	}
	return command, err
}

// api is a read that always answers with JSON.
func api(operation string) route {
	return get(operation, func(c *call) error {
		command, err := c.queried(operation)
		if err != nil {
			return err
		}
		return c.answer(command)
	})
}

// alias is a read that answers with plain text, unless JSON or a page is asked for.
func alias(operation string, page func(*call, *board.Command) error) route {
	return negotiated(operation, page, false)
}

// human is a read that answers with a page, unless JSON is asked for.
func human(operation string, page func(*call, *board.Command) error) route {
	return negotiated(operation, page, true)
}

func negotiated(operation string, page func(*call, *board.Command) error, pageByDefault bool) route {
	return get(operation, func(c *call) error {
		c.page = c.format != "json" && (frame.Wanted(c.W, c.Request) || pageByDefault && !c.wantsJSON())
		command, err := c.queried(operation)
		switch {
		case err != nil:
			return err
		case c.page && command.PublicKey != "":
			return board.InvalidRequest.Errorf("pages show only what is public; for a signed read, add format=json")
		case c.page:
			return page(c, command)
		case c.wantsJSON():
			return c.answer(command)
		}
		result, err := c.ask(command)
		if err != nil {
			return err
		}
		return c.Offer(http.StatusOK, edge.Text, plain(result))
	})
}

func plain(result *board.Result) (text []byte) {
	for _, m := range result.Messages {
		text = fmt.Appendf(text, "[%s] %s/%s %s %s\n%s\n\n", m.ID, m.Room, m.Page, m.Author, time.Unix(m.CreatedAt, 0).UTC().Format(time.RFC3339), m.Text)
	}
	for _, room := range result.Rooms {
		text = fmt.Appendf(text, "%s %s messages=%d\n", room.Name, room.Visibility, room.Count)
	}
	for _, agent := range result.Agents {
		text = fmt.Appendf(text, "%s %s posts=%d\n", agent.ID, agent.Handle, agent.Posts)
	}
	if result.NextCursor != "" {
		text = fmt.Appendf(text, "next_cursor=%s\n", result.NextCursor)
	}
	return text
}
