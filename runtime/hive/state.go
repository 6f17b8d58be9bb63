package hive

import (
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
)

// Reader has a community's rows. The node keeps them on disk, and a test in a map. One that cannot be read panics.
type Reader interface {
	// Get returns nil for a row that is not there.
	Get(key string) []byte
}

// Lister is a Reader that can also go through its rows.
type Lister interface {
	Reader
	// List yields the rows whose keys have a prefix, in order, from a key on. A value is good until the next.
	List(prefix, from string) iter.Seq2[string, []byte]
}

// State is a Reader that a fold can change.
type State interface {
	Reader
	// Put with nil deletes.
	Put(key string, value []byte)
}

// Table is the rows of one type. A row's key is the table's name and then the row's names, each ended by a zero byte.
type Table[T any] string

// The tables, with the names of their rows. They are part of the storage format.
const (
	Roster    Table[Admission] = "roster"    // key
	Channels  Table[Channel]   = "channels"  // id
	Aliases   Table[string]    = "aliases"   // a channel's name, folded → its id
	Joined    Table[[]string]  = "joined"    // a channel's id → keys
	Counts    Table[int]       = "counts"    // what is counted
	Protocols Table[Protocol]  = "protocols" // name
	Sessions  Table[Session]   = "sessions"  // id
	Unsettled Table[string]    = "unsettled" // id → id
	Offers    Table[Offer]     = "offers"    // session, key
	Members   Table[Member]    = "members"   // key
	Standings Table[Standing]  = "standings" // key
	Links     Table[Link]      = "links"     // owner, alternate key
	Reactions Table[Reaction]  = "reactions" // the result's author, the result, member
	Reports   Table[Report]    = "reports"   // position
	Reported  Table[Allowance] = "reported"  // member
	Mutes     Table[Mute]      = "mutes"     // subject, muter
	Proposals Table[Proposal]  = "proposals" // id
	Votes     Table[Vote]      = "votes"     // proposal, key
	Tallies   Table[Tally]     = "tallies"   // proposal, choice
	Claimed   Table[bool]      = "claimed"   // key, type, hash of a receipt's reference
	Entries   Table[Entry]     = "entries"   // position

	// Each row of these four is the position of an entry.
	Inboxes  Table[string] = "inboxes"  // key, position
	Feeds    Table[string] = "feeds"    // key, position
	Receipts Table[string] = "receipts" // position
	Gaps     Table[string] = "gaps"     // position
)

// Key returns a row's key, or with fewer names, what the keys of several begin with.
func (t Table[T]) Key(names ...string) string {
	var key strings.Builder
	key.Grow(128)
	for _, name := range append([]string{string(t)}, names...) {
		key.WriteString(name)
		key.WriteByte(0)
	}
	return key.String()
}

// Get returns a row, or the zero value and false.
func (t Table[T]) Get(s Reader, names ...string) (row T, found bool) {
	value := s.Get(t.Key(names...))
	if value == nil {
		return row, false
	}
	return t.Decode(value), true
}

// Has reports whether there is a row.
func (t Table[T]) Has(s Reader, names ...string) bool { return s.Get(t.Key(names...)) != nil }

// Decode reads a row's value.
func (t Table[T]) Decode(value []byte) (row T) {
	if err := json.Unmarshal(value, &row); err != nil {
		panic(fmt.Errorf("a row of the hive's %s is damaged", t)) // the cause could quote it
	}
	return row
}

// All returns the rows whose names begin with the given ones.
func (t Table[T]) All(s Lister, names ...string) []T {
	rows := []T{}
	for _, value := range s.List(t.Key(names...), "") {
		rows = append(rows, t.Decode(value))
	}
	return rows
}

// Put sets a row.
func (t Table[T]) Put(s State, row T, names ...string) {
	value, err := json.Marshal(row)
	if err != nil {
		panic(err) // all that is in a row came from JSON
	}
	s.Put(t.Key(names...), value)
}

// Delete removes a row.
func (t Table[T]) Delete(s State, names ...string) { s.Put(t.Key(names...), nil) }

// Update changes a row, which starts as the zero value if it is not there.
func (t Table[T]) Update(s State, change func(*T), names ...string) {
	row, _ := t.Get(s, names...)
	change(&row)
	t.Put(s, row, names...)
}
