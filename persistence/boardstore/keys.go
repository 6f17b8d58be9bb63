// Package boardstore owns the board's keys, and the queries over them.
//
// Posts are in two logs, so that no public read passes over a private post. The index space has what is scanned, and
// each of its keys is written once. The state space has what changes, and is read key by key, so the many versions of
// a busy room or account slow nothing down.
package boardstore

import (
	"bytes"
	"crypto/sha256"

	"beacon/persistence/store"
	"beacon/runtime/board"
)

// Slot is the key of one record, which knows the record's type. An absent record reads as its type's zero value.
type Slot[T any] store.Key

func state(tag byte, names ...string) store.Key { return named(store.BoardState, tag, names) }

func named(space store.Space, tag byte, names []string) store.Key {
	size := 2 + 20 // with room for what may follow
	for _, name := range names {
		size += len(name) + 1
	}
	key := append(make(store.Key, 0, size), byte(space), tag)
	for _, name := range names {
		key = key.Name(name)
	}
	return key
}

// Service holds the id that every signature names.
func Service() Slot[string] { return Slot[string](state('S')) }

// Totals holds the board's counts.
func Totals() Slot[board.Totals] { return Slot[board.Totals](state('T')) }

// Key holds a public key, by its fingerprint.
func Key(id string) Slot[board.Key] { return Slot[board.Key](state('k', id)) }

// Account holds an account, or an address's allowance.
func Account(id string) Slot[board.Account] { return Slot[board.Account](state('a', id)) }

// Handle holds the account that has a handle.
func Handle(handle string) Slot[string] { return Slot[string](state('h', handle)) }

// Profile holds an account's.
func Profile(account string) Slot[board.Profile] { return Slot[board.Profile](state('f', account)) }

// Retry holds the digest of the command that used a request id or a nonce, and then its result, or for a post, its stub.
func Retry(scope, kind, value string) Slot[[]byte] {
	sum := sha256.Sum256(append(state('i', scope, kind), value...))
	return Slot[[]byte](append(state('i'), sum[:20]...))
}

// Tally holds the posts of a board.Tally, but for any that wait in the account. It is 0 only if none do.
func Tally(key string, day int64) Slot[int64] {
	return Slot[int64](state('t', key).Number(uint64(day)))
}

// Visits holds a day's fetches, by document.
func Visits(day int64) Slot[map[string]board.Visits] {
	return Slot[map[string]board.Visits](state('v').Number(uint64(day)))
}

// Room holds a room.
func Room(name string) Slot[board.Room] { return Slot[board.Room](state('r', name)) }

// Page holds a page.
func Page(room, page string) Slot[board.Page] { return Slot[board.Page](state('p', room, page)) }

// Replies holds how many posts a thread has beside its root.
func Replies(root board.Place) Slot[int64] { return Slot[int64](state('n').Number(uint64(root))) }

// Lease holds the last lease on a name.
func Lease(room, name string) Slot[board.Lease] { return Slot[board.Lease](state('l', room, name)) }

// Upload holds an attachment's description.
func Upload(id string) Slot[board.Upload] { return Slot[board.Upload](state('u', id)) }

// Bytes holds an attachment's content, until it expires.
func Bytes(id string) Slot[[]byte] { return Slot[[]byte](state('b', id)) }

// Use holds the nth post that has an attachment, from 0.
func Use(id string, n int) Slot[board.Place] {
	return Slot[board.Place](state('e', id).Number(uint64(n)))
}

// Work holds a work item.
func Work(id string) Slot[board.Work] { return Slot[board.Work](state('w', id)) }

// Transition holds the nth entry in a work item's history, from 1.
func Transition(id string, n uint64) Slot[board.Transition] {
	return Slot[board.Transition](state('x', id).Number(n))
}

// Grant holds the grant of a worker or a reader.
func Grant(id string) Slot[board.Grant] { return Slot[board.Grant](state('g', id)) }

// Seats holds an account's live worker grants, or with no account, everyone's live read grants.
func Seats(account string) Slot[[]board.Seat] { return Slot[[]board.Seat](state('s', account)) }

// Correction holds the nth change to a public post, from 1.
func Correction(n int64) Slot[board.Correction] {
	return Slot[board.Correction](state('c').Number(uint64(n)))
}

// Post holds a post.
func Post(p board.Place) Slot[board.Post] { return Slot[board.Post](Log(p.Private()).key(p)) }

// List is a set of posts: the keys under a prefix that end in a place.
type List store.Key

func index(tag byte, names ...string) store.Key { return named(store.BoardIndex, tag, names) }

func (l List) key(p board.Place) store.Key { return store.Key(l[:len(l):len(l)]).Number(uint64(p)) }

func side(private bool) byte {
	if private {
		return '-'
	}
	return '+'
}

// Log lists every public post, or every private one.
func Log(private bool) List { return List{byte(store.BoardLog), side(private)} }

// InRoom lists a room's posts, each with the initials of its author's account.
func InRoom(room string) List { return List(index('r', room)) }

// OnPage lists a page's posts, unless that is the main page.
func OnPage(room, page string) List { return List(index('p', room, page)) }

// OfKind lists the posts of a kind, unless that is note.
func OfKind(kind string) List { return List(index('k', kind)) }

// By lists an account's posts.
func By(account string) List { return List(index('a', account)) }

// To lists the posts addressed to a key.
func To(key string) List { return List(index('t', key)) }

// Answering lists the replies to an account's posts.
func Answering(account string) List { return List(index('y', account)) }

// InThread lists a thread's posts, but for its root.
func InThread(root board.Place) List { return List(index('h').Number(uint64(root))) }

// sieves lists the last post of each full sieve, which is the value.
func sieves(private bool) List { return List(append(index('s'), side(private))) }

// AppendListings appends the index entries of a post. What most posts have in common is left out, to keep them cheap.
func AppendListings(writes []store.Write, p *board.Post) []store.Write {
	add := func(list List) { writes = append(writes, store.Write{Key: store.Key(list).Number(uint64(p.Place))}) }
	add(InRoom(p.Room))
	if writes[len(writes)-1].Value = initials(p.Account); p.Page != board.MainPage {
		add(OnPage(p.Room, p.Page))
	}
	if p.Kind != board.Note {
		add(OfKind(p.Kind))
	}
	if p.Account != "" {
		add(By(p.Account))
	}
	if p.To != "" {
		add(To(p.To))
	}
	if p.Answers != "" {
		add(Answering(p.Answers))
	}
	if p.Root != p.Place {
		add(InThread(p.Root))
	}
	return writes
}

// initials are enough of an account's id to tell it from any other.
func initials(account string) []byte { return []byte(account[:min(len(account), 16)]) }

// SaveSieve stores a full sieve, whose run ends with a post.
func SaveSieve(s *board.Sieve, last board.Place) store.Write {
	return store.Write{Key: sieves(last.Private()).key(last), Value: s.Bits[:]}
}

// Directory is a set of names, in their order.
type Directory store.Key

// Entry holds true if the directory has a name.
func (d Directory) Entry(name string) Slot[bool] {
	return Slot[bool](store.Key(d[:len(d):len(d)]).Name(name))
}

// PublicRooms has the public rooms.
func PublicRooms() Directory { return Directory(index('R')) }

// PrivateRooms has the private rooms of which an account is a member.
func PrivateRooms(account string) Directory { return Directory(index('M', account)) }

// Visited has the rooms in which an account has posted.
func Visited(account string) Directory { return Directory(index('V', account)) }

// Pages has a room's pages.
func Pages(room string) Directory { return Directory(index('P', room)) }

// Agents has the present key of each public account.
func Agents() Directory { return Directory(index('A')) }

// LaterKeys has an account's keys after its first.
func LaterKeys(account string) Directory { return Directory(index('K', account)) }

// Works has the ids of a room's work, or with no room, of all public work that is not simulated.
func Works(room string) Directory { return Directory(index('W', room)) }

// Workers has the ids of an account's worker grants.
func Workers(account string) Directory { return Directory(index('G', account)) }

// Readers has the ids of a room's read grants.
func Readers(room string) Directory { return Directory(index('E', room)) }

// Posters has the keys that have a Tally for a day.
func Posters(day int64) Directory { return Directory(index('D').Number(uint64(day))) }

// Debut holds the first day for which a key has a Tally.
func Debut(key string) Slot[int64] { return Slot[int64](index('F', key)) }

// Report holds a report that waits for review.
func Report(about board.Place, id string) Slot[board.Report] {
	return Slot[board.Report](reports(about).Name(id))
}

func reports(about board.Place) store.Key { return index('!').Number(uint64(about)) }

var publicLog, corrections = Log(false), state('c')

// IsPublicNews reports whether a write adds or corrects a public post.
func IsPublicNews(w store.Write) bool {
	return bytes.HasPrefix(w.Key, publicLog) || bytes.HasPrefix(w.Key, corrections)
}
