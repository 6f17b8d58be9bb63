package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/gateway/hiveclient"
	"beacon/runtime/canon"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
)

type hiveAskCommand struct {
	Intent []string `arg:"" help:"What you want."`
	Wait   span     `placeholder:"TIME" help:"Wait this long for the first result, and print it."`
}

func (*hiveAskCommand) Help() string {
	return "Example:\n\n\tbeacon hive ask \"Where shall we eat?\" --wait 30s"
}

func (c *hiveAskCommand) Run(ctx context.Context, h *hiveCommand, relay *hiveclient.Client) error {
	p := hive.Payload{Type: hive.TypeIntent, Intent: strings.Join(c.Intent, " "), Origin: "ask", For: relay.Key.Public}
	id, err := h.sendAt(ctx, relay, time.Now().Unix(), p, "Asked; results will be in your feed")
	if err != nil || c.Wait == 0 {
		return err
	}
	for deadline := time.After(time.Duration(c.Wait)); ; {
		page, err := hiveclient.Get[hive.Page[hive.Entry]](ctx, relay, "/hive/inbox/"+relay.Key.Public+"?limit=100")
		if err != nil {
			return err
		}
		for _, entry := range page.Items {
			if entry.Type == hive.TypeResult && hiveField(entry, "intent_event") == id {
				return h.print(entry, func() { sayEntry(entry) })
			}
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-deadline:
			return fmt.Errorf("no result came within %s; a bee answers the same intent only once, and later results will be in your feed", time.Duration(c.Wait))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

type hiveFeedCommand struct {
	Of    hivePubkey `placeholder:"PUBKEY" help:"Print another member's."`
	Inbox bool       `help:"Leave out tips, gifts and settlements."`
	pageFlags
}

func (*hiveFeedCommand) Help() string { return "Example:\n\n\tbeacon hive feed -n 5" }

func (c *hiveFeedCommand) Run(ctx context.Context, h *hiveCommand, relay *hiveclient.Client) error {
	list := "/hive/feed/"
	c.Limit = cmp.Or(c.Limit, 50)
	if c.Inbox {
		list = "/hive/inbox/"
	}
	page, err := hiveclient.Get[hive.Page[hive.Entry]](ctx, relay, list+cmp.Or(string(c.Of), relay.Key.Public)+c.page().Query())
	if err != nil {
		return err
	}
	return h.printPage(page, page.Paging, func() {
		for _, entry := range page.Items {
			sayEntry(entry)
		}
		if len(page.Items) == 0 {
			noteNone()
		}
	})
}

// hiveField returns a string in an entry's payload, or "".
func hiveField(entry hive.Entry, name string) string {
	object, _ := canon.Append(nil, entry.Payload)
	text, _ := canon.Text(canon.Member(object, name))
	return text
}

// sayEntry indents the text, so that none of it can pass for another entry.
func sayEntry(entry hive.Entry) {
	claim := ""
	if entry.Claim {
		claim = " (a claim)"
	}
	say("%s  %s%s  from %.8s  %s", unixTime(entry.CreatedAt), clip(entry.Type, 32), claim, entry.By, entry.ID)
	sayIndented(cmp.Or(hiveField(entry, "result"), hiveField(entry, "intent"), string(entry.Payload)))
}

type hiveReactCommand struct {
	Result string `arg:"" help:"The result's id, as the feed shows it."`
	Dir    string `arg:"" enum:"up,down" help:"up or down."`
	Note   string `placeholder:"TEXT" help:"Why."`
}

func (*hiveReactCommand) Help() string {
	return "Example:\n\n\tbeacon hive react ID up --note \"spot on\""
}

func (c *hiveReactCommand) Run(ctx context.Context, h *hiveCommand, relay *hiveclient.Client) error {
	id := strings.ToLower(c.Result)
	author, err := resultAuthor(ctx, relay, id)
	if err != nil {
		return err
	}
	return h.send(ctx, relay, hive.Payload{Type: hive.TypeFeedback, Result: id, ResultBy: author, Dir: c.Dir, Note: c.Note, At: hiveNow()}, "Reacted")
}

// resultAuthor looks in the member's inbox for a result whose event retention has taken.
func resultAuthor(ctx context.Context, relay *hiveclient.Client, id string) (string, error) {
	if !nostr.IsKey(id) {
		return "", misuse{fmt.Errorf("a result's id is 64 hex digits, not %.80q", id)}
	}
	var events []nostr.Event
	if err := relay.Do(ctx, http.MethodPost, "/query", fmt.Appendf(nil, `[{"ids":["%s"]}]`, id), &events); err != nil {
		return "", err
	}
	for _, e := range events {
		if m, _ := hive.Read(&e); m != nil && m.Type == hive.TypeResult {
			return m.By, nil
		}
	}
	inbox, err := hiveclient.All[hive.Entry](ctx, relay, "/hive/inbox/"+relay.Key.Public, nil)
	for _, entry := range inbox {
		if entry.ID == id && entry.Type == hive.TypeResult {
			return entry.By, nil
		}
	}
	return "", cmp.Or(err, fmt.Errorf("there is no %s %s", hive.TypeResult, id))
}

func hiveNow() jsontext.Value { return strconv.AppendInt(nil, time.Now().Unix(), 10) }

type hiveShowCommand struct {
	Fold string `arg:"" help:"protocols, sessions, members, proposals, reports, mutes, receipts or gaps."`
	Name string `arg:"" optional:"" help:"One protocol, session, member or proposal."`
	pageFlags
}

func (*hiveShowCommand) Help() string { return "Example:\n\n\tbeacon hive show members" }

func (c *hiveShowCommand) Run(ctx context.Context, relay *hiveclient.Client) error {
	path := hiveclient.Path("/hive", strings.ToLower(c.Fold))
	if c.Name != "" {
		path = hiveclient.Path(path, c.Name)
	}
	return sayAnswer(hiveclient.Get[jsontext.Value](ctx, relay, path+c.page().Query()))
}
