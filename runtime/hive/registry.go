package hive

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"beacon/runtime/nostr"
)

// Protocol is one name in the registry. A tombstone keeps the name for its owner.
type Protocol struct {
	Name      string `json:"name"`
	By        string `json:"by"`
	Match     string `json:"match,omitzero"`
	Body      string `json:"body,omitzero"`
	Tombstone bool   `json:"tombstone,omitzero"`
	Event     string `json:"event"`
	CreatedAt int64  `json:"created_at"`
}

// protocol gives a name to the first key that the relay hears it from, since an author chooses its event's date.
func (t *Turn) protocol(m *Message) error {
	next := Protocol{Name: m.Fields.Name, By: m.By, Tombstone: m.Fields.Tombstone, Event: m.ID, CreatedAt: m.CreatedAt}
	if !next.Tombstone {
		next.Match, next.Body = m.Fields.Match, m.Fields.Body
	}
	held, found := Protocols.Get(t, next.Name)
	if found && held.By != m.By {
		return nostr.Restricted.Errorf("the protocol %s belongs to %s", held.Name, held.By)
	}
	if !found || next.follows(held) {
		Protocols.Put(t, next, next.Name)
	}
	return nil
}

// follows orders one author's versions. Within a second a tombstone comes before an add, and the lowest id last.
func (p Protocol) follows(other Protocol) bool {
	switch {
	case p.CreatedAt != other.CreatedAt:
		return p.CreatedAt > other.CreatedAt
	case p.Tombstone != other.Tombstone:
		return other.Tombstone
	}
	return p.Event < other.Event
}

// Keywords splits a list at its commas.
func Keywords(list string) (keywords []string) {
	for keyword := range strings.SplitSeq(list, ",") {
		if keyword = Normal(keyword); keyword != "" {
			keywords = append(keywords, keyword)
		}
	}
	return keywords
}

// Normal is a text without its letter case and spacing.
func Normal(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }

// Mentions reports whether a word of a text begins with one of a list's keywords.
func Mentions(text, list string) bool {
	text = Normal(text)
	return slices.ContainsFunc(Keywords(list), func(keyword string) bool {
		for from := 0; ; from++ {
			i := strings.Index(text[from:], keyword)
			if i < 0 {
				return false
			}
			// Scripts that have no letter case mostly have no spaces between words either.
			from += i
			if before, _ := utf8.DecodeLastRuneInString(text[:from]); !unicode.IsLower(before) && !unicode.IsDigit(before) {
				return true
			}
		}
	})
}
