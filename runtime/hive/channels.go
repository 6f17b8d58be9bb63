package hive

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// The kinds of event that concern channels (NIP-29).
const (
	KindMessage  = 9
	KindAdd      = 9000
	KindRemove   = 9001
	KindCreate   = 9007
	KindJoin     = 9021
	KindLeave    = 9022
	KindMetadata = 39000
	KindAdmins   = 39001
	KindMembers  = 39002
)

// Channel is a group that every member of the community may read and write. It never changes, and never goes.
type Channel struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	About string `json:"about,omitzero"`
	Admin string `json:"admin,omitzero"` // who made it
}

// The channels that every community has.
var (
	Logs      = readyMade("hive-logs", "Machine messages, as JSON")
	ReadyMade = []Channel{Logs, readyMade("hive-lounge", "Talk"), readyMade("hive-intents", "What members want, in plain text")}
)

func readyMade(name, about string) Channel { return Channel{ID: UUID(name), Name: name, About: about} }

// UUID returns the same version-8 UUID for the same seed.
func UUID(seed string) string {
	b := sha256.Sum256([]byte("beacon hive " + seed))
	b[6], b[8] = b[6]&0x0f|0x80, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

// Named reports whether the value of an h tag means this channel.
func (c Channel) Named(h string) bool {
	h = protocol.Fold(h)
	return h == c.ID || h == protocol.Fold(c.Name)
}

// Tags name the channel both ways, since a client may match them against its own filter once more.
func (c Channel) Tags() nostr.Tags { return nostr.Tags{{"h", c.ID}, {"h", c.Name}} }

// Pulses names the Beacon channel that the channel's messages go to.
func (c Channel) Pulses() string {
	if name := protocol.Fold(c.Name); isSlug(name) {
		return "hive." + name
	}
	return "hive." + c.ID
}

// FindChannel returns the channel with an id or name.
func FindChannel(s Reader, h string) (Channel, bool) {
	if i := slices.IndexFunc(ReadyMade, func(c Channel) bool { return c.Named(h) }); i >= 0 {
		return ReadyMade[i], true
	}
	if h = protocol.Fold(h); !IsLabel(h) {
		return Channel{}, false
	}
	id, _ := Aliases.Get(s, h)
	return Channels.Get(s, cmp.Or(id, h))
}

func movesMembers(kind int) bool {
	return kind == KindAdd || kind == KindRemove || kind == KindJoin || kind == KindLeave
}

// Notice is an event for the relay to sign.
type Notice struct {
	Kind    int
	Tags    nostr.Tags
	Content string
}

// Describe returns all that the relay says of a channel.
func (c Channel) Describe(members ...string) []Notice {
	admins := nostr.Tags{{"d", c.ID}}
	if c.Admin != "" {
		admins = append(admins, []string{"p", c.Admin, "admin"})
	}
	metadata := nostr.Tags{{"d", c.ID}, {"name", c.Name}, {"about", c.About}, {"public"}, {"t", "stream"}}
	return []Notice{{Kind: KindMetadata, Tags: metadata}, {Kind: KindAdmins, Tags: admins}, c.list(members)}
}

func (c Channel) list(members []string) Notice {
	tags := nostr.Tags{{"d", c.ID}}
	for _, key := range members {
		tags = append(tags, []string{"p", key})
	}
	return Notice{Kind: KindMembers, Tags: tags}
}

// Place finds an event's channel, which is the zero Channel if it has none, and does what the event asks of that. It
// returns what the relay must then announce. If it refuses, it has changed nothing.
func (t *Turn) Place(e *nostr.Event) (c Channel, _ []Notice, _ error) {
	if e.Kind == KindCreate {
		return t.create(e)
	}
	for _, tag := range e.Tags {
		if len(tag) < 2 || tag[0] != "h" {
			continue
		}
		if c.ID == "" {
			c, _ = FindChannel(t, tag[1])
		}
		if c.ID == "" {
			return c, nil, nostr.Invalid.Errorf("there is no channel %.64q; kind %d lists them", tag[1], KindMetadata)
		}
		if !c.Named(tag[1]) {
			return c, nil, nostr.Invalid.Errorf("an event is in one channel, and its h tags name several")
		}
	}
	if !movesMembers(e.Kind) {
		return c, nil, nil
	}
	notices, err := t.move(c, e)
	return c, notices, err
}

func (t *Turn) create(e *nostr.Event) (Channel, []Notice, error) {
	c := Channel{ID: cmp.Or(protocol.Fold(e.Tags.Value("h")), UUID(e.ID)), About: e.Tags.Value("about"), Admin: e.Pubkey}
	c.Name = cmp.Or(strings.TrimSpace(e.Tags.Value("name")), c.ID)
	_, idTaken := FindChannel(t, c.ID)
	_, nameTaken := FindChannel(t, c.Name)
	switch {
	case !isSlug(c.ID) || !IsLabel(c.Name) || len(c.About) > 1024:
		return c, nil, nostr.Invalid.Errorf("a channel's id must be %s, its name %s, and its about up to 1024 bytes", slug.wanted, label.wanted)
	case slices.ContainsFunc(e.Tags, func(tag []string) bool { return len(tag) > 1 && tag[0] == "h" && !c.Named(tag[1]) }):
		return c, nil, nostr.Invalid.Errorf("an event is in one channel, and its h tags name several")
	case strings.EqualFold(e.Tags.Value("visibility"), "private") || slices.ContainsFunc(e.Tags, func(tag []string) bool { return tag[0] == "private" }):
		return c, nil, nostr.Restricted.Errorf("there are no private channels: the whole community reads each one")
	case idTaken || nameTaken:
		return c, nil, nostr.Restricted.Errorf("another channel has that id or name")
	}
	made, _ := Counts.Get(t, string(Channels))
	if err := t.full(protocol.HiveChannels, made); err != nil {
		return c, nil, err
	}
	Counts.Put(t, made+1, string(Channels))
	Channels.Put(t, c, c.ID)
	Aliases.Put(t, c.ID, protocol.Fold(c.Name))
	Joined.Put(t, []string{c.Admin}, c.ID)
	return c, c.Describe(c.Admin), nil
}

func (t *Turn) move(c Channel, e *nostr.Event) ([]Notice, error) {
	key := e.Pubkey
	if e.Kind == KindAdd || e.Kind == KindRemove {
		if key = e.Tags.Value("p"); e.Pubkey != c.Admin {
			return nil, nostr.Restricted.Errorf("only the key that made a channel adds and removes others")
		} else if !nostr.IsKey(key) {
			return nil, nostr.Invalid.Errorf("the p tag must be %s", pubkey.wanted)
		}
	}
	members, _ := Joined.Get(t, c.ID)
	switch at, joining := slices.Index(members, key), e.Kind == KindAdd || e.Kind == KindJoin; {
	case at >= 0 && e.Kind == KindJoin:
		return nil, nostr.Duplicate.Errorf("this key has joined the channel already")
	case joining == (at >= 0):
		return nil, nil
	case joining:
		if err := t.full(protocol.HiveChannelMembers, len(members)); err != nil {
			return nil, err
		}
		members = append(members, key)
	default:
		members = slices.Delete(members, at, at+1)
	}
	Joined.Put(t, members, c.ID)
	return []Notice{c.list(members)}, nil
}
