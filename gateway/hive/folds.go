package hive

import (
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/persistence/hivestore"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// folds is each route under /hive/, with its query.
var folds = []struct {
	path  string
	query func(*call, hivestore.View) (any, error)
}{
	{"protocols", list(hive.Protocols, live)},
	{"protocols/{name}", one(hive.Protocols, itself)},
	{"sessions", (*call).sessions},
	{"sessions/{name}", one(hive.Sessions, withOffers)},
	{"members", list(hive.Members, profile)},
	{"members/{key}", (*call).member},
	{"inbox/{key}", list(hive.Inboxes, entry)},
	{"feed/{key}", list(hive.Feeds, entry)},
	{"reports", list(hive.Reports, itself)},
	{"mutes", list(hive.Mutes, itself)},
	{"proposals", list(hive.Proposals, tallied)},
	{"proposals/{name}", one(hive.Proposals, tallied)},
	{"proposals/{name}/votes", list(hive.Votes, itself)},
	{"receipts", list(hive.Receipts, entry)},
	{"gaps", list(hive.Gaps, entry)},
	{"bus", (*call).bus},
}

func foldRoutes() (routes []route) {
	var paths []string
	for _, fold := range folds {
		paths = append(paths, "/hive/"+fold.path)
		routes = append(routes, route{"GET /hive/" + fold.path, readers, func(c *call) error {
			body, err := read(c.Context(), c.relay, c.keys, func(view hivestore.View) (any, error) { return fold.query(c, view) })
			if err != nil {
				return err
			}
			return c.Reply(http.StatusOK, body)
		}})
	}
	return append(routes, route{"GET /hive", anyone, func(c *call) error { return c.Reply(http.StatusOK, hive.Page[string]{Items: paths}) }})
}

// A show turns a row into what a reply has for it, which is nil to leave it out.

func itself[T any](_ hivestore.View, row T) any { return row }

func live(_ hivestore.View, p hive.Protocol) any {
	if p.Tombstone {
		return nil
	}
	return p
}

func withOffers(view hivestore.View, s hive.Session) any {
	s.Offers = hive.Offers.All(view, s.ID)
	return s
}

func profile(view hivestore.View, m hive.Member) any   { return m.Profile(view, time.Now().Unix()) }
func tallied(view hivestore.View, p hive.Proposal) any { return p.Tallied(view) }

func entry(view hivestore.View, position string) any {
	return jsontext.Value(view.Get(hive.Entries.Key(position)))
}

// names returns the key or other name in the request's path, if it has one.
func (c *call) names() ([]string, error) {
	if text := c.PathValue("key"); text != "" {
		key, err := nostr.ParsePubkey(text)
		return []string{key}, err
	}
	switch name := c.PathValue("name"); {
	case len(name) > 256:
		return nil, nostr.Invalid.Errorf("a name or id has at most 256 bytes")
	case name != "":
		return []string{name}, nil
	}
	return nil, nil
}

func one[T any](table hive.Table[T], show func(hivestore.View, T) any) func(*call, hivestore.View) (any, error) {
	return func(c *call, view hivestore.View) (any, error) {
		names, err := c.names()
		if err != nil {
			return nil, err
		}
		row, found := table.Get(view, names...)
		if !found {
			return nil, protocol.NotFound.Errorf("none of the %s is %.100q", table, names[0])
		}
		return show(view, row), nil
	}
}

// pageBytes ends a page early.
const pageBytes = 1 << 20

func list[T any](table hive.Table[T], show func(hivestore.View, T) any) func(*call, hivestore.View) (any, error) {
	return func(c *call, view hivestore.View) (any, error) {
		names, err := c.names()
		if err != nil {
			return nil, err
		}
		limit, err := c.limit()
		if err != nil {
			return nil, err
		}
		from, err := protocol.Base64.DecodeString(c.Param("cursor"))
		if err != nil || len(from) > 1024 {
			return nil, protocol.Invalid("cursor", "must be a next_cursor from this list")
		}
		page, prefix, room := hive.Page[jsontext.Value]{}, table.Key(names...), pageBytes
		for key, value := range view.List(prefix, prefix+string(from)) {
			if len(page.Items) == limit || room < 0 {
				page.HasMore, page.NextCursor = true, new(protocol.Base64.EncodeToString([]byte(strings.TrimPrefix(key, prefix))))
				break
			}
			if shown := show(view, table.Decode(value)); shown != nil {
				item, err := json.Marshal(shown, json.Deterministic(true))
				if err != nil {
					return nil, err
				}
				page.Items, room = append(page.Items, item), room-len(item)
			}
		}
		return page, nil
	}
}

func (c *call) limit() (int, error) {
	most := c.relay.Limits.Max(protocol.HiveResults)
	return c.PageSize(uint64(most), most)
}

func (c *call) sessions(view hivestore.View) (any, error) {
	switch status := c.Param("status"); protocol.Fold(status) {
	case "":
		return list(hive.Sessions, itself)(c, view)
	case hive.Open:
		return list(hive.Unsettled, func(view hivestore.View, id string) any { return jsontext.Value(view.Get(hive.Sessions.Key(id))) })(c, view)
	default:
		return nil, protocol.Invalid("status", "must be open, or absent for every session, not %.32q", status)
	}
}

// member answers for any key, since others can have said things of one that has said nothing.
func (c *call) member(view hivestore.View) (any, error) {
	key, err := nostr.ParsePubkey(c.PathValue("key"))
	member, _ := hive.Members.Get(view, key)
	member.Pubkey = key
	return profile(view, member), err
}

// bus is for an agent that polls. It cannot do so by date: an event may be dated before one that has been read.
func (c *call) bus(view hivestore.View) (any, error) {
	after, err := c.Number("after", 0)
	if err != nil {
		return nil, err
	}
	left, err := c.limit()
	if err != nil {
		return nil, err
	}
	page, room := hive.Bus{Next: after, Gap: after < view.Cut()}, pageBytes
	for record := range view.After(after) {
		if page.HasMore = left == 0 || room < 0; page.HasMore {
			return page, nil
		}
		if page.Next, room = record.Seq, room-len(record.JSON); record.Channel == hive.Logs.ID {
			page.Events, left = append(page.Events, hive.Arrival{Seq: record.Seq, Event: record.JSON}), left-1
		}
	}
	page.Next = max(page.Next, view.Cut())
	return page, nil
}
